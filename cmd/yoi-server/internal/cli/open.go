package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"yoi/internal/protocol"
	"yoi/internal/session"
	"yoi/internal/strictjson"
	"yoi/llm"
)

// An openedSession is the one that ask or chat works in.
type openedSession struct {
	protocol.SessionParams
	// unused says that it was made here, under no name of the user's, and has had no turn.
	unused bool
}

// leave keeps empty sessions out of the user's list. One that stays does no harm, so failures are ignored.
func (s openedSession) leave(m *session.Manager) {
	if s.unused {
		_ = m.Delete(s.SessionID)
	} else if s.SessionID != "" {
		_ = m.Close(s.SessionID)
	}
}

// settingsOf returns the settings that the flags name.
func settingsOf(o *options) (p protocol.ConfigureParams, err error) {
	p.Settings = protocol.Settings{Model: o.model, System: o.system, PermissionMode: protocol.PermissionMode(o.mode)}
	for name, value := range map[string]string{"model": o.model, "system": o.system, "permissionMode": o.mode, "reasoning": o.reasoning} {
		if value != "" {
			p.Named = append(p.Named, name)
		}
	}
	if o.mode != "" {
		err = strictjson.OneOf("--mode", p.PermissionMode, protocol.PermissionModes()...)
	}
	if o.reasoning != "" && err == nil {
		p.Reasoning, err = reasoningOf("--reasoning", o.reasoning)
	}
	return p, err
}

func reasoningOf(name, value string) (*llm.ReasoningControl, error) {
	if tokens, err := strconv.Atoi(value); err == nil && tokens > 0 {
		return &llm.ReasoningControl{BudgetTokens: tokens}, nil
	}
	if err := strictjson.OneOf(name, llm.Effort(value), llm.Efforts()...); err != nil {
		return nil, fmt.Errorf("%w; a number of tokens will also do", err)
	}
	return &llm.ReasoningControl{Effort: llm.Effort(value)}, nil
}

// openSession creates the session that the flags ask for, or gives the settings to the one that exists.
func openSession(ctx context.Context, m *session.Manager, t *terminal, o *options, settings protocol.ConfigureParams, inFolder bool) (openedSession, error) {
	id := o.session
	if o.resume {
		latest, err := latestSession(ctx, m, inFolder)
		if err != nil {
			return openedSession{}, err
		}
		id = latest.SessionID
		if !t.chatty {
			t.styled(faint, "Continuing: %s", latest.Title)
		}
	}
	if id != "" && llm.KindOf(m.Find(id)) != protocol.KindSessionNotFound {
		settings.SessionID = id
		return resumeSession(ctx, m, t, settings)
	}
	p := protocol.CreateParams{SessionID: id, Settings: settings.Settings}
	if inFolder {
		p.Cwd = "."
	}
	created, err := m.Create(ctx, p)
	if err != nil {
		return openedSession{}, err
	}
	return openedSession{protocol.SessionParams{SessionID: created.SessionID}, id == ""}, nil
}

// resumeSession says what the user may not expect of a session, before a turn can act on it.
func resumeSession(ctx context.Context, m *session.Manager, t *terminal, p protocol.ConfigureParams) (openedSession, error) {
	stored, err := m.Get(ctx, protocol.GetParams{SessionParams: p.SessionParams, Limit: 1})
	if err == nil && p.PermissionMode != "" && stored.Cwd == "" {
		err = fmt.Errorf("the session %q has no working folder, so --mode cannot be used with it; start a new session", p.SessionID)
	}
	if err != nil {
		return openedSession{}, err
	}
	settings, err := m.Configure(ctx, p)
	if err != nil {
		return openedSession{}, err
	}
	if stored.Cwd != "" && !isCurrentFolder(stored.Cwd) {
		t.styled(yellow, "warning: this session works in %s, not in the current folder", stored.Cwd)
	}
	if stored.Cwd != "" && settings.PermissionMode == protocol.ModeFull && p.PermissionMode == "" {
		t.styled(yellow, "warning: this session is in full mode, so it edits files and runs commands without asking")
	}
	return openedSession{SessionParams: p.SessionParams}, nil
}

// latestSession also takes one without a folder, as a plain ask makes, unless one in this folder is needed.
func latestSession(ctx context.Context, m *session.Manager, inFolder bool) (protocol.SessionInfo, error) {
	for p := (protocol.ListParams{}); ; {
		page, err := m.List(ctx, p)
		if err != nil {
			return protocol.SessionInfo{}, err
		}
		for _, s := range page.Sessions {
			if s.Title != "" && (s.Cwd == "" && !inFolder || isCurrentFolder(s.Cwd)) {
				return s, nil
			}
		}
		if p.Cursor = page.NextCursor; p.Cursor == "" {
			return protocol.SessionInfo{}, errors.New("this folder has no session to continue; yoi-server sessions lists all of them")
		}
	}
}

func isCurrentFolder(path string) bool {
	here, hereErr := os.Stat(".")
	there, thereErr := os.Stat(path)
	return hereErr == nil && thereErr == nil && os.SameFile(here, there)
}

// forPeople leaves out the names of the protocol's params, which nobody has typed here.
func forPeople(err error) error {
	mistake, ok := errors.AsType[*strictjson.Mistake](err)
	if !ok || len(mistake.Path) == 0 {
		return err
	}
	if cause, ok := strings.CutPrefix(mistake.Problem, "is wrong: "); ok {
		return reworded{cause, err}
	}
	if subject := map[string]string{"sessionId": "the session", "content": "the message", "jobId": "that"}[mistake.Path[0]]; subject != "" {
		return reworded{subject + " " + mistake.Problem, err}
	}
	return err
}

type reworded struct {
	text  string
	cause error
}

func (e reworded) Error() string { return e.text }
func (e reworded) Unwrap() error { return e.cause }
