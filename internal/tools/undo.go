package tools

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/protocol"
	"yoi/internal/tools/snapshot"
)

// UndoOptions say how much Undo does.
type UndoOptions struct {
	// Commands undoes the changes of commands too. Otherwise they are listed as left.
	Commands bool
	// Redo says that the changes are those of an earlier Undo, whose new files are never the only copies.
	Redo bool
	// DryRun changes nothing.
	DryRun bool
	// Keep, if set, is given what is about to be overwritten. If it fails, nothing is.
	Keep func([]Change) error
}

// An Outcome says what became of each path. A folder is not listed if something in it is.
type Outcome struct {
	Restored, Conflicts, Left []string
	Uncovered                 []protocol.Uncovered
	// Undone are the changes that a later Undo need not see.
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
			reversals = append(reversals, w.planReversals(ctx, history)...)
		}
	}
	if !options.Redo {
		keepOnlyCopies(changes, reversals)
	}
	// In this order, a folder comes before its entries.
	sorted := slices.SortedStableFunc(slices.Values(reversals), func(a, b *reversal) int { return strings.Compare(a.target.Path, b.target.Path) })
	findBlocked(sorted)
	if !options.DryRun {
		if err := reverse(ctx, slices.DeleteFunc(sorted, (*reversal).idle), options.Keep); err != nil {
			return Outcome{}, err
		}
	}
	return outcome(changes, reversals, options, w.host.Warn), nil
}

// keepOnlyCopies spares a new file that may be all that is left of another: of one that was moved and cannot go back,
// or of one that is not covered and was deleted later, as after gzip or tar.
func keepOnlyCopies(changes []Change, reversals []*reversal) {
	beforeLoss, restorable := map[string]bool{}, map[[32]byte]bool{}
	lost := false
	for _, change := range slices.Backward(changes) {
		if lost = lost || change.Lost(); lost && change.ByCommand {
			beforeLoss[change.Real] = true
		}
	}
	for _, r := range reversals {
		for _, change := range r.history {
			if sum := change.Before.Sum; change.Before.IsFile() && r.to.Exists {
				restorable[sum] = restorable[sum] || r.err == nil
			}
		}
	}
	for _, r := range reversals {
		if r.idle() || r.to.Exists || !r.now.IsFile() || r.now.Size == 0 {
			continue
		}
		first := r.history[0]
		if back, moved := restorable[first.After.Sum]; moved && !back || !moved && first.ByCommand && beforeLoss[first.Real] {
			r.err = errOnlyCopy
		}
	}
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

// LeftAlone returns the outcome of undoing none of the changes.
func LeftAlone(changes []Change) Outcome { return outcome(changes, nil, UndoOptions{}, nil) }

func outcome(changes []Change, reversals []*reversal, options UndoOptions, warn func(code, message string)) Outcome {
	gaps := Uncovered(changes)
	o, parents := Outcome{Uncovered: slices.Clip(gaps)}, map[string]bool{}
	for _, change := range changes {
		parents[filepath.Dir(change.Path)] = true
		if change.Gap != "" && options.Commands {
			o.Undone = append(o.Undone, change)
		}
	}
	for _, r := range reversals {
		path := r.history[0].Path
		switch _, onPurpose := errors.AsType[kept](r.err); {
		case r.err == nil:
			if o.Undone = append(o.Undone, r.history...); !parents[path] || r.to.IsFile() {
				o.Restored = append(o.Restored, path)
			}
		case onPurpose && (r.byCommand || r.now.IsFile()):
			o.Uncovered = append(o.Uncovered, protocol.Uncovered{Path: path, Reason: "it was kept, because " + r.err.Error()})
		case onPurpose: // a folder that a tool made on the way to a file
		default:
			if o.Conflicts = append(o.Conflicts, path); !errors.Is(r.err, errChangedSince) {
				warn("restore_failed", path+" was not restored: "+r.err.Error())
			}
		}
		if r.byCommand && r.err != nil {
			o.Left = append(o.Left, path)
		}
	}
	o.Restored = slices.Compact(o.Restored)
	if !options.Commands {
		o.Left = slices.DeleteFunc(changedByCommands(changes), func(path string) bool { return parents[path] })
	}
	for _, gap := range gaps {
		if gap.Path != "" && !slices.Contains(o.Left, gap.Path) {
			o.Left = append(o.Left, gap.Path)
		}
	}
	return o
}

// changedByCommands lists the paths that a command changed, and that did not end as they began.
func changedByCommands(changes []Change) (paths []string) {
	for _, history := range snapshot.ByPath(changes) {
		if slices.ContainsFunc(history, func(c Change) bool { return c.ByCommand }) && !history[0].Before.Same(history[len(history)-1].After) {
			paths = append(paths, history[0].Path)
		}
	}
	return paths
}

// Uncovered lists the gaps among changes, each once.
func Uncovered(changes []Change) (gaps []protocol.Uncovered) {
	listed := map[protocol.Uncovered]bool{}
	for _, change := range changes {
		if gap := (protocol.Uncovered{Path: change.Path, Reason: change.Gap}); change.Gap != "" && !listed[gap] {
			gaps, listed[gap] = append(gaps, gap), true
		}
	}
	return gaps
}
