package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"yoi/internal/tools/ignore"
)

// A stat changes whenever its file does, unless that happens twice within one tick of the clock.
type stat struct {
	mode                    fs.FileMode
	size, changed, modified int64
	inode                   uint64
}

// A node is one entry of a snapshot.
type node struct {
	name string
	stat stat
	// fresh says that it was read within the tick of its last change, so the next scan must read it again.
	fresh bool
	// ignored entries are not looked at again until their folder changes.
	ignored bool
	// gap says why its content or its entries are unknown.
	gap     error
	content blob

	children []*node // sorted by name
	rules    rules
}

// rules say which entries of a folder are ignored, unless git tracks them.
type rules struct {
	lines ignore.Rules
	// all is set in an ignored folder that is scanned for the tracked files in it.
	all bool
}

func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	if at, found := slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name, name) }); found {
		return n.children[at]
	}
	return nil
}

// A scan is one walk over a Tree.
type scan struct {
	ctx   context.Context //nolint:containedctx // it lives for one call
	tree  *Tree
	began int64
	// helpers has a slot for each further goroutine that may work.
	helpers        chan struct{}
	entries, bytes atomic.Int64
}

func (s *scan) root(last *node, above ignore.Rules) *node {
	dir, err := openFolder(s.tree.dir)
	if err != nil {
		return &node{gap: err, stat: stat{mode: fs.ModeDir}}
	}
	defer dir.close()
	now, err := dir.stat(".")
	if err != nil {
		return &node{gap: err, stat: stat{mode: fs.ModeDir}}
	}
	return s.folder(s.tree.dir, now, last, rules{lines: above})
}

func (s *scan) newNode(path string, now stat) *node {
	margin := int64(0)
	if now.changed%int64(10*time.Millisecond) == 0 { // a file system with coarse times, such as FAT
		margin = int64(2 * time.Second)
	}
	return &node{name: filepath.Base(path), stat: now, fresh: now.changed+margin >= s.began}
}

func (n *node) unchanged(now stat) bool { return n != nil && n.stat == now && !n.fresh && !n.ignored }

// folder returns last itself if nothing in the folder has changed.
func (s *scan) folder(path string, now stat, last *node, above rules) *node {
	n := s.newNode(path, now)
	sameNames := last.unchanged(now) && last.gap == nil
	var names []string
	if sameNames {
		names = make([]string, len(last.children))
		for i, child := range last.children {
			names[i] = child.name
		}
	} else if names, n.gap = listNames(path); n.gap != nil {
		return n
	}
	dir, err := openFolder(path)
	if n.gap = err; err != nil {
		return n
	}
	defer dir.close()
	n.rules = rules{above.lines.In(path, func(name string) bool { _, found := slices.BinarySearch(names, name); return found }), above.all}
	sameRules := last != nil && slices.Equal(n.rules.lines, last.rules.lines) && n.rules.all == last.rules.all

	n.children = make([]*node, len(names))
	var subfolders sync.WaitGroup
	for i, name := range names {
		if s.ctx.Err() != nil || s.entries.Load() > s.tree.limits.Entries {
			break
		}
		var old *node
		if sameNames {
			old = last.children[i]
		} else {
			old = last.child(name)
		}
		if sameNames && sameRules && old.ignored && !s.tree.tracked.Has(filepath.Join(path, name)) {
			n.children[i] = old
			continue
		}
		s.entry(dir, path, name, old, n.rules, sameRules, &n.children[i], &subfolders)
	}
	subfolders.Wait()
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child == nil })
	if sameNames && sameRules && slices.Equal(n.children, last.children) {
		return last
	}
	return n
}

func listNames(path string) ([]string, error) {
	dir, err := os.OpenFile(path, openFlags, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// entry sets result, unless the entry has vanished. For a folder, it may do so later, in the group.
func (s *scan) entry(dir folder, parent, name string, old *node, rules rules, sameRules bool, result **node, group *sync.WaitGroup) {
	now, err := dir.stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return
	case err != nil:
		*result = &node{name: name, gap: err}
		return
	}
	// Matching the rules is slow, so a file that passed them is not matched again.
	if passed := sameRules && old != nil && !old.ignored && !now.mode.IsDir() && old.stat.mode.Type() == now.mode.Type(); !passed {
		path := filepath.Join(parent, name)
		rules.all = rules.all || rules.lines.Ignore(path, now.mode.IsDir())
		if rules.all && !s.tree.tracked.Has(path) || s.skips(path, now) {
			*result = &node{name: name, stat: now, ignored: true}
			return
		}
	}
	if s.entries.Add(1); old.unchanged(now) && old.content.pack != nil {
		s.bytes.Add(old.content.size)
		*result = old
		return
	}
	path := filepath.Join(parent, name)
	if !now.mode.IsDir() {
		*result = s.file(path, now, old)
		return
	}
	select {
	case s.helpers <- struct{}{}:
		group.Go(func() {
			*result = s.folder(path, now, old, rules)
			<-s.helpers
		})
	default:
		*result = s.folder(path, now, old, rules)
	}
}

func (s *scan) skips(path string, now stat) bool {
	return strings.EqualFold(filepath.Base(path), ".git") || now.mode.Type() == fs.ModeIrregular || slices.Contains(s.tree.skipped, path)
}

var errTooLarge = fmt.Errorf("it is over the limit of %d MiB", MaxFileBytes>>20)

func (s *scan) file(path string, now stat, old *node) *node {
	n, pack := s.newNode(path, now), s.tree.pack
	if now.size > MaxFileBytes {
		n.gap = errTooLarge
		return n
	}
	if old != nil {
		n.content = old.content
	}
	full := pack.hasRoom(now.size)
	if full != nil && n.content.size != now.size {
		n.content, n.gap = blob{}, full
		return n
	}
	data, err := readEntry(path, now.mode, now.size)
	if err == nil && !n.content.holds(data) {
		if err = full; err == nil {
			n.content, err = pack.add(data)
		}
	}
	if n.gap = err; err != nil {
		n.content = blob{}
	}
	s.bytes.Add(n.content.size)
	return n
}
