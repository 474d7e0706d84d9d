package snapshot

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"yoi/internal/files"
)

const openFlags = files.ReadFlags

type folder struct{ path string }

func openFolder(path string) (folder, error) { return folder{path}, nil }

func (folder) close() {}

func (f folder) stat(name string) (stat, error) {
	info, err := os.Lstat(filepath.Join(f.path, name))
	if err != nil {
		return stat{}, err
	}
	mode, modified := info.Mode(), info.ModTime().UnixNano()
	if mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		mode = fs.ModeIrregular
	}
	return stat{mode: mode, size: info.Size(), changed: modified, modified: modified}, nil
}

// newPackFile returns a file that goes away however the server ends.
func newPackFile(dir string) (*os.File, error) {
	return os.OpenFile(filepath.Join(dir, "snapshot-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
