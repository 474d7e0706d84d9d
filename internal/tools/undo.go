package tools

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/tools/snapshot"
)

// UndoOptions say how much Undo does.
type UndoOptions struct {
	// Commands undoes the changes of commands too. Otherwise they are listed as left.
	Commands bool
	// DryRun changes nothing.
	DryRun bool
	// Keep, if set, is given what is about to be overwritten. If it fails, nothing is.
	Keep func([]Change) error
}

// An Outcome says what became of each path. A folder is not listed if something in it is.
type Outcome struct {
	Restored, Conflicts, Left []string
	// Undone are the changes to the restored paths.
	Undone []Change
}

// Undo restores each path to what it was before the first of its changes, which come oldest first. A path that
// anyone else changed, between them or since, is spared and listed as a conflict.
func (w *Workspace) Undo(ctx context.Context, changes []Change, options UndoOptions) (Outcome, error) {
	var reversals []*reversal
	for _, history := range snapshot.ByPath(changes) {
		if !options.Commands {
			history = slices.DeleteFunc(history, func(c Change) bool { return c.ByCommand })
		}
		if len(history) > 0 {
			reversals = append(reversals, w.planReversal(ctx, history))
		}
	}
	// In this order, a folder comes before its entries.
	sorted := slices.SortedFunc(slices.Values(reversals), func(a, b *reversal) int { return strings.Compare(a.target.Path, b.target.Path) })
	findBlocked(sorted)
	if !options.DryRun {
		if err := reverse(ctx, slices.DeleteFunc(sorted, (*reversal).idle), options.Keep); err != nil {
			return Outcome{}, err
		}
	}
	return w.outcome(changes, reversals, options), nil
}

// findBlocked marks the folders that must stay because of what they hold, and the paths that have no folder to go in.
func findBlocked(sorted []*reversal) {
	byPath := map[string]*reversal{}
	for _, r := range slices.Backward(sorted) {
		byPath[r.target.Path] = r
		if !r.idle() && r.removes() && r.disk.Mode.IsDir() {
			r.err = checkEmptied(r.target.Path, byPath)
		}
	}
	for _, r := range sorted {
		if !r.idle() && r.to.Exists {
			r.err = checkParent(r.target.Path, byPath)
		}
	}
}

func reverse(ctx context.Context, sorted []*reversal, keep func([]Change) error) error {
	var overwritten []Change
	for _, r := range sorted {
		overwritten = append(overwritten, r.asChange())
	}
	if keep != nil && overwritten != nil {
		if err := keep(overwritten); err != nil {
			return err
		}
	}
	pass := func(reversals func(func(int, *reversal) bool), step func(*reversal) error) {
		for _, r := range reversals {
			if r.err == nil {
				r.err = step(r)
			}
		}
	}
	pass(slices.All(sorted), (*reversal).unlockFolder)
	pass(slices.Backward(sorted), func(r *reversal) error { return r.remove(ctx) })
	pass(slices.All(sorted), func(r *reversal) error { return r.put(ctx) })
	pass(slices.Backward(sorted), (*reversal).lockFolder)
	return nil
}

func (w *Workspace) outcome(changes []Change, reversals []*reversal, options UndoOptions) (o Outcome) {
	parents := map[string]bool{}
	for _, change := range changes {
		parents[filepath.Dir(change.Path)] = true
	}
	for _, r := range reversals {
		path := r.history[0].Path
		switch {
		case r.err == nil:
			if o.Undone = append(o.Undone, r.history...); !parents[path] || r.to.IsFile() {
				o.Restored = append(o.Restored, path)
			}
			continue
		case errors.Is(r.err, errNotEmpty):
		case errors.Is(r.err, errChangedSince):
			o.Conflicts = append(o.Conflicts, path)
		default:
			o.Conflicts = append(o.Conflicts, path)
			w.host.Warn("restore_failed", path+" was not restored: "+r.err.Error())
		}
		if r.byCommand {
			o.Left = append(o.Left, path)
		}
	}
	for _, path := range snapshot.ChangedByCommands(changes, !options.Commands) {
		if !options.Commands || !slices.Contains(o.Left, path) {
			o.Left = append(o.Left, path)
		}
	}
	return o
}
