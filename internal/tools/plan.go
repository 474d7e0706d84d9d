package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/worker"
)

// The limits keep a plan small enough to be shown whole.
const maxSteps, maxStepLength = 50, 300

type planInput struct {
	Steps []protocol.PlanStep `json:"steps"`
}

func (w *Workspace) plan(_ context.Context, _ worker.ToolCall, in planInput) (Action, error) {
	if len(in.Steps) > maxSteps {
		return Action{}, fmt.Errorf("a plan may have %d steps at most", maxSteps)
	}
	done := 0
	for i := range in.Steps {
		step := &in.Steps[i]
		if step.Text = text.OneLine(step.Text, maxStepLength); step.Text == "" {
			return Action{}, fmt.Errorf("step %d has no text", i+1)
		}
		switch step.Status {
		case protocol.StepCompleted:
			done++
		case protocol.StepPending, protocol.StepInProgress:
		default:
			return Action{}, fmt.Errorf("the status of step %d must be pending, in_progress or completed", i+1)
		}
	}
	return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) {
		return worker.TextResult(worker.ToolOK, fmt.Sprintf("%d of %d steps are completed.", done, len(in.Steps))), w.host.SetPlan(in.Steps)
	}}, nil
}

// convertPlan reads the steps of other agents' to-do lists.
func convertPlan(arguments worker.Arguments) {
	var given []struct{ Text, Content, Step, Status string }
	if json.Unmarshal(arguments["steps"], &given, json.MatchCaseInsensitiveNames(true)) != nil || given == nil {
		return
	}
	steps := make([]protocol.PlanStep, len(given))
	for i, step := range given {
		steps[i] = protocol.PlanStep{Text: cmp.Or(step.Text, step.Content, step.Step), Status: protocol.StepStatus(strings.ReplaceAll(strings.ToLower(step.Status), "-", "_"))}
	}
	arguments["steps"], _ = json.Marshal(steps) // they came from JSON
}
