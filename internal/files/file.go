package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ReadFlags open a file for reading. Without O_NONBLOCK, opening a FIFO waits for a writer.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK

// A File is a path that may not leave the folder Root, whatever links appear in it later.
type File struct{ Root, Path string }

// At returns the File at a path without links, confined to the nearest folder above it that exists.
func At(resolved string) File {
	root := filepath.Dir(resolved)
	for root != filepath.Dir(root) {
		if _, err := os.Lstat(root); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return File{Root: root, Path: resolved}
}

func (f File) inRoot(do func(root *os.Root, name string) error) error {
	name, err := filepath.Rel(f.Root, f.Path)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(f.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	err = do(root, name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", f.Path, failure.Err)
	}
	return err
}

// Open opens a regular file for reading.
func (f File) Open() (file *os.File, err error) {
	err = f.inRoot(func(root *os.Root, name string) error {
		info, err := root.Stat(name)
		switch {
		case err != nil:
			return err
		case info.IsDir():
			return fmt.Errorf("%s is a folder, not a file", f.Path)
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is not a regular file", f.Path)
		}
		file, err = root.OpenFile(name, ReadFlags, 0)
		return err
	})
	return file, err
}

// Head returns up to limit bytes from the start of a regular file.
func (f File) Head(limit int) ([]byte, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}

// Remove deletes the file.
func (f File) Remove() error { return f.inRoot((*os.Root).Remove) }

// MakeDir creates a folder at the path, unless there is one, and those above it.
func (f File) MakeDir() error {
	return f.inRoot(func(root *os.Root, name string) error { return root.MkdirAll(name, 0o777) })
}

// Link creates a symbolic link at the path, and the folders above it.
func (f File) Link(target string) error {
	return f.inRoot(func(root *os.Root, name string) error {
		if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		return root.Symlink(target, name)
	})
}

// Chmod sets the permissions.
func (f File) Chmod(mode fs.FileMode) error {
	return f.inRoot(func(root *os.Root, name string) error { return root.Chmod(name, mode) })
}

// Write creates or replaces the file in one step, and keeps its permissions and owner.
func (f File) Write(data []byte) error { return f.write(data, 0o666, nil) }

// Replace is Write that sets the permissions, and so works on a read-only file too.
func (f File) Replace(data []byte, mode fs.FileMode) error { return f.write(data, 0o600, &mode) }

// WritePrivate is Write for a file that, if it is new, only its owner may read.
func (f File) WritePrivate(data []byte) error { return f.write(data, 0o600, nil) }

func (f File) write(data []byte, newMode fs.FileMode, exactMode *fs.FileMode) error {
	return f.inRoot(func(root *os.Root, name string) error {
		old, err := root.Stat(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = root.MkdirAll(filepath.Dir(name), 0o777)
		}
		if err != nil {
			return err
		}
		if exactMode == nil && old != nil && old.Mode().Perm()&0o222 == 0 {
			return fmt.Errorf("%s is read-only", f.Path)
		}
		draft := filepath.Join(filepath.Dir(name), ".yoi-"+rand.Text())
		file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, newMode)
		if err != nil {
			return err
		}
		defer func() { _ = root.Remove(draft) }() // after the rename it is gone
		if err := errors.Join(fill(file, data, old, exactMode), file.Close()); err != nil {
			return err
		}
		return root.Rename(draft, name)
	})
}

func fill(file *os.File, data []byte, old fs.FileInfo, mode *fs.FileMode) error {
	if old != nil {
		keepOwner(file, old)
		mode = cmp.Or(mode, new(old.Mode()))
	}
	if mode != nil {
		if err := file.Chmod(*mode); err != nil {
			return err
		}
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}
