package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A component is one folder of code that is shipped, with the module or npm package that it belongs to.
type component struct {
	name      string // with the version
	root, dir string // dir is root, or a folder under it
}

var (
	licence = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying)\b`)
	// These must be passed on too, but cannot stand in for a licence.
	addendum = regexp.MustCompile(`(?i)^(notice|patents|copyright|third.?party.?notices)(\.md|\.txt)?$`)
	source   = regexp.MustCompile(`\.(go|[cm]?[jt]s|json)$`)
)

// write prints each licence file once. It fails if a component has none.
func write(w io.Writer, components []component) error {
	paths := map[string]string{} // by heading
	for _, c := range components {
		files, err := c.files()
		if err != nil {
			return err
		}
		for _, file := range files {
			paths[c.name+": "+filepath.ToSlash(file)] = filepath.Join(c.root, file)
		}
	}
	rule := strings.Repeat("=", 80)
	for _, heading := range slices.Sorted(maps.Keys(paths)) {
		text, err := os.ReadFile(paths[heading])
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "\n%s\n%s\n%s\n\n%s\n", rule, heading, rule, bytes.TrimRight(text, "\r\n")); err != nil {
			return err
		}
	}
	return nil
}

// files looks from the component's folder up to its root, because code copied into a module keeps its own licence.
// The paths are relative to the root.
func (c component) files() (files []string, err error) {
	dir, err := filepath.Rel(c.root, c.dir)
	if err != nil {
		return nil, err
	}
	licensed := false
	for ; ; dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(filepath.Join(c.root, dir))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := entry.Name()
			if !entry.IsDir() && !source.MatchString(name) && (licence.MatchString(name) || addendum.MatchString(name)) {
				files = append(files, filepath.Join(dir, name))
				licensed = licensed || licence.MatchString(name)
			}
		}
		if dir == "." {
			break
		}
	}
	if !licensed {
		return nil, fmt.Errorf("%s has no licence file in %s, so it cannot be shipped", c.name, c.root)
	}
	return files, nil
}
