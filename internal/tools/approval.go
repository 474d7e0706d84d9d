package tools

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/tools/permit"
	"yoi/llm"
	"yoi/worker"
)

// A Grant is something that the user has allowed for the rest of a session.
type Grant = permit.Grant

// An Approval is a question for the user.
type Approval struct {
	Call          worker.ToolCall
	Title, Reason string
	Diff          *llm.Diff
	Diffs         []llm.Diff
	// Similar is what the answer "allow for this session" grants. If Lasting is set, a plain "allow" does too.
	Similar []Grant
	Lasting bool
	Options []Option
}

// An Option is an answer that allows more than similar calls.
type Option struct {
	ID     protocol.OptionID
	Label  string
	Grants []Grant
}

// askingMode is the reason for a question that only the mode raises.
const askingMode = "the permission mode is ask"

// A question is an Approval that is not yet put.
type question struct {
	Approval
	// recheck, if set, fails if the title is no longer true when the answer comes.
	recheck func() error
	// forUserOnly says that no hook can answer it, because a script that approves ordinary work does not know what is
	// at stake: a deny rule, the sandbox, a secret, or the settings of git or this server.
	forUserOnly bool
}

func similar(words string) []Grant { return []Grant{{Kind: permit.GrantCall, Rule: words}} }

func (q *question) answeredBy(grants []Grant) bool {
	return !slices.ContainsFunc(q.Similar, func(grant Grant) bool { return !slices.Contains(grants, grant) })
}

// joinQuestions makes one question of several, or nil of none. It keeps the options that would answer them all.
func joinQuestions(title string, questions []*question) *question {
	if len(questions) == 0 {
		return nil
	}
	joined := &question{Approval: Approval{Title: title, Options: questions[0].Options}}
	var reasons []string
	for _, q := range questions {
		if !slices.Contains(reasons, q.Reason) {
			reasons = append(reasons, q.Reason)
		}
		joined.forUserOnly = joined.forUserOnly || q.forUserOnly
		if joined.Similar = append(joined.Similar, q.Similar...); len(q.Options) == 0 {
			joined.Options = nil
		}
	}
	joined.Reason = strings.Join(reasons, "; ")
	joined.recheck = func() (err error) {
		for _, q := range questions {
			err = errors.Join(err, q.recheck())
		}
		return err
	}
	return joined
}

func editsOption(cwd string) Option {
	return Option{protocol.OptionEdits, "Allow all edits in the workspace", []Grant{{Kind: permit.GrantPath, Rule: permit.FolderRule(cwd)}}}
}

// folderOptions offers no folder that amounts to everything.
func folderOptions(dir string) []Option {
	if dir == filepath.Dir(dir) || files.HoldsHome(dir) {
		return nil
	}
	return []Option{{protocol.OptionFolder, "Allow reading under " + dir, []Grant{{Kind: permit.GrantReadPath, Rule: permit.FolderRule(dir)}}}}
}

func prefixOptions(prefixes []string) []Option {
	if prefixes == nil {
		return nil
	}
	option := Option{ID: protocol.OptionPrefix, Label: "Allow `" + strings.Join(prefixes, "` and `") + "` with any arguments"}
	for _, prefix := range prefixes {
		option.Grants = append(option.Grants, Grant{Kind: permit.GrantCommand, Rule: prefix})
	}
	return []Option{option}
}
