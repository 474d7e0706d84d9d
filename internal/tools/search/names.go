package search

import (
	"cmp"
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// maxNames bounds an index, for a folder such as a user's home.
	maxNames = 500_000
	// indexLife bounds how long an index takes memory, and how long it can miss a change to the rules above its folder.
	indexLife = time.Minute
	// clockTick covers how far a file's time may lag behind ours.
	clockTick = 20 * time.Millisecond
)

// Names finds paths as a user types. It keeps the paths of the folders that were searched lately. The zero value is
// ready, and it is safe for concurrent use.
type Names struct {
	// mu is held for a whole search, so that the keystrokes behind the first wait for its index and make none.
	mu      sync.Mutex
	indexes map[string]*index
}

type index struct {
	names      []name
	incomplete bool
	// watched are the folders and ignore files that it was made from, at the time made.
	watched []watched
	made    time.Time
}

type watched struct {
	path string
	// ahead is its time if that lay in the future, as it may after unpacking an archive.
	ahead time.Time
}

func (x *index) watch(path string) {
	w := watched{path: path}
	if info, err := os.Stat(path); err == nil && info.ModTime().After(time.Now()) {
		w.ahead = info.ModTime()
	}
	x.watched = append(x.watched, w)
}

// Find returns the best matches of a query under a folder, and whether the folder has more paths than were searched.
func (n *Names) Find(ctx context.Context, dir, query string, limit int) (paths []string, incomplete bool, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	words := wordsOf(query)
	if x := n.indexes[dir]; x != nil {
		outdated := make(chan bool, 1)
		go func() { outdated <- x.outdated() }()
		if paths = x.best(words, limit); !<-outdated {
			return paths, x.incomplete, nil
		}
	}
	x := newIndex(ctx, dir)
	if ctx.Err() != nil {
		return nil, false, ctx.Err()
	}
	n.keep(dir, x)
	return x.best(words, limit), x.incomplete, nil
}

func (x *index) best(words []string, limit int) (paths []string) {
	type match struct {
		path string
		cost int
	}
	order := func(a, b match) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), cmp.Compare(len(a.path), len(b.path)), strings.Compare(a.path, b.path))
	}
	var best []match
	for i := range x.names {
		cost, ok := x.names[i].cost(words)
		if m := (match{x.names[i].path, cost}); ok && (len(best) < limit || cost <= best[limit-1].cost && order(m, best[limit-1]) < 0) {
			at, _ := slices.BinarySearchFunc(best, m, order)
			best = slices.Insert(best[:min(len(best), limit-1)], at, m)
		}
	}
	for _, m := range best {
		paths = append(paths, m.path)
	}
	return paths
}

func (n *Names) keep(dir string, x *index) {
	if n.indexes == nil {
		n.indexes = map[string]*index{}
	}
	n.indexes[dir] = x
	made := x.made // the timer must not keep an index that has been replaced
	time.AfterFunc(indexLife, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if x := n.indexes[dir]; x != nil && x.made.Equal(made) {
			delete(n.indexes, dir)
		}
	})
}

func newIndex(ctx context.Context, dir string) *index {
	x := &index{made: time.Now()}
	for folder, entries := range (Tree{Dir: dir, Skip: func(string) bool { return false }}).walk(ctx, math.MaxInt) {
		x.watch(filepath.Join(dir, folder))
		for _, entry := range entries {
			if x.incomplete = len(x.names) == maxNames; x.incomplete {
				return x
			}
			x.names = append(x.names, newName(folder, entry))
			if entry.Name() == ".gitignore" {
				x.watch(filepath.Join(dir, folder, entry.Name()))
			}
		}
	}
	return x
}

// outdated needs to look only at folders, because a file that comes or goes changes its folder's time. An incomplete
// index is never outdated: somewhere in so large a tree something always changes.
func (x *index) outdated() bool {
	return !x.incomplete && slices.ContainsFunc(x.watched, func(w watched) bool {
		info, err := os.Stat(w.path)
		return err != nil || info.ModTime().After(x.made.Add(-clockTick)) && !info.ModTime().Equal(w.ahead)
	})
}
