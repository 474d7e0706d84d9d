package tools

import (
	"context"
	"errors"

	"yoi/worker"
)

type Rules struct {
	AllowCommands []string `json:"allow_commands,omitzero" toml:"allow_commands"`
	DenyCommands  []string `json:"deny_commands,omitzero" toml:"deny_commands"`
	AllowPaths    []string `json:"allow_paths,omitzero" toml:"allow_paths"`
	DenyPaths     []string `json:"deny_paths,omitzero" toml:"deny_paths"`
}

func (Rules) Validate() error { return nil }

type Workspace struct{}

func Names() []string                                      { return []string{"read", "write", "edit", "glob", "grep", "shell"} }
func Open(cwd string, config Config, host Host) *Workspace { return &Workspace{} }
func (*Workspace) Tools(names []string) []worker.Tool      { return nil }
func (*Workspace) Prompt() string                          { return "" }
func (*Workspace) Instructions() string                    { return "" }
func (*Workspace) ReadAttachment(ctx context.Context, path string) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
func (*Workspace) Undo(ctx context.Context, changes []Change) (restored, conflicts []string) {
	return nil, nil
}
func (*Workspace) Close() {}
func SandboxMain()        {}
