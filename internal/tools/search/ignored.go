package search

import (
	"context"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
)

// These bound the look into what git ignores, which can be far larger than the project.
const (
	maxIgnoredEntries = 10_000
	maxIgnoredFiles   = 2000
	maxIgnoredBytes   = 32 << 20
	maxSamplePaths    = 5
)

// Ignored is a queue of ignored files and folders. The zero value is empty.
type Ignored struct {
	entries    []ignoredEntry
	overflowed bool
}

type ignoredEntry struct {
	folder string
	entry  fs.DirEntry
}

func (i *Ignored) add(folder string, entry fs.DirEntry) {
	switch {
	case i == nil:
	case len(i.entries) < maxIgnoredEntries:
		i.entries = append(i.entries, ignoredEntry{folder, entry})
	default:
		i.overflowed = true
	}
}

// A Sample is a few of the ignored paths that a search would have found.
type Sample struct {
	Paths []string
	// Partial says that not all was looked at.
	Partial bool
}

// GlobIgnored repeats a Glob in what it passed over.
func (t Tree) GlobIgnored(ctx context.Context, pattern string) Sample {
	return t.sample(ctx, depthOf(pattern), func(folder string, entry fs.DirEntry) (string, bool) {
		return matchPath(pattern, folder, entry)
	})
}

// GrepIgnored repeats a Grep in what it passed over.
func (t Tree) GrepIgnored(ctx context.Context, query Query) Sample {
	query.FirstOnly = true
	scanner, filesLeft, partial := newScanner(query), maxIgnoredFiles, false
	reader := &io.LimitedReader{N: maxIgnoredBytes}
	sample := t.sample(ctx, math.MaxInt, func(folder string, entry fs.DirEntry) (string, bool) {
		if !chooses(query.Glob, folder, entry) {
			return "", false
		}
		if filesLeft--; filesLeft < 0 || reader.N == 0 {
			partial = true
			return "", false
		}
		name := path.Join(folder, entry.Name())
		file, err := files.File{Root: t.Dir, Path: filepath.Join(t.Dir, name)}.Open()
		if err != nil {
			return "", false
		}
		defer file.Close()
		reader.R = file
		matches, _ := scanner.scan(ctx, reader, 1)
		return name, matches != nil
	})
	sample.Partial = sample.Partial || partial || reader.N == 0
	return sample
}

// sample goes breadth first, so that the depths of node_modules do not use up the bounds before dist is reached.
func (t Tree) sample(ctx context.Context, maxDepth int, match func(folder string, entry fs.DirEntry) (string, bool)) Sample {
	var found []string
	queue := t.Ignored
	for i := 0; i < len(queue.entries) && len(found) < maxSamplePaths && ctx.Err() == nil; i++ {
		folder, entry := queue.entries[i].folder, queue.entries[i].entry
		name := path.Join(folder, entry.Name())
		if entry.Name() == ".git" || t.Skip(filepath.Join(t.Dir, name)) {
			continue
		}
		if shown, ok := match(folder, entry); ok {
			found = append(found, shown)
		}
		if entry.IsDir() && strings.Count(name, "/") < maxDepth && !queue.overflowed {
			for _, child := range firstEntries(filepath.Join(t.Dir, name), maxIgnoredEntries+1-len(queue.entries)) {
				queue.add(name, child)
			}
		}
	}
	return Sample{Paths: found, Partial: queue.overflowed}
}

// firstEntries reads no more than n entries of a folder, however many it has, and sorts them.
func firstEntries(dir string, n int) []fs.DirEntry {
	folder, err := os.OpenFile(dir, files.ReadFlags, 0)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(n)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}
