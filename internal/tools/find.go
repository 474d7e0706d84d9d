package tools

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/text"
	"yoi/internal/tools/output"
	"yoi/internal/tools/search"
	"yoi/worker"
)

const (
	maxPaths   = 500
	maxMatches = 200
)

type globInput struct {
	Pattern string `json:"pattern"`
}

type grepInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
	Glob    string `json:"glob"`
}

func (w *Workspace) glob(ctx context.Context, _ worker.ToolCall, in globInput) (Action, error) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(in.Pattern))
	t, err := w.places().resolve(base)
	run := func() (worker.ToolResult, error) { return w.listPaths(ctx, t, pattern) }
	return Action{Access: readAccess{t, t.Path}, Run: run}, err
}

func (w *Workspace) listPaths(ctx context.Context, t target, pattern string) (result worker.ToolResult, err error) {
	tree := search.Tree{Dir: t.Path, Skip: w.places().rules.Denies}
	paths, err := tree.Glob(ctx, cmp.Or(pattern, "*"), maxPaths+1)
	if err != nil {
		return result, err
	}
	if paths == nil {
		return succeed("Nothing matches. A * stays within one folder, and **/ reaches any depth.")
	}
	for i, found := range paths {
		paths[i] = t.child(found)
	}
	return succeed(listing(paths, maxPaths))
}

func (w *Workspace) grep(ctx context.Context, _ worker.ToolCall, in grepInput) (Action, error) {
	pattern, err := search.Compile(in.Pattern)
	if err != nil {
		return Action{}, err
	}
	t, err := w.places().resolve(cmp.Or(in.Path, "."))
	if err != nil {
		return Action{}, err
	}
	folder, find := filepath.Dir(t.Path), w.grepFile
	if info, err := os.Stat(t.Path); err == nil && info.IsDir() {
		folder, find = t.Path, w.grepFolder
	}
	return Action{Access: readAccess{t, folder}, Run: func() (worker.ToolResult, error) {
		matches, err := find(ctx, t, pattern, in.Glob)
		if err != nil {
			return worker.ToolResult{}, err
		}
		return listMatches(t, matches)
	}}, nil
}

func listMatches(t target, matches []search.Match) (worker.ToolResult, error) {
	if matches == nil {
		return succeed("No line matches.")
	}
	lines := make([]string, len(matches))
	for i, match := range matches {
		lines[i] = fmt.Sprintf("%s:%d:%s", t.child(match.Path), match.Line, match.Text)
	}
	return succeed(listing(lines, maxMatches))
}

func (w *Workspace) grepFolder(ctx context.Context, t target, pattern *search.Pattern, glob string) ([]search.Match, error) {
	// Models write a glob from the workspace as often as from the path.
	glob = strings.TrimPrefix(glob, filepath.ToSlash(t.shown)+"/")
	return search.Tree{Dir: t.Path, Skip: w.places().withheld}.Grep(ctx, pattern, glob, maxMatches+1)
}

func (w *Workspace) grepFile(ctx context.Context, t target, pattern *search.Pattern, _ string) ([]search.Match, error) {
	file, err := w.open(ctx, t)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return pattern.Scan(ctx, file, maxMatches+1)
}

// child returns how a slashed path beneath the target is shown. A final slash stays.
func (t target) child(name string) string {
	shown := path.Join(filepath.ToSlash(t.shown), name)
	if strings.HasSuffix(name, "/") {
		shown += "/"
	}
	return shown
}

// listing joins as many lines as fit, up to limit.
func listing(lines []string, limit int) string {
	size := 0
	for i, line := range lines {
		if size += len(text.Valid(line)) + 1; i == limit || size > output.Limit {
			return strings.Join(lines[:i], "\n") + fmt.Sprintf("\n[Only the first %d are shown; narrow the search.]", i)
		}
	}
	return strings.Join(lines, "\n")
}
