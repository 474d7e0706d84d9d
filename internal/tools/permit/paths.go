package permit

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/files"
)

// Paths is the path rules, made absolute for one workspace.
type Paths struct{ allow, allowRead, deny []pathRule }

// A pathRule is a glob beneath a folder, whose name may itself hold a glob's characters.
type pathRule struct{ dir, glob string }

// Paths anchors the path rules at cwd.
func (r Rules) Paths(cwd string) Paths {
	var paths Paths
	for _, rule := range r.AllowPaths {
		paths.allow = append(paths.allow, anchor(cwd, rule)...)
	}
	for _, rule := range r.AllowReadPaths {
		paths.allowRead = append(paths.allowRead, anchor(cwd, rule)...)
	}
	for _, rule := range r.DenyPaths {
		// As in .gitignore, a bare name means that name at any depth.
		if name := strings.TrimSuffix(filepath.ToSlash(strings.TrimSpace(rule)), "/"); !strings.Contains(name, "/") && strings.Trim(name, "~.") != "" {
			rule = "**/" + name
		}
		for _, anchored := range anchor(cwd, rule) {
			paths.deny = append(paths.deny, pathRule{strings.ToLower(anchored.dir), strings.ToLower(anchored.glob)})
		}
	}
	return paths
}

// anchor returns the rule as written, and as it reads once links are followed.
func anchor(cwd, rule string) []pathRule {
	dir, glob := filepath.ToSlash(strings.TrimSpace(rule)), "**"
	if strings.ContainsAny(dir, "*?[{") {
		dir, glob = doublestar.SplitPattern(strings.TrimSuffix(dir, "/"))
	}
	dir = files.Abs(cwd, dir)
	return []pathRule{{dir, glob}, {files.RealOrSame(dir), glob}}
}

func (r pathRule) covers(path string) bool {
	if !files.Within(r.dir, path) {
		return false
	}
	rest := strings.TrimPrefix(filepath.ToSlash(path[len(r.dir):]), "/")
	return r.glob == "**" || rest != "" && (doublestar.MatchUnvalidated(r.glob, rest) || doublestar.MatchUnvalidated(r.glob+"/**", rest))
}

// Allows reports whether an allow rule covers an absolute path.
func (p Paths) Allows(path string) bool {
	return slices.ContainsFunc(p.allow, func(r pathRule) bool { return r.covers(path) })
}

// AllowsReading is Allows, with the rules that are only for reading.
func (p Paths) AllowsReading(path string) bool {
	return p.Allows(path) || slices.ContainsFunc(p.allowRead, func(r pathRule) bool { return r.covers(path) })
}

// Denies reports whether a deny rule covers an absolute path. It ignores letter case, as many disks do.
func (p Paths) Denies(path string) bool {
	return slices.ContainsFunc(p.deny, func(r pathRule) bool { return r.covers(strings.ToLower(path)) })
}

// SecretName reports whether a file's name says that it holds credentials.
func SecretName(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".example", ".sample", ".template", ".dist", ".pub":
		return false
	case ".env", ".pem", ".key", ".p12", ".pfx", ".ppk", ".jks", ".keystore",
		".envrc", ".netrc", ".pgpass", ".pypirc", ".npmrc", ".git-credentials":
		return true
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	return slices.ContainsFunc([]string{".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, hasPrefix) ||
		name == "environ" && strings.HasPrefix(path, "/proc/")
}

// InGit reports whether a path is or lies in a .git folder, where a write can make git run a program.
func InGit(path string) bool {
	return strings.Contains(strings.ToLower(filepath.ToSlash(path))+"/", "/.git/")
}
