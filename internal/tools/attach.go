package tools

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/search"
)

// ReadAttachment returns a file that the user attached, from the editor or the disk. It needs no approval.
func (w *Workspace) ReadAttachment(ctx context.Context, path string) ([]byte, error) {
	named, err := filepath.Abs(files.Abs(w.cwd, w.respell(path)))
	if err != nil {
		return nil, err
	}
	resolved, err := files.Real(named)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(resolved); err == nil && info.IsDir() {
		return w.listing(ctx, resolved)
	}
	c, err := w.load(ctx, target{File: files.At(resolved), named: named, shown: named})
	if err != nil {
		return nil, err
	}
	if !c.exists {
		return nil, fmt.Errorf("%s: %w", named, fs.ErrNotExist)
	}
	return []byte(c.text), nil
}

// listing returns a folder's paths, one a line, to the greatest depth at which all of them fit.
func (w *Workspace) listing(ctx context.Context, dir string) ([]byte, error) {
	tree := search.Tree{Dir: dir, Skip: w.places().rules.Denies}
	var shown []string
	note := "[This is a folder. Its files are listed, except those that git ignores.]"
	for pattern := "*"; ; pattern += "/*" {
		level, err := tree.Glob(ctx, pattern, maxPaths+1)
		if err != nil {
			return nil, err
		}
		if len(shown)+len(level) > maxPaths {
			note = "[This is a folder. Only its first levels are listed, without what git ignores.]"
			if shown == nil {
				shown, note = level[:maxPaths], fmt.Sprintf("[This is a folder. Only its first %d entries are listed.]", maxPaths)
			}
			break
		}
		if shown = append(shown, level...); len(level) == 0 {
			break
		}
	}
	slices.Sort(shown)
	return []byte(text.Valid(strings.Join(append([]string{note}, shown...), "\n") + "\n")), nil
}
