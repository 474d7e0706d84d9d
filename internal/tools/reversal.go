package tools

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/snapshot"
)

var (
	errChangedSince = errors.New("someone else has changed the file")
	// For these reasons a path is kept on purpose.
	errNotEmpty = kept("it holds files that are ignored or are not the turn's")
	errOnlyCopy = kept("it may be the only copy of a file that cannot be restored")
)

type kept string

func (k kept) Error() string { return string(k) }

// A reversal takes one path back through its history.
type reversal struct {
	workspace *Workspace
	history   []Change
	target    target
	byCommand bool
	// onDisk leaves the editor out of it.
	onDisk bool

	// now is what the user sees, which is disk unless it comes from the editor's buffer.
	now, disk, to snapshot.Version
	buffer        content
	inBuffer      bool
	// done says that the path is already as it was.
	done bool
	err  error
}

// planReversals returns one, or two if the tools changed an unsaved buffer while commands changed the disk.
func (w *Workspace) planReversals(ctx context.Context, history []Change) []*reversal {
	whole := w.planReversal(ctx, history, false)
	byTools := slices.DeleteFunc(slices.Clone(history), func(c Change) bool { return c.ByCommand })
	if errors.Is(whole.err, errChangedSince) && whole.buffer.exists && whole.byCommand && len(byTools) > 0 {
		byCommands := slices.DeleteFunc(slices.Clone(history), func(c Change) bool { return !c.ByCommand })
		if disk, buffer := w.planReversal(ctx, byCommands, true), w.planReversal(ctx, byTools, false); disk.err == nil && buffer.err == nil {
			return []*reversal{disk, buffer}
		}
	}
	return []*reversal{whole}
}

func (w *Workspace) planReversal(ctx context.Context, history []Change, onDisk bool) *reversal {
	first := history[0]
	r := &reversal{
		workspace: w, history: history, to: first.Before, onDisk: onDisk,
		target:    target{File: files.At(first.Real), named: first.Real, shown: first.Path},
		byCommand: slices.ContainsFunc(history, func(c Change) bool { return c.ByCommand }),
	}
	if files.RealOrSame(first.Path) == first.Real {
		r.target.named = first.Path
	}
	if r.err = r.look(ctx); r.err == nil {
		// A file tool never changes a mode, so one that differs is the user's doing, and stays.
		if r.done = r.now.Same(r.to) || !r.byCommand && r.now.SameContent(r.to); !r.done {
			r.err = r.trace()
		}
	}
	return r
}

func (r *reversal) idle() bool { return r.done || r.err != nil }

// removes reports whether what is there must go first.
func (r *reversal) removes() bool {
	return r.now.Exists && (!r.to.Exists || r.now.Mode.Type() != r.to.Mode.Type() || r.to.Mode.Type() == fs.ModeSymlink)
}

// look finds out what is at the path now.
func (r *reversal) look(ctx context.Context) (err error) {
	w, t, last := r.workspace, r.target, r.history[len(r.history)-1]
	if r.behindLink() {
		return nil // so it does not exist
	}
	if r.disk, err = snapshot.Look(t.Path); err != nil || r.onDisk || r.disk.Exists && !r.disk.IsFile() || last.After.Mode.IsDir() {
		r.now = r.disk
		return err
	}
	if r.buffer, err = w.loadBuffer(ctx, t); err != nil {
		return err
	}
	r.now, r.inBuffer = r.disk, r.buffer.exists && (!r.byCommand || !shows(r.buffer.text, r.disk))
	if !r.inBuffer {
		return nil
	}
	r.now = snapshot.Text(r.buffer.text)
	r.now.Mode, r.now.HasMode = r.disk.Mode, r.disk.HasMode
	if disk, _ := r.disk.Content(); r.byCommand && r.disk.Exists && !r.held(disk) {
		return errChangedSince
	}
	return nil
}

// shows reports whether a text is that of a version, in any style.
func shows(content string, v snapshot.Version) bool { return v.IsFile() && sameText(content, v.Sum) }

// held reports whether the file had a text at some point of its history.
func (r *reversal) held(content string) bool {
	return slices.ContainsFunc(r.history, func(c Change) bool { return shows(content, c.Before) || shows(content, c.After) })
}

// trace fails unless each change started where the one before ended, and the last led to now.
func (r *reversal) trace() error {
	history, style := tookPlace(r.history, r.now), ""
	for i, change := range history {
		next, fromEditor := r.now, r.inBuffer
		if i+1 < len(history) {
			next, fromEditor = history[i+1].Before, !history[i+1].ByCommand
		}
		if left := modeLeftBy(change); r.byCommand && next.HasMode && left.HasMode && next.Mode != left.Mode {
			return errChangedSince
		}
		if next.SameContent(change.After) {
			continue
		}
		// The text may have moved between a buffer and the disk.
		content, err := next.Content()
		if err != nil || !next.IsFile() || !fromEditor && change.ByCommand || !shows(content, change.After) {
			return errChangedSince
		}
		style = content
	}
	if style == "" || r.history[0].ByCommand || !r.to.IsFile() {
		return nil
	}
	before, err := r.to.Content()
	restyled := snapshot.Text(text.Restyle(text.Plain(before), style))
	r.to.Sum, r.to.Read = restyled.Sum, restyled.Read
	return err
}

// modeLeftBy returns a version with the mode that the file had after a change, if that is known.
func modeLeftBy(change Change) snapshot.Version {
	if change.ByCommand || !change.After.Exists {
		return change.After
	}
	return change.Before
}

// tookPlace leaves out each change after which the file was as before, as when a crash followed the checkpoint.
func tookPlace(history []Change, now snapshot.Version) (kept []Change) {
	for i, change := range history {
		next := now
		if i+1 < len(history) {
			next = history[i+1].Before
		}
		if !next.Same(change.Before) {
			kept = append(kept, change)
		}
	}
	return kept
}

// checkEmptied fails if a folder has an entry that is not about to go.
func checkEmptied(dir string, reversals map[string]*reversal) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if r := reversals[filepath.Join(dir, entry.Name())]; r == nil || r.idle() || r.to.Exists {
			return errNotEmpty
		}
	}
	return err
}

// checkParent fails if something that stays, such as a link, is in the place of a folder above the path.
func checkParent(path string, reversals map[string]*reversal) error {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if r := reversals[dir]; r != nil && !r.idle() && r.to.Mode.IsDir() {
			return nil
		}
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			return errChangedSince
		}
	}
	return nil
}

// asChange returns the reversal as a change that can itself be undone.
func (r *reversal) asChange() Change {
	after := r.to
	after.Read = nil
	return Change{Path: r.history[0].Path, Real: r.target.Path, Before: r.now, After: after, ByCommand: r.byCommand}
}

// behindLink reports whether a link has taken the place of a folder above the path.
func (r *reversal) behindLink() bool {
	dir := filepath.Dir(r.target.Path)
	return files.RealOrSame(dir) != dir
}

// file is anchored anew, since the folders above it may have been replaced meanwhile.
func (r *reversal) file() (files.File, error) {
	if r.behindLink() {
		return files.File{}, errChangedSince
	}
	return files.At(r.target.Path), nil
}

// unlockFolder lets the entries of a folder change, if a command has made it read-only.
func (r *reversal) unlockFolder() error {
	if !r.disk.Mode.IsDir() || r.disk.Mode&0o700 == 0o700 {
		return nil
	}
	return r.target.Chmod(r.disk.Mode | 0o700)
}

func (r *reversal) lockFolder() error {
	if !r.to.Mode.IsDir() {
		return nil
	}
	return files.At(r.target.Path).Chmod(r.to.Mode)
}

func (r *reversal) remove(ctx context.Context) error {
	if !r.removes() {
		return nil
	}
	// The protocol cannot close a buffer, so one that holds our text is emptied.
	if r.inBuffer {
		if _, err := r.workspace.host.WriteBuffer(ctx, r.buffer.buffer, ""); err != nil {
			return err
		}
		r.workspace.buffers.replaced(r.target.Path, checksum(""))
	}
	if err := r.target.Remove(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	r.workspace.buffers.outdate(r.target, r.buffer)
	return nil
}

func (r *reversal) put(ctx context.Context) error {
	if !r.to.Exists {
		return nil
	}
	w := r.workspace
	file, fileErr := r.file()
	before, err := r.to.Content()
	switch err = errors.Join(fileErr, err); {
	case err != nil:
		return err
	case r.to.Mode.IsDir():
		return file.MakeDir()
	case !r.to.IsFile():
		return file.Link(before)
	case !r.byCommand && r.now.IsFile():
		return w.store(ctx, r.target, r.buffer, before)
	case r.buffer.exists && utf8.ValidString(before): // an editor does not reload a buffer that it counts as unsaved
		if _, err := w.host.WriteBuffer(ctx, r.buffer.buffer, text.Restyle(text.Plain(before), r.buffer.text)); err != nil {
			return err
		}
	}
	if w.buffers.outdate(r.target, r.buffer); !r.to.HasMode {
		return file.Write([]byte(before))
	}
	return file.Replace([]byte(before), r.to.Mode)
}
