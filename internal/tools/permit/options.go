package permit

import (
	"slices"
	"strings"
)

// spellings returns the ways to write an option of a program. Only the options that deny rules usually name
// are known, because the same letter means different things to different programs.
func spellings(program, option string) []string {
	var groups []string
	switch program {
	case "rm", "cp":
		groups = []string{"-r -R --recursive", "-f --force"}
	case "chmod", "chown", "chgrp":
		groups = []string{"-R --recursive"}
	case "git":
		groups = []string{"-f --force", "-d --delete"}
	case "mv", "ln", "docker", "podman", "npm":
		groups = []string{"-f --force"}
	}
	for _, group := range groups {
		if names := strings.Fields(group); slices.Contains(names, option) {
			return names
		}
	}
	return []string{option}
}

// hasArgument also finds options that are grouped or spelled otherwise: -rf in "--force -R".
func hasArgument(program string, args []word, want string) bool {
	if !isShortOption(want) {
		return hasOption(program, args, want)
	}
	return !strings.ContainsFunc(want[1:], func(letter rune) bool { return !hasOption(program, args, "-"+string(letter)) })
}

func hasOption(program string, args []word, option string) bool {
	names := spellings(program, option)
	for _, name := range names {
		for _, arg := range args {
			given, _, _ := strings.Cut(arg.text, "=")
			switch {
			case arg.text == name:
				return true
			case isShortOption(name) && isShortOption(arg.text) && strings.Contains(arg.text[1:], name[1:]):
				return true
			// A long option may have a value, and one that we know may be abbreviated.
			case strings.HasPrefix(name, "--") && (given == name || len(names) > 1 && len(given) > 2 && strings.HasPrefix(name, given)):
				return true
			}
		}
	}
	return false
}

func isShortOption(s string) bool { return len(s) > 1 && s[0] == '-' && s[1] != '-' }
