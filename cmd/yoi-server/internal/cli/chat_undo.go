package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"yoi/internal/protocol"
)

func (c *chat) changes(ctx context.Context, _ string) error {
	result, err := c.core.Sessions.Changes(ctx, protocol.ChangesParams{SessionParams: c.session.SessionParams})
	if err == nil && len(result.Diffs)+len(result.Uncovered) == 0 {
		c.terminal.note("The last turn changed no file.")
	}
	c.terminal.showDiffs(result.Diffs, wholeDiff)
	c.listUncovered("Not recorded:", result.Uncovered)
	return err
}

func (c *chat) undo(ctx context.Context, _ string) error {
	t, p := c.terminal, protocol.RewindParams{SessionParams: c.session.SessionParams, Commands: true, DryRun: true}
	planned, err := c.core.Sessions.Rewind(ctx, p)
	if err != nil {
		return err
	}
	t.note("The last turn began with: %s", oneLine(textOf(planned.Content)))
	c.listRewind("Will be restored:", planned)
	answer, err := t.prompt(ctx, "Undo it? y = yes, n = no:")
	if answer = strings.ToLower(answer); err != nil || answer != "y" && answer != "yes" {
		t.note("Nothing was undone.")
		return nil
	}
	p.TurnID, p.DryRun = planned.TurnID, false
	done, err := c.core.Sessions.Rewind(ctx, p)
	if err != nil {
		return err
	}
	// Files may have changed while the question stood.
	if !slices.Equal(done.Restored, planned.Restored) {
		c.listRewind("Restored:", done)
	}
	t.note("The turn is undone. Files restored: %d. Your message is back in the input, and /redo takes this back.", len(done.Restored))
	c.giveBack(done.Content)
	return nil
}

func (c *chat) redo(ctx context.Context, _ string) error {
	result, err := c.core.Sessions.Redo(ctx, c.session.SessionParams)
	if err == nil {
		c.terminal.note("The turn is back.")
		c.listPaths("Changed again:", result.Restored)
		c.listPaths("Changed since the undo, and so left alone:", result.Conflicts)
	}
	return err
}

func (c *chat) listRewind(restored string, result protocol.RewindResult) {
	c.listPaths(restored, result.Restored)
	c.listPaths("Changed since, and so left alone:", result.Conflicts)
	c.listPaths("Changed by commands, and not restored:", slices.DeleteFunc(result.Left, func(path string) bool { return slices.Contains(result.Conflicts, path) }))
	c.listUncovered("Cannot be undone:", result.Uncovered)
}

func (c *chat) listPaths(heading string, paths []string) {
	if len(paths) > 0 {
		c.terminal.note("%s", heading)
	}
	for _, path := range paths {
		c.terminal.note("  %s", shortPath(path))
	}
}

func (c *chat) listUncovered(heading string, gaps []protocol.Uncovered) {
	if len(gaps) > 0 {
		c.terminal.note("%s", heading)
	}
	for _, gap := range gaps {
		c.terminal.note("  %s: %s", cmp.Or(shortPath(gap.Path), "unknown files"), gap.Reason)
	}
}
