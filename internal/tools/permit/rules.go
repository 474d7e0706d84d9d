// Package permit applies the user's rules to commands and paths, and knows which files are secret.
package permit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules is the [permissions] table of config.toml.
type Rules struct {
	// A command rule is a program and its first arguments, such as "go test".
	AllowCommands []string `json:"allow_commands,omitzero" toml:"allow_commands"`
	DenyCommands  []string `json:"deny_commands,omitzero" toml:"deny_commands"`
	// A path rule is a glob, and covers all that lies beneath a match.
	AllowPaths []string `json:"allow_paths,omitzero" toml:"allow_paths"`
	DenyPaths  []string `json:"deny_paths,omitzero" toml:"deny_paths"`
	// AllowReadPaths is like AllowPaths, but allows no change.
	AllowReadPaths []string `json:"allow_read_paths,omitzero" toml:"allow_read_paths"`
	// AllowHosts stands in the table [sandbox].
	AllowHosts []string `json:"-" toml:"-"`
}

// Validate reports the first rule that could never match. The message starts with its key.
func (r Rules) Validate() error {
	const command, glob = `a program and plain arguments, such as "go test", with no wildcard`, "a path or a glob"
	for _, list := range []struct {
		key, want string
		rules     []string
		valid     func(string) bool
	}{
		{"allow_commands", command, r.AllowCommands, isCommand},
		{"deny_commands", command, r.DenyCommands, isCommand},
		{"allow_paths", glob, r.AllowPaths, isGlob},
		{"allow_read_paths", glob, r.AllowReadPaths, isGlob},
		{"deny_paths", glob, r.DenyPaths, isGlob},
	} {
		if i := slices.IndexFunc(list.rules, func(rule string) bool { return !list.valid(rule) }); i >= 0 {
			return fmt.Errorf("%s: %q is not %s", list.key, list.rules[i], list.want)
		}
	}
	return nil
}

// Denying returns the rules with the valid deny rules of others added.
func (r Rules) Denying(others Rules) Rules {
	add := func(list, more []string, valid func(string) bool) []string {
		for _, rule := range more {
			if valid(rule) && !slices.Contains(list, rule) {
				list = append(slices.Clip(list), rule)
			}
		}
		return list
	}
	r.DenyCommands, r.DenyPaths = add(r.DenyCommands, others.DenyCommands, isCommand), add(r.DenyPaths, others.DenyPaths, isGlob)
	return r
}

// AllowingOnly returns the rules without the allow rules that others lack.
func (r Rules) AllowingOnly(others Rules) Rules {
	common := func(list, other []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(rule string) bool { return !slices.Contains(other, rule) })
	}
	r.AllowCommands, r.AllowPaths = common(r.AllowCommands, others.AllowCommands), common(r.AllowPaths, others.AllowPaths)
	r.AllowReadPaths, r.AllowHosts = common(r.AllowReadPaths, others.AllowReadPaths), common(r.AllowHosts, others.AllowHosts)
	return r
}

func isCommand(rule string) bool { return ruleWords(rule) != nil }

func isGlob(rule string) bool {
	return strings.TrimSpace(rule) != "" && doublestar.ValidatePattern(filepath.ToSlash(rule))
}
