package tools

import (
	"os"
	"slices"

	"yoi/internal/tools/proc"
	"yoi/internal/tools/sandbox"
)

func (p *places) policy() sandbox.Policy {
	return sandbox.Policy{Writable: p.writable, Hidden: slices.Concat(p.secrets, p.state), Frozen: p.serverFiles}
}

// sandboxLimits helps a model to tell whether the sandbox made its command fail.
func (p *places) sandboxLimits() string {
	const limits = "no network, and no writing outside the workspace"
	if p.policy().Splits(p.cwd) {
		return limits + " or adding to its top folder"
	}
	return limits
}

// confine puts a command in the sandbox. The function that it returns is called afterwards, even on error.
func (w *Workspace) confine(command *proc.Command) (cleanUp func(), err error) {
	places := w.places()
	policy := places.policy()
	// A folder that is missing cannot be granted, and the command could not make it.
	if cache, err := os.UserCacheDir(); err == nil {
		_ = os.MkdirAll(cache, 0o700)
	}
	scratch := ""
	cleanUp = func() { _ = os.RemoveAll(scratch) }
	if policy.Splits(places.temp) {
		if scratch, err = os.MkdirTemp(places.temp, "yoi-"); err != nil {
			return cleanUp, err
		}
		command.Env = append(command.Env, "TMPDIR="+scratch)
	}
	command.Argv, err = policy.Wrap(command.Argv)
	return cleanUp, err
}
