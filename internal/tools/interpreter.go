package tools

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/tools/permit"
)

// A shell is the program that runs commands.
type shell struct {
	path    string
	windows bool
}

// findShell prefers bash, which models write best, to the user's login shell.
func findShell(configured string) shell {
	found := shell{path: configured, windows: runtime.GOOS == "windows"}
	if configured != "" {
		return found
	}
	candidates := []string{"bash", "/bin/sh"}
	if found.windows {
		// The bash on PATH may be WSL's, which sees other files.
		git, _ := exec.LookPath("git")
		candidates = []string{filepath.Join(git, "..", "..", "bin", "bash.exe"), "pwsh", "powershell"}
		if git == "" {
			candidates = candidates[1:]
		}
	}
	for _, found.path = range candidates {
		if _, err := exec.LookPath(found.path); err == nil {
			break
		}
	}
	return found
}

func (s shell) name() string {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(s.path)), ".exe")
}

func (s shell) posix() bool {
	return slices.Contains([]string{"bash", "sh", "dash", "ash", "ksh", "zsh"}, s.name())
}

func (s shell) describe() string {
	if s.windows && s.posix() {
		return s.name() + " (POSIX syntax: /dev/null, never nul)"
	}
	return s.name()
}

func (s shell) argv(command string) []string {
	if s.name() == "pwsh" || s.name() == "powershell" {
		return []string{s.path, "-NoProfile", "-NonInteractive", "-Command", command}
	}
	return []string{s.path, "-c", command}
}

// check refuses a command that cannot be meant, and returns what is known of any other.
func (s shell) check(command string) (script permit.Script, err error) {
	switch {
	case strings.TrimSpace(command) == "":
		return script, errors.New("the command is empty")
	case len(command) > maxCommandBytes:
		return script, fmt.Errorf("the command is over the limit of %d bytes; write it to a file and run that", maxCommandBytes)
	case !s.posix():
		return script, nil
	}
	script = permit.Parse(command)
	for _, target := range script.Targets {
		if s.windows && files.IsDeviceName(path.Base(target)) {
			return script, fmt.Errorf("in %s, redirecting to %s makes a file that Windows cannot delete; use /dev/null", s.name(), target)
		}
	}
	return script, nil
}
