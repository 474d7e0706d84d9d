package tools

import (
	"path"
	"slices"
	"strings"

	"yoi/internal/instructions"
)

// Allows reports whether an agent may use a tool that its parent has. The server is that of an MCP tool.
func Allows(agent instructions.Agent, name, server string) bool {
	switch name {
	case "task", "plan":
		return false
	case "apply_patch":
		if Allows(agent, "edit", "") && Allows(agent, "write", "") {
			name = "edit" // a patch does no more than those two
		} else if slices.ContainsFunc(agent.Denied, func(denied string) bool { return IsAbout(denied, "edit", "") || IsAbout(denied, "write", "") }) {
			return false
		}
	case "job":
		name = "shell"
	}
	// A rule for some of a tool's uses, such as Bash(git diff:*), cannot be kept to. So it allows none, and denies all.
	return !slices.ContainsFunc(agent.Denied, func(rule string) bool { return IsAbout(rule, name, server) }) &&
		(agent.Tools == nil || slices.ContainsFunc(agent.Tools, func(rule string) bool { return means(rule, name, server) }))
}

// IsAbout reports whether a rule in an agent's file is about a tool, or about some of its uses.
func IsAbout(rule, name, server string) bool {
	whole, _, _ := strings.Cut(rule, "(")
	return means(whole, name, server)
}

// IsAboutBuiltin reports whether a rule is about any built-in tool.
func IsAboutBuiltin(rule string) bool {
	for _, tool := range builtins {
		if IsAbout(rule, tool.name, "") {
			return true
		}
	}
	return false
}

// means reports whether a name in an agent's file stands for a tool. It may have wildcards.
func means(written, name, server string) bool {
	names := []string{name}
	if tool := findBuiltin(name); tool != nil && tool.common.name != "" {
		names = append(names, tool.common.name)
	}
	if server != "" {
		names = append(names, "mcp__"+server, "mcp__"+server+"__") // the tool's own name may have been sanitised
	}
	return slices.ContainsFunc(names, func(name string) bool {
		matches, _ := path.Match(strings.ToLower(written), strings.ToLower(name))
		return matches
	})
}
