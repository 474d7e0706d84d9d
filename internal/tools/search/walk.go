// Package search finds files by name and lines by regular expression, skipping what git ignores.
package search

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/tools/ignore"
)

// A Tree is a folder to search. Links in it are never followed.
type Tree struct {
	Dir string
	// Skip is asked about the absolute path of each file and folder.
	Skip func(path string) bool
	// Ignored, if set, collects what a search passes over because git ignores it.
	Ignored *Ignored
}

// walk yields each folder, by its slashed path from Dir, with its entries. The order is always the same.
func (t Tree) walk(ctx context.Context, maxDepth int) iter.Seq2[string, []fs.DirEntry] {
	return func(yield func(string, []fs.DirEntry) bool) {
		var visit func(folder string, rules ignore.Rules, depth int) bool
		visit = func(folder string, rules ignore.Rules, depth int) bool {
			entries, rules := t.list(folder, rules)
			if ctx.Err() != nil || !yield(folder, entries) {
				return false
			}
			for _, entry := range entries {
				if entry.IsDir() && depth < maxDepth && !visit(path.Join(folder, entry.Name()), rules, depth+1) {
					return false
				}
			}
			return true
		}
		visit(".", ignore.Above(t.Dir), 0)
	}
}

// list returns the wanted entries of a folder, and the rules that hold in it.
func (t Tree) list(folder string, rules ignore.Rules) ([]fs.DirEntry, ignore.Rules) {
	dir := filepath.Join(t.Dir, folder)
	entries, _ := os.ReadDir(dir) // one unreadable folder does not spoil a search
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	rules = rules.In(dir, has)
	prefix := strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		path := prefix + entry.Name()
		if entry.Name() == ".git" {
			return true
		}
		if rules.Ignore(path, entry.IsDir()) {
			t.Ignored.add(folder, entry)
			return true
		}
		return t.Skip(path)
	}), rules
}

// Glob returns up to limit slashed paths from Dir that match. A folder's ends in a slash.
func (t Tree) Glob(ctx context.Context, pattern string, limit int) ([]string, error) {
	if err := checkGlob(pattern); err != nil {
		return nil, err
	}
	var found []string
	for folder, entries := range t.walk(ctx, depthOf(pattern)) {
		for _, entry := range entries {
			if name, ok := matchPath(pattern, folder, entry); ok {
				found = append(found, name)
			}
			if len(found) == limit {
				return found, nil
			}
		}
	}
	return found, ctx.Err()
}

// depthOf returns how many folders down a pattern can match.
func depthOf(pattern string) int {
	if strings.Contains(pattern, "**") {
		return math.MaxInt
	}
	return strings.Count(strings.TrimSuffix(pattern, "/"), "/")
}

// matchPath returns the path of a folder's entry as Glob lists it, and whether it matches.
func matchPath(pattern, folder string, entry fs.DirEntry) (string, bool) {
	pattern, onlyFolders := strings.CutSuffix(pattern, "/")
	name := path.Join(folder, entry.Name())
	matches := doublestar.MatchUnvalidated(pattern, name)
	if entry.IsDir() {
		return name + "/", matches
	}
	return name, matches && !onlyFolders
}

func checkGlob(pattern string) error {
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("%q is not a valid glob", pattern)
	}
	return nil
}
