package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// enter changes to a session that is open, and shows where it stands.
func (c *chat) enter(ctx context.Context, s openedSession) error {
	c.session.leave(c.core.Sessions)
	c.session = s
	known, _ := c.core.Sessions.KnownCommands(s.SessionID) // running one reports the failure
	c.userCommands = known.Commands
	if err := c.showSettings(ctx); err != nil {
		return err
	}
	const recentMessages = 20
	recent, err := c.core.Sessions.Get(ctx, protocol.GetParams{SessionParams: s.SessionParams, Limit: recentMessages})
	if err != nil {
		return err
	}
	if recent.NextCursor != "" {
		c.terminal.styled(faint, "For the earlier messages, run: yoi-server sessions --export %s", s.SessionID)
	}
	for _, message := range recent.Messages {
		c.replay(message)
	}
	c.terminal.showPlan(recent.Plan)
	if n := len(recent.Turns); n > 0 && recent.Turns[n-1].StopReason != worker.StopDone {
		c.terminal.note("The last turn did not finish (stop reason: %s). /retry goes on.", recent.Turns[n-1].StopReason)
	}
	return nil
}

func (c *chat) replay(message protocol.Message) {
	if text := textOf(message.Content); text != "" && message.Role == llm.RoleUser {
		c.terminal.note("» %s", text)
	} else if text != "" {
		c.terminal.note("%s", text)
	}
	for _, part := range message.Content {
		if part.Type == protocol.PartToolUse {
			c.terminal.styled(bold, "> %s", part.Title)
		}
	}
}

// startNew keeps the model, the mode and the cap, so that nothing dearer or looser takes over unseen.
func (c *chat) startNew(ctx context.Context, _ string) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	}
	settings := c.settings
	settings.Model, settings.Reasoning, settings.PermissionMode, settings.Budget = state.Model, state.Reasoning, state.PermissionMode, state.Budget
	s, err := openSession(ctx, c.core.Sessions, c.terminal, &options{}, settings, true)
	if err != nil {
		return err
	}
	return c.enter(ctx, s)
}

func (c *chat) resume(ctx context.Context, words string) error {
	id := words
	if id == "" || c.core.Sessions.Find(id) != nil {
		var err error
		if id, err = c.pickSession(ctx, words); id == "" {
			return err
		}
	}
	if id == c.session.SessionID {
		return c.showSettings(ctx)
	}
	s, err := resumeSession(ctx, c.core.Sessions, c.terminal, protocol.ConfigureParams{SessionParams: protocol.SessionParams{SessionID: id}})
	if err != nil {
		return err
	}
	return c.enter(ctx, s)
}

// pickSession offers the sessions of this folder, or those of any folder that have the words. It returns "" for none.
func (c *chat) pickSession(ctx context.Context, words string) (string, error) {
	p := protocol.ListParams{Query: words, Limit: 20}
	if words == "" {
		p.Cwd = "."
	}
	result, err := c.core.Sessions.List(ctx, p)
	if err != nil {
		return "", err
	}
	found := slices.DeleteFunc(result.Sessions, func(s protocol.SessionInfo) bool { return s.Title == "" || s.SessionID == c.session.SessionID })
	if len(found) == 0 {
		c.terminal.note("No other session was found. /resume WORDS searches those of every folder.")
		return "", nil
	}
	for i, s := range found {
		remarks := s.UpdatedAt.Local().Format("2 Jan 15:04")
		if s.Cwd != "" && !isCurrentFolder(s.Cwd) {
			remarks += ", in " + s.Cwd
		}
		if s.State == protocol.StateInUse {
			remarks += ", open elsewhere"
		}
		c.terminal.note("  %d = %s (%s)", i+1, oneLine(s.Title), remarks)
	}
	answer, err := c.terminal.prompt(ctx, "Which one? Enter stays here:")
	if err != nil || answer == "" {
		return "", err
	}
	n, _ := strconv.Atoi(answer)
	if n < 1 || n > len(found) {
		return "", fmt.Errorf("%q is not a number from 1 to %d", answer, len(found))
	}
	return found[n-1].SessionID, nil
}
