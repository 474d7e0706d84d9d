// Package sandbox confines a command: where it writes, what it reads, and which network it sees.
package sandbox

import (
	"slices"

	"yoi/internal/files"
)

// A Policy is what a command may do with files. Its paths are absolute and have no links.
type Policy struct {
	// Writable may be changed; all else can only be read.
	Writable []string
	// Hidden can be neither read nor changed, and Frozen cannot be changed, even within Writable.
	Hidden, Frozen []string

	// InNamespace says that the command is started by a Namespace. It may then use the network that it finds
	// there. The members below take mounts, so they have no effect otherwise.
	InNamespace bool
	// Pinned cannot be renamed or removed. ReadOnly cannot be changed either, but unlike with Frozen, entries
	// can still be added beside it. Both must exist.
	Pinned, ReadOnly []string
}

// Splits reports whether dir holds something hidden or frozen. Rights are granted to whole trees, so a
// command may then change the other entries of dir, but add or remove none.
func (p Policy) Splits(dir string) bool { return holdsAny(dir, slices.Concat(p.Hidden, p.Frozen)) }

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return files.Within(dir, path) })
}
