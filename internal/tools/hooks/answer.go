package hooks

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/strictjson"
	"yoi/internal/text"
	"yoi/worker"
)

// maxTextBytes bounds each text that a hook gives the model or the user.
const maxTextBytes = 10_000

// A Verdict is what the hooks of one event have decided together.
type Verdict struct {
	// Blocked refuses the prompt or the call, or objects to a result or to the end of the turn.
	Blocked bool
	// Halted asks for the turn to end now.
	Halted bool
	// Allow spares a call its question, and Ask forces one. Ask wins.
	Allow, Ask bool
	// Reason goes with Blocked, Halted or Ask.
	Reason string
	// Context is for the model.
	Context []string
	// Input replaces a call's, unless it is empty.
	Input string
}

func (v *Verdict) add(other Verdict) {
	if other.Blocked || other.Halted || other.Ask {
		v.Reason = cmp.Or(other.Reason, "it gave no reason")
	}
	v.Blocked, v.Halted, v.Allow, v.Ask = other.Blocked, other.Halted, v.Allow || other.Allow, v.Ask || other.Ask
	v.Context = append(v.Context, other.Context...)
}

// An answer is what one hook said.
type answer struct {
	Verdict
	message      string
	updatedInput worker.Arguments
}

type output struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	SystemMessage string `json:"systemMessage"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	Specific      struct {
		Decision     string           `json:"permissionDecision"`
		Reason       string           `json:"permissionDecisionReason"`
		UpdatedInput worker.Arguments `json:"updatedInput"`
		Context      string           `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// parseAnswer reads the stdout of a hook that succeeded. Plain text is context at the two points that start something.
func parseAnswer(point Point, stdout string) (a answer, err error) {
	var out output
	if strings.HasPrefix(stdout, "{") {
		if err := json.Unmarshal([]byte(stdout), &out); err != nil {
			return a, fmt.Errorf("its output starts with { but is not a hook's JSON: %w", strictjson.Explain(err))
		}
	} else if point == SessionStart || point == UserPromptSubmit {
		out.Specific.Context = stdout
	}
	a.message, a.updatedInput, a.Reason = clip(out.SystemMessage), out.Specific.UpdatedInput, clip(cmp.Or(out.Specific.Reason, out.Reason))
	if context := clip(out.Specific.Context); context != "" {
		a.Context = []string{context}
	}
	for _, decision := range []string{out.Decision, out.Specific.Decision} {
		switch strings.ToLower(decision) {
		case "":
		case "block", "deny":
			a.Blocked = true
		case "approve", "allow":
			a.Allow = true
		case "ask":
			a.Ask = true
		default:
			return answer{}, fmt.Errorf("its decision is %.40q, which is none of allow, deny, ask, approve and block", decision)
		}
	}
	if out.Continue != nil && !*out.Continue {
		a.Halted, a.Reason = true, clip(cmp.Or(out.StopReason, a.Reason))
	}
	return a, nil
}

func clip(s string) string {
	if s = text.Valid(strings.TrimSpace(s)); len(s) > maxTextBytes {
		return text.Head(s, maxTextBytes) + "\n[cut]"
	}
	return s
}
