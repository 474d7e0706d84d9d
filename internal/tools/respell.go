package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/llm"
	"yoi/worker"
)

// spellingNote quotes the name, which shows unusual spaces and invisible characters as escapes.
const spellingNote = "[The name on disk is spelled %q.]"

// locate resolves a path that should exist. If it was respelled, the note tells the model the real name.
func (w *Workspace) locate(path string) (t target, note string, err error) {
	spelled := w.respell(path)
	if t, err = w.places().resolve(spelled); spelled != path {
		note = fmt.Sprintf(spellingNote+"\n", t.shown)
	}
	return t, note, err
}

// noting puts a note before what run returns. That is after approval, so a refusal reveals no name.
func noting(note string, run func() (worker.ToolResult, error)) func() (worker.ToolResult, error) {
	return func() (worker.ToolResult, error) {
		result, err := run()
		if note != "" {
			result.Content = slices.Insert(result.Content, 0, llm.Text(note))
		}
		return result, err
	}
}

// respell returns the one existing path that a missing path is a way to type, or else the path as it is.
// It runs before the gate, which therefore judges the file that is really used.
func (w *Workspace) respell(path string) string {
	places := w.places()
	allowed := func(path string) bool {
		t, err := places.resolve(path)
		return err == nil && !t.is(places.rules.Denies)
	}
	named := files.Abs(w.cwd, path)
	// A file that the model has written may so far exist only in the editor.
	if exists(named) || !allowed(path) || slices.Contains(w.seen.paths(), files.RealOrSame(named)) {
		return path
	}
	if found, ok := findSpelling(named, allowed); ok {
		return found
	}
	return path
}

func findSpelling(path string, allowed func(string) bool) (string, bool) {
	if parent := filepath.Dir(path); exists(path) || parent == path {
		return path, allowed(path)
	}
	dir, ok := findSpelling(filepath.Dir(path), allowed)
	if !ok {
		return "", false
	}
	if exact := filepath.Join(dir, filepath.Base(path)); exists(exact) {
		return exact, allowed(exact)
	}
	entries, _ := os.ReadDir(dir)
	typed := text.AsTyped(filepath.Base(path))
	var matches, otherCase []string
	for _, entry := range entries {
		switch name, candidate := text.AsTyped(entry.Name()), filepath.Join(dir, entry.Name()); {
		case !strings.EqualFold(name, typed) || !allowed(candidate):
		case name == typed:
			matches = append(matches, candidate)
		default:
			otherCase = append(otherCase, candidate)
		}
	}
	if matches == nil {
		matches = otherCase
	}
	if len(matches) != 1 {
		return "", false
	}
	return matches[0], true
}

// exists is false only for a path that is known to be missing.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
