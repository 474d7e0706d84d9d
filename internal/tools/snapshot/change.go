// Package snapshot finds out what a command changed in a folder, and keeps what is needed to take it back.
// It needs no git, and never looks into a .git.
package snapshot

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// A Version is what was at a path at one time.
type Version struct {
	Exists bool
	// Mode has the type and the permissions. If HasMode is false, it is a regular file with unknown permissions.
	Mode    fs.FileMode
	HasMode bool
	// Sum is the SHA-256 of the content. A link's content is its target, and a folder has none.
	Sum  [32]byte
	Size int
	// Read returns the content. It is nil if that was not kept.
	Read func() (string, error)
}

// Text returns the version of a regular file with that content.
func Text(content string) Version {
	return Version{Exists: true, Sum: sha256.Sum256([]byte(content)), Size: len(content), Read: func() (string, error) { return content, nil }}
}

// IsFile reports whether it is a regular file.
func (v Version) IsFile() bool { return v.Exists && v.Mode.IsRegular() }

// Same reports whether nothing that is known of two versions differs.
func (v Version) Same(other Version) bool {
	return v.SameContent(other) && (!v.HasMode || !other.HasMode || v.Mode == other.Mode)
}

// SameContent is Same, whatever the permissions are.
func (v Version) SameContent(other Version) bool {
	return v.Exists == other.Exists && (!v.Exists || v.Mode.Type() == other.Mode.Type() && v.Sum == other.Sum)
}

// Content is Read, with an error if the content was not kept.
func (v Version) Content() (string, error) {
	switch {
	case !v.Exists || v.Mode.IsDir():
		return "", nil
	case v.Read == nil:
		return "", errors.New("its content was not kept")
	}
	return v.Read()
}

// A Change is what one tool call did to one path.
type Change struct {
	// Key names it in the store.
	Key int64
	// Path is absolute, and spelt as the session's folder is. Real is the same without links in its folders;
	// it is empty in a change that the first release stored.
	Path, Real    string
	Before, After Version
	// ByCommand is false for a change by a file tool.
	ByCommand bool
	// Gap, if set, says why the change cannot be taken back. It then has no contents, and no path if that is unknown.
	Gap string
}

// Lost reports a gap in which something was deleted that cannot be brought back.
func (c Change) Lost() bool { return c.Gap != "" && c.Before.Exists }

// Look returns what is at a path now. Its content is read again when it is asked for, so it takes no memory.
func Look(path string) (Version, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Version{}, nil
	} else if err != nil {
		return Version{}, err
	}
	mode := info.Mode()
	if info.Size() > MaxFileBytes || !mode.IsRegular() && mode.Type() != fs.ModeSymlink {
		return Version{Exists: true, Mode: mode, HasMode: true}, nil
	}
	return versionOf(mode, func() ([]byte, error) { return readEntry(path, mode, info.Size()) })
}

var errChanging = errors.New("it changed while it was read")

// versionOf reads a content once for its sum, and again whenever it is asked for.
func versionOf(mode fs.FileMode, read func() ([]byte, error)) (Version, error) {
	data, err := read()
	sum := sha256.Sum256(data)
	return Version{Exists: true, Mode: mode, HasMode: true, Sum: sum, Size: len(data), Read: func() (string, error) {
		data, err := read()
		if err == nil && sha256.Sum256(data) != sum {
			err = errChanging
		}
		return string(data), err
	}}, err
}

// readEntry returns a link's target, or the content of a file that should have the size.
func readEntry(path string, mode fs.FileMode, size int64) ([]byte, error) {
	if mode.Type() == fs.ModeSymlink {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	file, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size+1)
	n, err := io.ReadFull(file, data)
	if int64(n) == size && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		return data[:n], nil
	}
	return nil, errChanging
}
