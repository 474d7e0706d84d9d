//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

func executable() (string, error) { return os.Executable() }

// Here orphans go to init, so the process group is all that we can reach.
func adoptOrphans()   {}
func children() []int { return nil }

func survivors(group int, _ <-chan struct{}) []string {
	if syscall.Kill(-group, 0) != nil {
		return nil
	}
	return []string{"a child process"}
}
