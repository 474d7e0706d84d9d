package search

import (
	"context"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/files"
)

// Grep returns the first lines that the query finds, in the order of the walk.
func (t Tree) Grep(ctx context.Context, query Query) ([]Match, error) {
	glob, limit := query.Glob, query.Limit
	if err := checkGlob(glob); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()

	var (
		queue   = make(chan *batch, 64)
		found   atomic.Int64
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), 8) {
		workers.Go(func() {
			scanner := newScanner(query)
			for b := range queue {
				b.search(ctx, root, scanner, limit)
				found.Add(int64(len(b.matches)))
			}
		})
	}
	// Every batch that is queued gets searched, so the result does not depend on timing.
	var batches []*batch
	for folder, entries := range t.walk(ctx, math.MaxInt) {
		if found.Load() >= int64(limit) {
			break
		}
		if b := newBatch(folder, entries, glob); b.names != nil {
			batches = append(batches, b)
			queue <- b
		}
	}
	close(queue)
	workers.Wait()

	var matches []Match
	for _, b := range batches {
		matches = append(matches, b.matches...)
	}
	return matches[:min(len(matches), limit)], ctx.Err()
}

// A batch is the files of one folder, which is opened once for them all.
type batch struct {
	folder  string
	names   []string
	matches []Match
}

func newBatch(folder string, entries []fs.DirEntry, glob string) *batch {
	b := &batch{folder: folder}
	for _, entry := range entries {
		if chooses(glob, folder, entry) {
			b.names = append(b.names, entry.Name())
		}
	}
	return b
}

// chooses reports whether an entry of a folder is a file that a Query's glob lets through.
func chooses(glob, folder string, entry fs.DirEntry) bool {
	glob, reversed := strings.CutPrefix(glob, "!")
	subject := entry.Name()
	if strings.Contains(glob, "/") {
		subject = path.Join(folder, subject)
	}
	return entry.Type().IsRegular() && (glob == "" || doublestar.MatchUnvalidated(path.Clean(glob), subject) != reversed)
}

// search passes over files that have vanished or cannot be read.
func (b *batch) search(ctx context.Context, root *os.Root, scanner *scanner, limit int) {
	dir, err := root.OpenRoot(b.folder)
	if err != nil {
		return
	}
	defer dir.Close()
	for _, name := range b.names {
		if len(b.matches) == limit || ctx.Err() != nil {
			return
		}
		file, err := dir.OpenFile(name, files.ReadFlags, 0)
		if err != nil {
			continue
		}
		matches, _ := scanner.scan(ctx, file, limit-len(b.matches))
		file.Close()
		for _, match := range matches {
			match.Path = path.Join(b.folder, name)
			b.matches = append(b.matches, match)
		}
	}
}
