package permit

import (
	"path/filepath"
	"slices"
	"strings"
)

// A Grant is something that the user has allowed for the rest of a session.
type Grant struct {
	Kind GrantKind
	Rule string
}

// A GrantKind is the key of config.toml under which the same rule could stand. The store keeps these values.
type GrantKind string

// The kinds of grant. GrantCall has no key: it covers the calls that are asked about under the same words.
const (
	GrantCall     GrantKind = "call"
	GrantCommand  GrantKind = "permissions.allow_commands"
	GrantPath     GrantKind = "permissions.allow_paths"
	GrantReadPath GrantKind = "permissions.allow_read_paths"
	GrantHost     GrantKind = "sandbox.allow_hosts"
)

// With returns the rules with the grants among them.
func (r Rules) With(grants []Grant) Rules {
	lists := map[GrantKind]*[]string{GrantCommand: &r.AllowCommands, GrantPath: &r.AllowPaths, GrantReadPath: &r.AllowReadPaths, GrantHost: &r.AllowHosts}
	for _, grant := range grants {
		if list := lists[grant.Kind]; list != nil {
			*list = append(slices.Clip(*list), grant.Rule)
		}
	}
	return r
}

// FolderRule returns the path rule that covers a folder, whatever characters its name has.
func FolderRule(dir string) string {
	dir = filepath.ToSlash(dir)
	if !strings.ContainsAny(dir, "*?[{") && dir == strings.TrimSpace(dir) {
		return dir
	}
	return strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(dir) + "/**"
}
