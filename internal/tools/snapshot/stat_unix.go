//go:build unix

package snapshot

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"yoi/internal/files"
)

const openFlags = files.ReadFlags | unix.O_NOFOLLOW

// A folder is an open one. Looking up names in it spares the kernel from walking its path each time.
type folder struct{ fd int }

func openFolder(path string) (folder, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	return folder{fd}, err
}

func (f folder) close() { _ = unix.Close(f.fd) }

func (f folder) stat(name string) (stat, error) {
	var s unix.Stat_t
	if err := unix.Fstatat(f.fd, name, &s, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return stat{}, err
	}
	mode := fs.FileMode(s.Mode) & fs.ModePerm
	for _, special := range [...]struct {
		bit  uint32
		mode fs.FileMode
	}{{unix.S_ISUID, fs.ModeSetuid}, {unix.S_ISGID, fs.ModeSetgid}, {unix.S_ISVTX, fs.ModeSticky}} {
		if uint32(s.Mode)&special.bit != 0 { //nolint:unconvert // it has 16 bits on macOS
			mode |= special.mode
		}
	}
	switch s.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	// Unlike the time of modification, that of the last change cannot be set back.
	return stat{mode: mode, size: s.Size, changed: s.Ctim.Nano(), modified: s.Mtim.Nano(), inode: s.Ino}, nil
}

// newPackFile returns a file without a name, which so goes away however the server ends.
func newPackFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "snapshot-")
	if err == nil {
		err = os.Remove(file.Name())
	}
	return file, err
}
