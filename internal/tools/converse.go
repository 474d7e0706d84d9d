package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/worker"
)

// The limits keep a plan and a question small enough to be shown whole.
const (
	maxSteps, maxStepLength                = 50, 300
	maxQuestions, maxOptions, maxAskLength = 8, 12, 2000
)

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

type questionInput struct {
	Questions []protocol.Question `json:"questions"`
}

func (w *Workspace) question(ctx context.Context, call worker.ToolCall, in questionInput) (Action, error) {
	if len(in.Questions) == 0 || len(in.Questions) > maxQuestions {
		return Action{}, fmt.Errorf("ask from 1 to %d questions", maxQuestions)
	}
	tooLong := func(s string) bool { return len(s) > maxAskLength }
	for i, q := range in.Questions {
		if strings.TrimSpace(q.Text) == "" || tooLong(q.Text) || len(q.Options) > maxOptions || slices.ContainsFunc(q.Options, tooLong) {
			return Action{}, fmt.Errorf("question %d needs a text, and may have %d options at most, of %d bytes each", i+1, maxOptions, maxAskLength)
		}
	}
	return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) {
		answers, err := w.host.Ask(ctx, call, in.Questions)
		if err != nil {
			return worker.ToolResult{}, fmt.Errorf("the user could not be asked: %w", err)
		}
		if answers == nil {
			return worker.ToolResult{}, denial{errors.New("the user declined to answer")}
		}
		var report strings.Builder
		for i, answer := range answers {
			if answer = strings.TrimSpace(answer); answer == "" {
				answer = "(no answer)"
			}
			fmt.Fprintf(&report, "Q: %s\nA: %s\n", text.OneLine(in.Questions[i].Text, 100), answer)
		}
		return succeed(report.String())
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

// convertQuestions reads other agents' questions, whose options have a label and a description.
func convertQuestions(arguments worker.Arguments) {
	var given []struct {
		Text, Question string
		Options        []any
	}
	if json.Unmarshal(arguments["questions"], &given, json.MatchCaseInsensitiveNames(true)) != nil || given == nil {
		return
	}
	questions := make([]protocol.Question, len(given))
	for i, q := range given {
		questions[i].Text = cmp.Or(q.Text, q.Question)
		for _, option := range q.Options {
			if described, ok := option.(map[string]any); ok && described["label"] != nil {
				option = described["label"]
			}
			questions[i].Options = append(questions[i].Options, fmt.Sprint(option))
		}
	}
	arguments["questions"], _ = json.Marshal(questions) // they came from JSON
}
