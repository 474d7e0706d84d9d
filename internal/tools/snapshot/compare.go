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

// A Turn compares the snapshots of the commands of one turn. It tells a file that they made, or that was covered
// before, from one that was moved in from elsewhere. The zero value is a turn that has run none.
type Turn struct {
	began   int64
	covered map[uint64]bool // by inode
	// made has the ignored paths that its commands created. Deleting one of those loses nothing.
	made map[string]bool
}

// Changes returns what differs between two snapshots, each folder before its entries, and the gaps last. It sets
// Real, and not Path.
func (t *Turn) Changes(before, after *Snapshot) (changes []Change) {
	if t.covered == nil {
		t.began, t.covered, t.made = before.began, map[uint64]bool{}, map[string]bool{}
	}
	pairs, arrived := differing(nil, pair{before.dir, before.root, after.root}), map[stat]string{}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return p.after == nil && p.before.ignored && t.made[p.path] })
	mayHaveMoved := slices.ContainsFunc(pairs, pair.removesUncovered)
	for _, p := range pairs {
		if p.before == nil && p.after.ignored {
			t.made[p.path] = !mayHaveMoved
		}
		if p.before != nil && !p.before.ignored && p.before.gap == nil {
			t.covered[p.before.stat.inode] = true
		}
		if p.after != nil {
			arrived[p.after.stat.identity()] = p.path
		}
	}
	var gaps []Change
	for _, p := range pairs {
		change := p.change(arrived)
		if change.Gap == "" && change.Before.Same(change.After) {
			continue
		}
		if change.After.IsFile() && !t.covered[p.after.stat.inode] && bornBefore(p.path, t.began) {
			change = Change{Gap: "it was moved or linked here from a place that is not covered, so this may be its only copy"}
		}
		if change.Real, change.ByCommand = p.path, true; change.Gap == "" {
			changes = append(changes, change)
		} else {
			gaps = append(gaps, change)
		}
	}
	if len(gaps) > maxGaps {
		rest := Change{ByCommand: true, Gap: fmt.Sprintf("%d more files that a command changed are not covered", len(gaps)-maxGaps)}
		rest.Before.Exists = slices.ContainsFunc(gaps[maxGaps:], Change.Lost)
		gaps = append(gaps[:maxGaps], rest)
	}
	return append(changes, gaps...)
}

// identity is what a move keeps. An inode alone would not do, because that of a deleted file is soon used again.
func (s stat) identity() stat { return stat{mode: s.mode.Type(), inode: s.inode, modified: s.modified} }

// compare says whether a pair may differ itself, and whether its entries can be compared.
func (p pair) compare() (differs, descend bool) {
	switch before, after := p.before, p.after; {
	case before == after:
		return false, false
	case before != nil && before.ignored:
		// What it held is unknown, so even if it is no longer ignored, it is not new.
		return after == nil && before.stat.mode.Type() != fs.ModeIrregular, false
	case after != nil && after.ignored:
		return before == nil || before.stat != after.stat || before.stat.mode.IsDir(), false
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

// rebuilt reports a name under which tools keep what they can make again.
func rebuilt(name string) bool {
	return slices.Contains([]string{".pyc", ".o", ".class"}, filepath.Ext(name)) || slices.Contains([]string{
		"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".venv", "node_modules", "target", "dist", "build", ".DS_Store",
	}, name)
}

func (p pair) removesUncovered() bool {
	return p.after == nil && (p.before.ignored || p.before.gap != nil)
}

func (p pair) change(arrived map[stat]string) Change {
	switch {
	case p.removesUncovered():
		why := "ignored files are not covered"
		if !p.before.ignored {
			why = p.before.gap.Error()
		}
		if to := arrived[p.before.stat.identity()]; to != "" {
			return Change{Gap: "it was moved to " + to + ", and " + why}
		}
		return Change{Gap: "it was deleted, and " + why, Before: Version{Exists: !rebuilt(p.before.name)}}
	case p.after != nil && p.after.ignored && p.before == nil:
		return Change{}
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
