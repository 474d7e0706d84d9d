package tools

import (
	"slices"
	"strings"
)

// These are what programs print when the sandbox refuses something.
var (
	fileSigns = []string{
		"permission denied", "read-only file system", "operation not permitted", "resource busy", "cross-device link", "out of pty", "openpty",
		"eacces", "eperm", "erofs", "ebusy",
	}
	// Git says these and may still succeed.
	gitSigns     = []string{"could not write config file", "could not lock config file", "unable to unlink", "unable to create file"}
	networkSigns = []string{
		"network is unreachable", "could not resolve", "name resolution", "no such host", "server misbehaving", "unknownhost",
		"connection refused", "couldn't connect", "failed to connect", "eai_again", "enetunreach", "enotfound", "econnrefused",
	}
)

// explain returns what the model should know of the sandbox, which is nothing unless that was the likely cause of a failure.
func (c *confinement) explain(printed string, failed, timedOut bool) (notes []string) {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	notes, c.notes = c.notes, nil
	c.mu.Unlock()
	if notes != nil {
		return notes
	}
	printed, command := strings.ToLower(printed), strings.ToLower(c.command)
	shows := func(signs []string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return containsWord(printed, sign) && !strings.Contains(command, sign) })
	}
	const opening, advice = "It ran in the sandbox, which ", ". If that is the cause, set unsandboxed."
	writing := "lets it write only in the workspace, temp and cache folders"
	if c.policy.Splits(c.workspace.places().cwd) {
		writing += ", and add nothing to the workspace's top folder"
	}
	switch {
	case strings.Contains(command, "git") && shows(gitSigns):
		return []string{opening + writing + ", not in .git/config or .git/hooks. Git may have done only part of its work, so check that" + advice}
	case !failed && !strings.ContainsAny(command, "|;\n"): // in a pipeline or a list, the exit status is only the last program's
		return nil
	case !c.policy.InNamespace && (timedOut || shows(fileSigns) || shows(networkSigns)):
		return []string{opening + "has no network here, not even localhost, and " + writing + advice}
	case shows(fileSigns):
		return []string{opening + writing + ", not in .git/config or .git/hooks, and keeps keys, terminals and other commands' processes from it" + advice}
	case shows(networkSigns):
		return []string{opening + "has a localhost of its own, shared only with your jobs, and reaches other hosts only through its HTTP proxy" + advice}
	}
	return nil
}

// containsWord keeps "eperm" from matching in FilePermissions.
func containsWord(text, word string) bool {
	for before, after, found := strings.Cut(text, word); found; before, after, found = strings.Cut(after, word) {
		if before == "" || before[len(before)-1] < 'a' || before[len(before)-1] > 'z' {
			return true
		}
	}
	return false
}
