package permit

import "slices"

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

// Command judges a script.
func (r Rules) Command(script Script) Verdict {
	verdict := Unmatched
	if script.plain && len(script.calls) > 0 && !slices.ContainsFunc(script.calls, r.lacksAllowRule) {
		verdict = Allowed
	}
	if len(r.DenyCommands) == 0 {
		return verdict
	}
	scripts := script.withNested()
	for _, rule := range r.DenyCommands {
		if words := ruleWords(rule); words != nil {
			verdict = max(verdict, denyScripts(words, scripts))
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

func denyScripts(rule []word, scripts []Script) Verdict {
	verdict := Unmatched
	for _, script := range scripts {
		if !script.parsed {
			verdict = max(verdict, Unclear)
		}
		for _, c := range script.commands {
			for call := range c.starts {
				if v := denyCall(rule, call); v == Denied || !script.guessed {
					verdict = max(verdict, v)
				}
			}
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
	case !slices.ContainsFunc(rule[1:], func(w word) bool { return !hasArgument(program(call[0]), call[1:], w.text) }):
		return Denied
	case slices.Contains(call, word{}):
		return Unclear
	}
	return Unmatched
}
