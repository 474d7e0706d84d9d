package tools

import (
	"context"
	"errors"
	"io/fs"

	"yoi/internal/tools/files"
)

var errChangedSince = errors.New("someone else has changed the file")

// Undo restores each file to what it was before the first of its changes, which come oldest first. A file
// that anyone else changed, between them or since, is spared and listed as a conflict.
func (w *Workspace) Undo(ctx context.Context, changes []Change) (restored, conflicts []string) {
	var order []string
	histories := map[string][]Change{}
	for _, change := range changes {
		resolved := files.RealOrSame(change.Path)
		if histories[resolved] == nil {
			order = append(order, resolved)
		}
		histories[resolved] = append(histories[resolved], change)
	}
	for _, resolved := range order {
		history := histories[resolved]
		if err := w.restore(ctx, history); err != nil {
			conflicts = append(conflicts, history[0].Path)
		} else {
			restored = append(restored, history[0].Path)
		}
	}
	return restored, conflicts
}

func (w *Workspace) restore(ctx context.Context, history []Change) error {
	first := history[0]
	t, err := w.resolve(first.Path)
	if err != nil {
		return err
	}
	now, err := w.load(ctx, t)
	switch {
	case err != nil:
		return err
	case now.exists == first.Existed && now.text == string(first.Before):
		return nil
	case !now.exists || !unbroken(history, now.text):
		return errChangedSince
	case first.Existed:
		return w.store(ctx, t, now, string(first.Before))
	}
	// The protocol cannot close a buffer, so one that is open is emptied.
	if now.buffer != "" {
		if _, err := w.host.WriteBuffer(ctx, now.buffer, ""); err != nil {
			return err
		}
	}
	if err := t.Remove(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// unbroken reports whether each change started where the one before ended, and the last led to now.
func unbroken(history []Change, now string) bool {
	for i, change := range history[1:] {
		if !change.Existed || checksum(string(change.Before)) != history[i].AfterSum {
			return false
		}
	}
	return checksum(now) == history[len(history)-1].AfterSum
}
