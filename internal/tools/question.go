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

// The limits keep a question small enough to be shown whole.
const maxQuestions, maxOptions, maxAskLength = 8, 12, 2000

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
