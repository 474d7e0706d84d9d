package search

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"yoi/internal/files"
	"yoi/internal/text"
)

const maxIgnoreBytes = 1 << 20

// An ignoreRule is one line of a .gitignore.
type ignoreRule struct {
	dir, glob                     string
	negated, anchored, onlyFolder bool
}

// ignoreRules are in the order read; the last that matches decides.
type ignoreRules []ignoreRule

// repositoryRules returns the rules that a repository starts with. None reaches it from a repository around it.
func repositoryRules(root string) ignoreRules { return ignoreRules{}.with(root, ".git/info/exclude") }

// inheritedRules returns the rules that the repository sets from above dir.
func inheritedRules(dir string) ignoreRules {
	lineage := files.Lineage(dir)
	rules := repositoryRules(lineage[0])
	for _, parent := range lineage[:len(lineage)-1] {
		rules = rules.with(parent, ".gitignore")
	}
	return rules
}

// with adds the rules of a file in dir. As in git, one that cannot be read adds none.
func (rules ignoreRules) with(dir, name string) ignoreRules {
	data, _ := files.File{Root: dir, Path: filepath.Join(dir, name)}.Head(maxIgnoreBytes)
	rules = slices.Clip(rules)
	for line := range strings.SplitSeq(text.Plain(string(data)), "\n") {
		if !strings.HasSuffix(line, `\ `) {
			line = strings.TrimRight(line, " ")
		}
		if line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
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

func (rules ignoreRules) ignore(path string, folder bool) bool {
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
