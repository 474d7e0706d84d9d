package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"yoi/internal/protocol"
)

func (t *terminal) Approve(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	release, err := t.claim(ctx)
	if err != nil {
		return protocol.ApproveResult{}, err
	}
	defer release()
	t.introduce(p.Subagent)
	t.showDiffs(protocol.DiffsOf(p.Diff, p.Diffs), wholeDiff)
	t.turn.use(p.ToolCallID).diffsShown = p.Subagent == nil
	t.styled(bold, "%s", p.TitleBesideDiffs())
	if p.Reason != "" {
		t.styled(faint, "%s", p.Reason)
	}
	for i, option := range p.Options {
		t.note("  %d = %s, for this session; %[1]d! = and save that in config.toml", i+1, option.Label)
	}
	for {
		line, err := t.read(ctx, "Allow? y = once, a = for this session, n = no, or say what to do instead:", false)
		if errors.Is(err, io.EOF) {
			return protocol.ApproveResult{Decision: protocol.Deny}, nil
		}
		if result, understood := decisionOf(line, p.Options); understood || err != nil {
			return result, err
		}
		t.note("%s is not among the answers. Ctrl-C stops the turn.", line)
	}
}

func decisionOf(line string, options []protocol.ApproveOption) (result protocol.ApproveResult, understood bool) {
	number, save := strings.CutSuffix(line, "!")
	if n, err := strconv.Atoi(number); err == nil {
		if n < 1 || n > len(options) || number != strconv.Itoa(n) {
			return result, false
		}
		return protocol.ApproveResult{Decision: protocol.Allow, Option: options[n-1].ID, Save: save}, true
	}
	switch strings.ToLower(line) {
	case "y", "yes":
		return protocol.ApproveResult{Decision: protocol.Allow}, true
	case "a":
		return protocol.ApproveResult{Decision: protocol.AllowSession}, true
	case "", "n", "no":
		return protocol.ApproveResult{Decision: protocol.Deny}, true
	}
	// A command of the chat is not meant for the model.
	word := strings.Fields(line)[0]
	return protocol.ApproveResult{Decision: protocol.Deny, Message: line}, strings.LastIndexByte(word, '/') != 0
}

func (t *terminal) Ask(ctx context.Context, p protocol.AskParams) (result protocol.AskResult, err error) {
	release, err := t.claim(ctx)
	if err != nil {
		return result, err
	}
	defer release()
	t.introduce(p.Subagent)
	if p.Title != "" {
		t.note("%s", p.Title)
	}
	for _, q := range p.Questions {
		t.styled(bold, "%s", q.Text)
		for i, option := range q.Options {
			t.note("  %d = %s", i+1, option)
		}
		line, err := t.read(ctx, "Answer (Enter skips, Ctrl-D declines):", false)
		if err != nil {
			return protocol.AskResult{}, ctx.Err()
		}
		if n, _ := strconv.Atoi(line); n > 0 && n <= len(q.Options) && !slices.Contains(q.Options, line) {
			line = q.Options[n-1]
		}
		result.Answers = append(result.Answers, line)
	}
	return result, nil
}

// introduce begins a question, which stands under no call's heading.
func (t *terminal) introduce(subagent *protocol.Subagent) {
	t.dropTypeAhead()
	t.turn.current = nil
	if subagent != nil {
		t.note("The subagent %s asks:", subagent.Agent)
	}
}
