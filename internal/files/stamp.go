package files

import (
	"fmt"
	"os"
)

// Stamp returns a text that changes when any of the files comes, goes, or gets another size or time.
func Stamp(paths ...string) (stamp string) {
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(i, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}
