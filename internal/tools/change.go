package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/snapshot"
	"yoi/llm"
	"yoi/worker"
)

// takeBackTime bounds the wait for an editor that has stopped answering.
const takeBackTime = 5 * time.Second

// A rewrite returns a file's next text, and the words that report it.
type rewrite func(t target, old content) (next, report string, err error)

// A changeSet is the writes of one call of a file tool. Either all of them take place, or none. The Gate calls its
// methods in the order in which they stand here.
type changeSet struct {
	workspace *Workspace
	// work fills in the files, and returns the words that report it. It names the file that an error is about.
	work func(context.Context, *changeSet) (report string, about target, err error)
	// listsDiffs is set for a tool that may change several files.
	listsDiffs bool

	files  []*fileChange
	report string
	// records is set by record.
	records []Change
}

// A fileChange is what becomes of one file.
type fileChange struct {
	target    target
	old, next content
	// mode is the permissions that a new file brings from where it was moved, or 0.
	mode fs.FileMode
}

func (w *Workspace) planChange(ctx context.Context, path string, rewrite rewrite) (Action, error) {
	t, err := w.resolveFile(path)
	if err != nil {
		return Action{}, err
	}
	set := &changeSet{workspace: w, work: func(ctx context.Context, set *changeSet) (report string, _ target, err error) {
		file, err := set.file(ctx, t)
		if err == nil {
			file.next.exists = true
			file.next.text, report, err = rewrite(t, file.old)
		}
		return report, t, err
	}}
	return set.action(ctx, writeAccess{t}), nil
}

func (w *Workspace) resolveFile(path string) (target, error) {
	t, err := w.places().resolve(path)
	if _, name := filepath.Split(path); err == nil && (name == "" || name == "." || name == "..") {
		err = fmt.Errorf("%s names a folder, not a file; writing a file in a folder creates the folder", path)
	}
	return t, err
}

func (s *changeSet) action(ctx context.Context, access Access) Action {
	return Action{Access: access, changes: s, Run: func() (worker.ToolResult, error) { return s.apply(ctx) }}
}

// file returns a file of the set, to which it is added if it is new.
func (s *changeSet) file(ctx context.Context, t target) (*fileChange, error) {
	if at := slices.IndexFunc(s.files, func(f *fileChange) bool { return f.target.Path == t.Path }); at >= 0 {
		return s.files[at], nil
	}
	old, err := s.workspace.load(ctx, t)
	if err == nil && s.workspace.buffers.diverged(t.Path) {
		err = fmt.Errorf("%s has unsaved changes in the editor, and has also changed on disk; an edit would lose one of them, so ask the user to save or reload it", t.shown)
	}
	s.files = append(s.files, &fileChange{target: t, old: old, next: old})
	return s.files[len(s.files)-1], err
}

// An unfitChange is a change that does not fit the content of the file that it is about.
type unfitChange struct {
	error
	about target
}

func (u unfitChange) Unwrap() error { return u.error }

// prepare works out the next text of each file.
func (s *changeSet) prepare(ctx context.Context) error {
	report, about, err := s.work(ctx, s)
	if err != nil {
		return unfitChange{err, about}
	}
	s.report = report
	s.files = slices.DeleteFunc(s.files, func(f *fileChange) bool { return !f.old.exists && !f.next.exists })
	for _, f := range s.files {
		if len(f.next.text) > maxFileBytes {
			return tooLarge(f.target)
		}
		if runtime.GOOS == "windows" && f.next.exists && files.IsDeviceName(filepath.Base(f.target.Path)) {
			return fmt.Errorf("the name %s is reserved for a device on Windows", f.target.shown)
		}
	}
	return nil
}

// diffs returns the one diff if there is just one, and all of them for a tool that lists them.
func (s *changeSet) diffs() (only *llm.Diff, all []llm.Diff) {
	for _, f := range s.files {
		diff := llm.Diff{Path: f.target.named, NewText: text.Valid(f.next.text), Deleted: !f.next.exists}
		if f.old.exists {
			diff.OldText = new(text.Valid(f.old.text))
		}
		all = append(all, diff)
	}
	if len(all) == 1 {
		only = &all[0]
	}
	if !s.listsDiffs {
		all = nil
	}
	return only, all
}

// recheck fails if the diffs that the user approved no longer hold.
func (s *changeSet) recheck(ctx context.Context) error {
	for _, f := range s.files {
		if now, err := s.workspace.load(ctx, f.target); err != nil || now.exists != f.old.exists || now.text != f.old.text || s.workspace.buffers.diverged(f.target.Path) {
			return fmt.Errorf("%s changed while the user was asked, so nothing was written; read it again", f.target.shown)
		}
	}
	return nil
}

// record works out what is needed to undo the set, including the folders that it will create.
func (s *changeSet) record() (changes []Change) {
	for _, f := range s.files {
		for _, dir := range missingFolders(f.target.Path) {
			if f.next.exists && !slices.ContainsFunc(changes, func(c Change) bool { return c.Real == dir }) {
				folder := snapshot.Version{Exists: true, Mode: fs.ModeDir | 0o755, HasMode: true}
				changes = append(changes, Change{Path: s.workspace.places().spell(dir), Real: dir, After: folder})
			}
		}
		before := f.old.version()
		if info, err := os.Lstat(f.target.Path); err == nil {
			before.Mode, before.HasMode = info.Mode(), true
		}
		changes = append(changes, Change{Path: f.target.named, Real: f.target.Path, Before: before, After: f.next.version()})
	}
	s.records = changes
	return changes
}

// missingFolders lists those above a file, outermost first.
func missingFolders(path string) (dirs []string) {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dirs = slices.Insert(dirs, 0, dir)
	}
	return dirs
}

func (c content) version() snapshot.Version {
	if !c.exists {
		return snapshot.Version{}
	}
	return snapshot.Text(c.text)
}

func (s *changeSet) apply(ctx context.Context) (result worker.ToolResult, err error) {
	w := s.workspace
	for _, f := range s.files {
		if err := f.write(ctx, w); err != nil && len(s.files) == 1 {
			return result, err
		} else if err != nil {
			return result, s.takeBack(ctx, f.target, err)
		}
	}
	for _, f := range s.files {
		if f.old.exists {
			w.seen.change(f.target.Path, f.old.text, f.next.text)
		} else if f.mode == 0 {
			w.seen.add(f.target.Path, f.next.text, span{1, pastTheEnd})
		}
	}
	result, err = succeed(s.report)
	result.Diff, result.Diffs = s.diffs()
	return result, err
}

func (f *fileChange) write(ctx context.Context, w *Workspace) error {
	if !f.next.exists {
		err := f.target.Remove()
		if err == nil {
			w.buffers.outdate(f.target, f.old)
		}
		return err
	}
	if f.mode != 0 && !f.old.exists {
		// A moved file goes to the disk whatever the editor would do, since it has just left the disk elsewhere.
		return f.target.Replace([]byte(f.next.text), f.mode)
	}
	return w.store(ctx, f.target, f.old, f.next.text)
}

// takeBack undoes the writes that came before one that failed, even if the turn has been cancelled.
func (s *changeSet) takeBack(ctx context.Context, failed target, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), takeBackTime)
	defer cancel()
	outcome, _ := s.workspace.Undo(ctx, s.records, UndoOptions{}) // only Keep can fail
	if stuck := slices.DeleteFunc(outcome.Conflicts, func(path string) bool { return path == failed.named }); len(stuck) > 0 {
		return fmt.Errorf("%w; and these files, which were already changed, could not be restored: %v", cause, stuck)
	}
	return fmt.Errorf("%w; no file was changed", cause)
}
