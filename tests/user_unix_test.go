//go:build unix

package tests

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// asOrdinaryUser hands the world to a user without privileges, if the test runs as root. Root may do much that others may not.
func (w *world) asOrdinaryUser() *world {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return w
	}
	w.attributes = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	must(w.t, os.Chmod(filepath.Dir(w.root), 0o755))
	must(w.t, os.Chmod(filepath.Dir(binary), 0o755))
	must(w.t, filepath.WalkDir(w.root, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) }))
	return w
}
