package permit

import (
	"path"
	"slices"
	"strings"
)

// A Verdict is what the rules say about a command. A greater one overrides a lesser.
type Verdict int

// The verdicts.
const (
	// Unmatched leaves the decision to the mode.
	Unmatched Verdict = iota
	// Allowed means that a rule allows every part.
	Allowed
	// Unclear means that only running the command would show whether a deny rule applies.
	Unclear
	// Denied means that a rule denies some part.
	Denied
)

// maxNesting bounds the search through commands that run commands.
const maxNesting = 4

// Command judges a script.
func (r Rules) Command(script Script) Verdict {
	verdict := Unmatched
	if script.plain && len(script.calls) > 0 && !slices.ContainsFunc(script.calls, r.lacksAllowRule) {
		verdict = Allowed
	}
	for _, rule := range r.DenyCommands {
		if words := ruleWords(rule); words != nil {
			verdict = max(verdict, denyScript(words, script, maxNesting))
		}
	}
	return verdict
}

// ruleWords returns nil unless the rule is one call of known words.
func ruleWords(rule string) []word {
	script := Parse(rule)
	if !script.plain || len(script.calls) != 1 || slices.Contains(script.calls[0], word{}) {
		return nil
	}
	return script.calls[0]
}

func (r Rules) lacksAllowRule(call []word) bool {
	return !slices.ContainsFunc(r.AllowCommands, func(rule string) bool {
		words := ruleWords(rule)
		return words != nil && len(call) >= len(words) && slices.Equal(call[:len(words)], words)
	})
}

func denyScript(rule []word, script Script, depth int) Verdict {
	if !script.parsed || depth == 0 {
		return Unclear
	}
	verdict := Unmatched
	for _, call := range script.calls {
		starts := 1
		if runsItsArguments(call[0]) {
			starts = len(call) // its options vary, so any word may be the program
		}
		for i := range starts {
			verdict = max(verdict, denyCall(rule, call[i:]), denyNested(rule, call[i:], depth))
		}
	}
	return verdict
}

// denyCall is generous: the rule's arguments may stand anywhere, as push does in "git -C x push".
func denyCall(rule, call []word) Verdict {
	switch {
	case !call[0].known:
		return Unclear
	case program(call[0]) != program(rule[0]):
		return Unmatched
	case !slices.ContainsFunc(rule[1:], func(w word) bool { return !hasArgument(call[1:], w.text) }):
		return Denied
	case slices.Contains(call, word{}):
		return Unclear
	}
	return Unmatched
}

// hasArgument also finds short options that are grouped otherwise: -rf in "-f -r".
func hasArgument(args []word, want string) bool {
	isShort := func(s string) bool { return len(s) > 1 && s[0] == '-' && s[1] != '-' }
	letters := ""
	for _, arg := range args {
		if arg.text == want {
			return true
		}
		if isShort(arg.text) {
			letters += arg.text
		}
	}
	return isShort(want) && strings.Trim(want, letters) == ""
}

// denyNested looks into the text that a call hands to a shell.
func denyNested(rule, call []word, depth int) Verdict {
	name := program(call[0])
	if !slices.Contains([]string{"eval", "sh", "bash", "dash", "zsh", "ksh"}, name) {
		return Unmatched
	}
	var texts []string
	for _, arg := range call[1:] {
		if !arg.known {
			return Unclear
		}
		if name == "eval" || !strings.HasPrefix(arg.text, "-") {
			texts = append(texts, arg.text)
		}
	}
	if texts == nil {
		return Unclear // it runs its input
	}
	if name == "eval" {
		texts = []string{strings.Join(texts, " ")}
	}
	return denyScript(rule, Parse(strings.Join(texts, "\n")), depth-1)
}

func program(w word) string { return strings.TrimSuffix(strings.ToLower(path.Base(w.text)), ".exe") }

func runsItsArguments(w word) bool {
	return slices.Contains([]string{
		"builtin", "busybox", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid", "stdbuf",
		"sudo", "time", "timeout", "watch", "xargs",
	}, program(w))
}
