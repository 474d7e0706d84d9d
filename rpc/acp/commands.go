package acp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/markdown"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/strictjson"
)

// registerDelay is how long Zed may need after a reply before it takes a session's updates.
const registerDelay = 200 * time.Millisecond

// An action carries out a command.
type action func(*server, context.Context, *view) (sdk.StopReason, error)

// answering makes an action of a function that returns its answer as Markdown.
func answering(run func(*server, context.Context, *view) (string, error)) action {
	return func(s *server, ctx context.Context, v *view) (sdk.StopReason, error) {
		text, err := run(s, ctx, v)
		if err != nil {
			return "", err
		}
		return v.answer(text), nil
	}
}

func (v *view) answer(text string) sdk.StopReason {
	v.send(sdk.UpdateAgentMessageText(text))
	return sdk.StopReasonEndTurn
}

type command struct {
	name, description string
	run               action
}

func commands() []command {
	return []command{
		{"compact", "Summarise the session to make room", answering((*server).compact)},
		{"undo", "Undo the last turn, with what its edits and commands did to files", answering((*server).undo)},
		{"redo", "Take back the last undo", answering((*server).redo)},
		{"retry", "Go on after a turn that failed or was stopped", (*server).retry},
		{"usage", "Show cost, context, budgets and quotas", answering((*server).usage)},
	}
}

// offerFirstCommands tells of the commands now, and again for an editor that has not yet been heard from.
func (s *server) offerFirstCommands(ctx context.Context, v *view) {
	offer := s.offerCommands(v)
	if listed, _ := s.core.Sessions.ListMCP(ctx, named(v.id)); len(listed.Servers) > 0 {
		s.core.Queue.Enqueue(queue.Job{Session: string(v.id), Order: queue.Work, Run: func(ctx context.Context) { s.offerPrompts(ctx, v) }})
		return
	}
	time.AfterFunc(registerDelay, func() {
		if !v.prompted.Load() {
			v.send(offer)
		}
	})
}

// offerPrompts starts the MCP servers, and offers the commands again with their prompts. An editor may refuse a
// command that it was not told of. The delay keeps it from dropping that offer, or the note that a server failed.
func (s *server) offerPrompts(ctx context.Context, v *view) {
	select {
	case <-time.After(registerDelay):
	case <-ctx.Done():
		return
	}
	if s.view(string(v.id)) == v { // it may have been closed meanwhile
		_, _ = s.core.Sessions.Commands(ctx, named(v.id)) // the next prompt will fail in the same way
		v.commands = nil
		s.offerCommands(v)
	}
}

// offerCommands tells of ours and the user's, unless the editor knows just those. It starts no MCP server.
func (s *server) offerCommands(v *view) sdk.SessionUpdate {
	var offered []sdk.AvailableCommand
	for _, c := range commands() {
		offered = append(offered, sdk.AvailableCommand{Name: c.name, Description: c.description})
	}
	users, _ := s.core.Sessions.KnownCommands(string(v.id)) // a broken configuration is reported by the next prompt
	for _, c := range users.Commands {
		if !slices.ContainsFunc(commands(), func(ours command) bool { return strings.EqualFold(ours.name, c.Name) }) {
			input := &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: c.Hint}}
			offered = append(offered, sdk.AvailableCommand{Name: c.Name, Description: c.Description, Input: input})
		}
	}
	offer := sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}}
	if !reflect.DeepEqual(v.commands, offered) {
		v.commands = offered
		v.send(offer)
	}
	return offer
}

// withCommand turns a prompt that starts with a slash and one of the user's commands into that command.
func (s *server) withCommand(ctx context.Context, v *view, content protocol.Content) protocol.Content {
	i := slices.IndexFunc(content, func(part protocol.Part) bool {
		return part.Type == protocol.PartText && strings.TrimSpace(*part.Text) != ""
	})
	if i < 0 {
		return content
	}
	written := strings.TrimSpace(*content[i].Text)
	name, slashed := strings.CutPrefix(strings.Fields(written)[0], "/")
	if !slashed {
		return content
	}
	known, _ := s.core.Sessions.Commands(ctx, named(v.id)) // the send will fail in the same way
	if slices.ContainsFunc(known.Commands, func(c protocol.Command) bool { return strings.EqualFold(c.Name, name) }) {
		content[i] = protocol.Part{Type: protocol.PartCommand, Name: name, Arguments: strings.TrimSpace(written[1+len(name):])}
	}
	return content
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
	return func(s *server, ctx context.Context, v *view) (sdk.StopReason, error) {
		if len(arguments) > 0 {
			return v.answer("`/" + c.name + "` takes no arguments, so nothing was done. Send it by itself."), nil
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
			gap.Reason = markdown.Code(gap.Path) + ": " + gap.Reason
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

func (s *server) retry(ctx context.Context, v *view) (sdk.StopReason, error) {
	result, err := s.core.Sessions.Retry(ctx, protocol.RetryParams{SessionParams: named(v.id)})
	if _, noTurn := errors.AsType[*strictjson.Mistake](err); noTurn {
		return v.answer("There is no failed or stopped turn to go on from."), nil
	}
	return s.conclude(v, result.StopReason), err
}

func listFiles(restored, conflicts []string) (lines []string) {
	for _, path := range restored {
		lines = append(lines, "- Restored "+markdown.Code(path))
	}
	for _, path := range conflicts {
		lines = append(lines, "- Left "+markdown.Code(path)+", which has changed since")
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
