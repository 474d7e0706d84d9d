//go:build unix && !linux

package proc

import "os"

func executable() (string, error) { return os.Executable() }

// Here orphans go to init, so the process group is all that we can reach.
func adoptOrphans()   {}
func children() []int { return nil }
