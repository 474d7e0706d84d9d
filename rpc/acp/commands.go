package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

// registerDelay is how long Zed may need after a reply before it takes a session's updates.
const registerDelay = 200 * time.Millisecond

// An action carries out a command, and returns the Markdown that answers it.
type action func(*server, context.Context, *view) (string, error)

type command struct {
	name, description string
	run               action
}

func commands() []command {
	return []command{
		{"compact", "Summarise the session to make room", (*server).compact},
		{"undo", "Undo the last turn, with what its edits and commands did to files", (*server).undo},
		{"redo", "Take back the last undo", (*server).redo},
		{"usage", "Show cost, context, budgets and quotas", (*server).usage},
	}
}

// offerCommands tells of the commands now, and again for an editor that has not yet been heard from.
func (v *view) offerCommands() {
	offer := &sdk.SessionAvailableCommandsUpdate{}
	for _, c := range commands() {
		offer.AvailableCommands = append(offer.AvailableCommands, sdk.AvailableCommand{Name: c.name, Description: c.description})
	}
	v.send(sdk.SessionUpdate{AvailableCommandsUpdate: offer})
	time.AfterFunc(registerDelay, func() {
		if !v.prompted.Load() {
			v.send(sdk.SessionUpdate{AvailableCommandsUpdate: offer})
		}
	})
}

// commandOf returns nil unless the prompt's first word is a command.
func commandOf(prompt []sdk.ContentBlock) action {
	var words []string
	attached := false
	for _, block := range prompt {
		if block.Text != nil {
			words = append(words, strings.Fields(block.Text.Text)...)
		} else {
			attached = true
		}
	}
	for _, c := range commands() {
		if len(words) > 0 && strings.EqualFold(words[0], "/"+c.name) {
			return c.given(words[1:], attached)
		}
	}
	return nil
}

// given refuses arguments. Attachments are only remarked on, since an editor may add its open file to every prompt.
func (c command) given(arguments []string, attached bool) action {
	return func(s *server, ctx context.Context, v *view) (string, error) {
		if len(arguments) > 0 {
			return "`/" + c.name + "` takes no arguments, so nothing was done. Send it by itself.", nil
		}
		if attached {
			v.note("A command takes no attachments, so they were not sent.")
		}
		return c.run(s, ctx, v)
	}
}

func (s *server) compact(ctx context.Context, v *view) (string, error) {
	result, err := s.core.Sessions.Compact(ctx, named(v.id))
	if !result.Compacted {
		return "Nothing was summarised.", err
	}
	return fmt.Sprintf("The context now has %d tokens.", result.Context.UsedTokens), err
}

func (s *server) undo(ctx context.Context, v *view) (string, error) {
	result, err := s.core.Sessions.Rewind(ctx, protocol.RewindParams{SessionParams: named(v.id), Commands: true})
	if _, noTurn := errors.AsType[*strictjson.Mistake](err); noTurn {
		return "There is no turn to undo.", nil
	}
	lines := append([]string{"The last turn is undone. `/redo` brings it back.\n"}, listFiles(result.Restored, result.Conflicts)...)
	for _, gap := range result.Uncovered {
		if gap.Path != "" {
			gap.Reason = "`" + gap.Path + "`: " + gap.Reason
		}
		lines = append(lines, "- Not undone: "+gap.Reason)
	}
	return strings.Join(lines, "\n"), err
}

func (s *server) redo(ctx context.Context, v *view) (string, error) {
	result, err := s.core.Sessions.Redo(ctx, named(v.id))
	if _, noRewind := errors.AsType[*strictjson.Mistake](err); noRewind {
		return "There is no undo to take back.", nil
	}
	return strings.Join(append([]string{"The turn is back.\n"}, listFiles(result.Restored, result.Conflicts)...), "\n"), err
}

func listFiles(restored, conflicts []string) (lines []string) {
	for _, path := range restored {
		lines = append(lines, "- Restored `"+path+"`")
	}
	for _, path := range conflicts {
		lines = append(lines, "- Left `"+path+"`, which has changed since")
	}
	return lines
}

func (s *server) usage(ctx context.Context, v *view) (string, error) {
	state, stateErr := s.state(ctx, v.id)
	all, err := s.core.Account.Usage(ctx, protocol.UsageParams{})
	cost := fmt.Sprintf("- Cost: $%.4f", state.SessionCostUSD)
	if state.UnpricedCalls > 0 {
		cost += fmt.Sprintf(", and %d calls at an unknown price", state.UnpricedCalls)
	}
	window := fmt.Sprintf("- Context: %d tokens", state.Context.UsedTokens)
	if state.Context.WindowTokens > 0 {
		window += fmt.Sprintf(" of %d", state.Context.WindowTokens)
	}
	tokens := fmt.Sprintf("- Tokens: %d in (%d cached), %d out", state.Usage.InputTokens, state.Usage.CacheReadTokens, state.Usage.OutputTokens)
	lines := []string{"- Model: " + state.Model, cost, tokens, window}
	for _, b := range all.Budgets {
		lines = append(lines, fmt.Sprintf("- Budget for the %s: $%.2f of $%.2f spent", b.Period, b.SpentUSD, b.LimitUSD))
	}
	for _, q := range all.Quotas {
		for _, w := range q.Windows {
			lines = append(lines, fmt.Sprintf("- Quota of %s, %s: %.0f%% used", q.Provider, w.Name(), w.UsedPercent))
		}
		if c := q.Credits; c != nil && c.Available {
			lines = append(lines, fmt.Sprintf("- Credits of %s: %v", q.Provider, c))
		}
	}
	return strings.Join(lines, "\n"), errors.Join(stateErr, err)
}
