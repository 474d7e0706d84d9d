package snapshot

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
)

// maxGaps bounds the paths that are listed as not covered, for one command.
const maxGaps = 100

// A pair is a path that differs between two snapshots. A node is nil where the path does not exist.
type pair struct {
	path          string
	before, after *node
}

// Changes returns what differs in a later snapshot, each folder before its entries. It sets Real, and not Path.
func (s *Snapshot) Changes(later *Snapshot) (changes []Change) {
	pairs := differing(nil, pair{s.dir, s.root, later.root})
	// A file that was moved here from where we could not see it is the only copy, and must not be deleted.
	covered, lost := map[uint64]bool{}, false
	for _, p := range pairs {
		if p.before != nil && !p.before.ignored {
			covered[p.before.stat.inode] = p.before.gap == nil
			lost = lost || p.before.gap != nil && p.after == nil
		}
	}
	gaps := 0
	for _, p := range pairs {
		change := p.change()
		if change.Gap == "" && change.Before.Same(change.After) {
			continue
		}
		if change.After.IsFile() && !covered[p.after.stat.inode] && bornBefore(p.path, s.began) {
			change = Change{Gap: "it was moved or linked here from a place that is not covered"}
		} else if change.After.IsFile() && p.before == nil && lost {
			change = Change{Gap: "it may be all that is left of a deleted file that is not covered"}
		}
		if change.Gap != "" {
			gaps++
		}
		if change.Real, change.ByCommand = p.path, true; change.Gap == "" || gaps <= maxGaps {
			changes = append(changes, change)
		}
	}
	if gaps > maxGaps {
		changes = append(changes, Change{ByCommand: true, Gap: fmt.Sprintf("%d more files that a command changed are not covered", gaps-maxGaps)})
	}
	return changes
}

// compare says whether a pair may differ itself, and whether its entries can be compared.
func (p pair) compare() (differs, descend bool) {
	switch before, after := p.before, p.after; {
	case before == after:
		return false, false
	case before != nil && before.ignored:
		// What it held is unknown, so even if it is no longer ignored, it is not new.
		return after == nil && before.stat.mode.Type() != fs.ModeIrregular, false
	case after != nil && after.ignored:
		return before != nil && (before.stat != after.stat || before.stat.mode.IsDir()), false
	case before == nil || after == nil || before.stat != after.stat:
		return true, true
	case before.gap != nil || after.gap != nil:
		return false, false
	default:
		return before.content != after.content, true
	}
}

func differing(pairs []pair, p pair) []pair {
	before, after := p.before, p.after
	differs, descend := p.compare()
	if differs {
		pairs = append(pairs, p)
	}
	if !descend {
		return pairs
	}
	var names []string
	for _, n := range []*node{before, after} {
		if n != nil && n.gap != nil && (n.stat.mode.IsDir() || n.stat == stat{}) {
			return pairs // its entries are unknown, which never means that they were deleted or are new
		}
		for _, child := range cmp.Or(n, &node{}).children {
			names = append(names, child.name)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if a, b := before.child(name), after.child(name); a != b {
			pairs = differing(pairs, pair{filepath.Join(p.path, name), a, b})
		}
	}
	return pairs
}

func (p pair) change() Change {
	switch {
	case p.before != nil && p.before.ignored:
		return Change{Gap: "it was deleted or moved, and ignored files are not covered"}
	case p.after != nil && p.after.ignored:
		return Change{Gap: "git now ignores it, so any change to it is not covered"}
	}
	before, beforeErr := p.before.version()
	after, afterErr := p.after.version()
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return Change{Gap: err.Error()}
	}
	return Change{Before: before, After: after}
}

func (n *node) version() (Version, error) {
	switch {
	case n == nil:
		return Version{}, nil
	case n.gap != nil:
		return Version{}, n.gap
	case n.stat.mode.IsDir():
		return Version{Exists: true, Mode: n.stat.mode, HasMode: true}, nil
	}
	return versionOf(n.stat.mode, n.content.read)
}
