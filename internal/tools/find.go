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

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/output"
	"yoi/internal/tools/search"
	"yoi/worker"
)

const (
	maxPaths   = 500
	maxMatches = 200
	maxContext = 50
)

type globInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

type grepInput struct {
	Pattern    string  `json:"pattern"`
	Path       string  `json:"path"`
	Glob       string  `json:"glob"`
	Context    float64 `json:"context"`
	IgnoreCase bool    `json:"ignore_case"`
	FilesOnly  bool    `json:"files_only"`
}

func (w *Workspace) glob(ctx context.Context, _ worker.ToolCall, in globInput) (Action, error) {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(in.Pattern))
	folder := files.Abs(w.cwd, in.Path)
	start := files.Abs(folder, base)
	// Models write a pattern from the workspace as often as from the path.
	if fromWorkspace := files.Abs(w.cwd, base); files.Within(folder, fromWorkspace) && !exists(start) {
		start = fromWorkspace
	}
	t, note, err := w.locate(start)
	run := func() (worker.ToolResult, error) {
		if info, err := os.Stat(t.Path); in.Path != "" && start == folder && (err != nil || !info.IsDir()) {
			return worker.ToolResult{}, fmt.Errorf("%s is not a folder", t.shown)
		}
		return w.listPaths(ctx, t, cmp.Or(pattern, "*"))
	}
	return Action{Access: readAccess{t, t.Path}, Run: noting(note, run)}, err
}

func (w *Workspace) listPaths(ctx context.Context, t target, pattern string) (result worker.ToolResult, err error) {
	tree := search.Tree{Dir: t.Path, Skip: w.places().rules.Denies, Ignored: new(search.Ignored)}
	paths, err := tree.Glob(ctx, pattern, maxPaths+1)
	if err != nil {
		return result, err
	}
	if paths == nil {
		return succeed(noMatch(t, "Nothing matches. A * stays within one folder, and **/ reaches any depth.", tree.GlobIgnored(ctx, pattern)))
	}
	return succeed(listing(t.children(paths), maxPaths))
}

// noMatch explains an empty result, since the model would otherwise conclude that there is nothing to find.
func noMatch(t target, plain string, ignored search.Sample) string {
	const advice = "To search there, name the ignored folder or file as path, or use shell."
	switch {
	case ignored.Paths != nil:
		return "The only matches are in what git ignores, such as:\n" + strings.Join(t.children(ignored.Paths), "\n") + "\n" + advice
	case ignored.Partial:
		return plain + "\nWhat git ignores is too large to check in full. " + advice
	}
	return plain
}

func (w *Workspace) grep(ctx context.Context, _ worker.ToolCall, in grepInput) (Action, error) {
	query, err := in.query()
	if err != nil {
		return Action{}, err
	}
	t, note, err := w.locate(cmp.Or(in.Path, "."))
	if err != nil {
		return Action{}, err
	}
	folder, find := filepath.Dir(t.Path), w.grepFile
	if info, err := os.Stat(t.Path); err == nil && info.IsDir() {
		folder, find = t.Path, w.grepFolder
	}
	run := func() (worker.ToolResult, error) { return find(ctx, t, query) }
	return Action{Access: readAccess{t, folder}, Run: noting(note, run)}, nil
}

// query asks for one line more than is shown, to learn whether any are left out.
func (in grepInput) query() (search.Query, error) {
	if in.IgnoreCase {
		in.Pattern = "(?i)" + in.Pattern
	}
	pattern, err := search.Compile(in.Pattern)
	if in.FilesOnly {
		return search.Query{Pattern: pattern, Glob: in.Glob, FirstOnly: true, Limit: maxPaths + 1}, err
	}
	return search.Query{Pattern: pattern, Glob: in.Glob, Context: int(min(max(in.Context, 0), maxContext)), Limit: maxMatches + 1}, err
}

const noLineMatches = "No line matches."

func (w *Workspace) grepFolder(ctx context.Context, t target, query search.Query) (result worker.ToolResult, err error) {
	// Models write a glob from the workspace as often as from the path.
	query.Glob = strings.TrimPrefix(query.Glob, filepath.ToSlash(t.shown)+"/")
	tree := search.Tree{Dir: t.Path, Skip: w.places().withheld, Ignored: new(search.Ignored)}
	matches, err := tree.Grep(ctx, query)
	if err != nil {
		return result, err
	}
	if matches == nil {
		return succeed(noMatch(t, noLineMatches, tree.GrepIgnored(ctx, query)))
	}
	return succeed(listMatches(t, query, matches))
}

func (w *Workspace) grepFile(ctx context.Context, t target, query search.Query) (result worker.ToolResult, err error) {
	file, err := w.open(ctx, t)
	if err != nil {
		return result, err
	}
	defer file.Close()
	matches, err := query.Scan(ctx, file)
	if err != nil {
		return result, err
	}
	return succeed(cmp.Or(listMatches(t, query, matches), noLineMatches))
}

// listMatches uses the format of the grep command, which models know.
func listMatches(t target, query search.Query, matches []search.Match) string {
	var lines []string
	for i, match := range matches {
		if query.Context > 0 && i > 0 && (match.Path != matches[i-1].Path || match.Line != matches[i-1].Line+1) {
			lines = append(lines, "--")
		}
		switch name := t.child(match.Path); {
		case query.FirstOnly:
			lines = append(lines, name)
		case match.Context:
			lines = append(lines, fmt.Sprintf("%s-%d-%s", name, match.Line, match.Text))
		default:
			lines = append(lines, fmt.Sprintf("%s:%d:%s", name, match.Line, match.Text))
		}
	}
	return listing(lines, query.Limit-1)
}

func (t target) children(names []string) []string {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = t.child(name)
	}
	return shown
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
