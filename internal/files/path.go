// Package files opens and replaces files without being led astray by links, FIFOs or devices.
package files

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxLinks = 40

// Abs makes a path absolute: a leading ~ is the home folder, and any other relative path starts at dir.
func Abs(dir, path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real follows every link in an absolute path, which need not exist. A dangling link leads to its target.
func Real(path string) (string, error) {
	missing := ""
	for links := 0; links < maxLinks; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing), nil
		}
		parent := filepath.Dir(path)
		if parent == path {
			return filepath.Join(path, missing), nil
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(RealOrSame(parent), target)
		}
		path = target
		links++
	}
	return "", fmt.Errorf("%s: too many levels of links", path)
}

// RealOrSame is Real for a path from the configuration, where a loop of links just leads nowhere.
func RealOrSame(path string) string {
	if resolved, err := Real(path); err == nil {
		return resolved
	}
	return path
}

// Within reports whether path is dir or lies beneath it. Both are absolute and clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// WithinAny reports whether path is Within one of dirs.
func WithinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, path) })
}

// HoldsHome reports whether a folder without links is the user's home folder, or lies above it.
func HoldsHome(dir string) bool {
	home, err := os.UserHomeDir()
	return err == nil && Within(dir, RealOrSame(home))
}

// GitPointer returns the path that a small file of git's names after a prefix, as a .git file does after "gitdir:".
// If the file cannot be read, that is the file's own folder, with the error.
func GitPointer(path, prefix string) (string, error) {
	data, err := At(path).Head(4096)
	named := strings.TrimSpace(strings.TrimPrefix(string(data), prefix))
	if !filepath.IsAbs(named) {
		named = filepath.Join(filepath.Dir(path), named)
	}
	return RealOrSame(named), err
}

// Lineage lists the folders from the root of the repository that holds dir down to dir.
// Outside a repository it lists only dir.
func Lineage(dir string) []string {
	var dirs []string
	for at := dir; ; at = filepath.Dir(at) {
		dirs = slices.Insert(dirs, 0, at)
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return dirs
		}
		if at == filepath.Dir(at) {
			return []string{dir}
		}
	}
}

// IsDeviceName reports whether Windows takes a file of this name for a device.
func IsDeviceName(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	stem = strings.TrimRight(stem, " ")
	if len(stem) == 4 && '1' <= stem[3] && stem[3] <= '9' {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return slices.Contains([]string{"nul", "con", "prn", "aux", "conin$", "conout$"}, stem)
}

// URI returns the file URI of an absolute path.
func URI(absolute string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(absolute), "/")}).String()
}
