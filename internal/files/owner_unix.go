//go:build unix

package files

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner does what it may: only root can give a file away.
func keepOwner(file *os.File, old fs.FileInfo) {
	stat := old.Sys().(*syscall.Stat_t)
	_ = file.Chown(-1, int(stat.Gid))
	_ = file.Chown(int(stat.Uid), -1)
}
