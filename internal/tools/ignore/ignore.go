// Package ignore says which files git ignores.
package ignore

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/files"
	"yoi/internal/text"
)

const maxFileBytes = 1 << 20

// A rule is one line of a .gitignore.
type rule struct {
	dir, glob                     string
	negated, anchored, onlyFolder bool
}

// Rules are in the order read; the last that matches decides.
type Rules []rule

// repositoryRules returns the rules that a repository starts with. None reaches it from a repository around it.
func repositoryRules(root string) Rules { return Rules{}.with(root, ".git/info/exclude") }

// Above returns the rules that the repository sets from above dir.
func Above(dir string) Rules {
	lineage := files.Lineage(dir)
	rules := repositoryRules(lineage[0])
	for _, parent := range lineage[:len(lineage)-1] {
		rules = rules.with(parent, ".gitignore")
	}
	return rules
}

// In returns the rules that hold in dir, given those from above it. Has says whether dir has an entry with a name.
func (rules Rules) In(dir string, has func(name string) bool) Rules {
	if has(".git") {
		rules = repositoryRules(dir)
	}
	if has(".gitignore") {
		rules = rules.with(dir, ".gitignore")
	}
	return rules
}

// with adds the rules of a file in dir. As in git, one that cannot be read adds none.
func (rules Rules) with(dir, name string) Rules {
	data, _ := files.File{Root: dir, Path: filepath.Join(dir, name)}.Head(maxFileBytes)
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(text.Plain(string(data)), "\n") {
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := rule{dir: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.onlyFolder = strings.CutSuffix(line, "/")
		rule.anchored = strings.Contains(line, "/")
		if strings.HasSuffix(line, "/**") {
			line += "/*" // what is inside, but not the folder itself
		}
		rule.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		if doublestar.ValidatePattern(rule.glob) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Ignore reports whether they cover an absolute path, which is an entry of the folder that they hold in.
func (rules Rules) Ignore(path string, folder bool) bool {
	name := filepath.Base(path)
	for _, rule := range slices.Backward(rules) {
		subject := name
		if rule.anchored {
			subject = strings.TrimPrefix(filepath.ToSlash(path[len(rule.dir):]), "/")
		}
		if (folder || !rule.onlyFolder) && doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}
