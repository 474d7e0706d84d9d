package snapshot

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"yoi/internal/files"
	"yoi/internal/tools/ignore"
)

// MaxFileBytes is the size of the largest file that is kept.
const MaxFileBytes = 8 << 20

// Limits bound one Tree.
type Limits struct {
	// Entries counts the files and folders that are not ignored, and Bytes their contents.
	Entries, Bytes int64
}

// DefaultLimits leave room for a few copies of Go's own source.
var DefaultLimits = Limits{Entries: 100_000, Bytes: 512 << 20}

// retryAfter keeps a folder with too many files from being counted again at every command.
const retryAfter = time.Minute

// A Tree follows one folder. Its first snapshot copies every file; later ones read only what has a new timestamp.
// It is safe for concurrent use.
type Tree struct {
	dir, scratch string
	skipped      []string
	limits       Limits

	mu        sync.Mutex
	last      *Snapshot
	pack      *pack
	tracked   ignore.Tracked
	crowdedAt time.Time
	users     int // guarded by the lock of trees
}

// trees lets the sessions of one folder share its copy.
var trees struct {
	sync.Mutex
	open []*Tree
}

// Open returns the Tree of a folder, less the skipped paths, and keeps its copy in the folder scratch. None of the paths has a link.
func Open(dir, scratch string, skipped []string, limits Limits) *Tree {
	trees.Lock()
	defer trees.Unlock()
	at := slices.IndexFunc(trees.open, func(t *Tree) bool {
		return t.dir == dir && t.limits == limits && slices.Equal(t.skipped, skipped)
	})
	if at < 0 {
		at, trees.open = len(trees.open), append(trees.open, &Tree{dir: dir, scratch: scratch, skipped: skipped, limits: limits})
	}
	trees.open[at].users++
	return trees.open[at]
}

// Close frees the copy, unless another session uses it.
func (t *Tree) Close() {
	trees.Lock()
	defer trees.Unlock()
	if t.users--; t.users == 0 {
		trees.open = slices.DeleteFunc(trees.open, func(other *Tree) bool { return other == t })
		if t.pack != nil {
			t.pack.file.Close()
		}
	}
}

// A Snapshot is a folder at one time. It is immutable, and shares with the one before it all that did not change.
type Snapshot struct {
	dir  string
	root *node
	// began is the clock at the start of the scan.
	began int64
	// bytes counts the contents that it holds.
	bytes int64
}

// Take returns a snapshot. Its error says why the folder cannot be covered.
func (t *Tree) Take(ctx context.Context) (*Snapshot, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	crowded := fmt.Errorf("the workspace has more than %d files that git does not ignore", t.limits.Entries)
	if files.HoldsHome(t.dir) {
		return nil, errors.New("the workspace is a home folder, or holds one")
	} else if time.Since(t.crowdedAt) < retryAfter {
		return nil, crowded
	}
	if err := t.preparePack(); err != nil {
		return nil, fmt.Errorf("the workspace could not be copied: %w", err)
	}
	// Many goroutines only wait for their subfolders, so there are more of them than processors.
	s := &scan{ctx: ctx, tree: t, began: clock(), helpers: make(chan struct{}, 4*min(runtime.GOMAXPROCS(0), 8))}
	t.tracked.Update(t.dir)
	var last *node
	if t.last != nil {
		last = t.last.root
	}
	root := s.root(last, ignore.Above(t.dir))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case s.entries.Load() > t.limits.Entries:
		if t.last == nil {
			t.pack.file.Close()
		}
		t.last, t.pack, t.crowdedAt = nil, nil, time.Now()
		return nil, crowded
	}
	t.last = &Snapshot{dir: t.dir, root: root, began: s.began, bytes: s.bytes.Load()}
	return t.last, nil
}

// preparePack starts a new copy once the old one is half full, and mostly of versions that have been replaced.
func (t *Tree) preparePack() (err error) {
	if t.pack != nil && t.last != nil {
		if size := t.pack.size.Load(); size < t.limits.Bytes/2 || size-t.last.bytes < t.limits.Bytes/4 {
			return nil
		}
	}
	t.last = nil
	t.pack, err = newPack(t.scratch, t.limits.Bytes)
	return err
}
