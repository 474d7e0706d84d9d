package tools

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"yoi/catalog"
	"yoi/internal/files"
	"yoi/internal/instructions"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/sandbox"
)

// places is the folders that decide what is allowed. Their links are followed once, so that a command gains
// nothing by replacing one of them with a link.
type places struct {
	cwd, temp, output   string
	namedCwd, configDir string   // as they were given, links included
	secrets             []string // hold credentials
	serverFiles         []string // our configuration and state
	state               []string // our state, if there is a folder for it
	writable            []string // what a sandboxed command may change, beside the caches and the repository
	rules               permit.Paths
	// caches creates those of the package managers, so it is called only for a sandboxed command.
	caches func() []string
}

func findPlaces(cwd string, config Config) *places {
	resolved := func(paths ...string) []string {
		var found []string
		for _, path := range paths {
			if path != "" {
				found = append(found, files.RealOrSame(files.Abs(cwd, path)))
			}
		}
		return found
	}
	return &places{
		caches:      sync.OnceValue(func() []string { return resolved(sandbox.Caches()...) }),
		namedCwd:    cwd,
		configDir:   config.ConfigDir,
		cwd:         files.RealOrSame(cwd),
		temp:        files.RealOrSame(os.TempDir()),
		output:      files.RealOrSame(config.OutputDir()),
		secrets:     resolved(append([]string{"~/.ssh", "~/.gnupg", "~/.aws"}, config.Secrets...)...),
		serverFiles: resolved(append(configFiles(config.ConfigDir), config.StateDir)...),
		state:       resolved(config.StateDir),
		writable:    resolved(append([]string{cwd, os.TempDir()}, config.SandboxWritable...)...),
	}
}

// under returns the places with the user's path rules.
func (p places) under(rules Rules) *places {
	p.rules = rules.Paths(p.namedCwd)
	return &p
}

// configFiles lists the folder and its settings, which are often links into a repository of dotfiles.
func configFiles(dir string) []string {
	if dir == "" {
		return nil
	}
	paths := []string{dir}
	for _, name := range []string{"config.toml", "providers.toml", "models.toml", catalog.PricesFile, "mcp.json", "agents"} {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// withinFolded is files.WithinAny, ignoring letter case as many disks do.
func withinFolded(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		return len(path) >= len(dir) && strings.EqualFold(path[:len(dir)], dir) && files.Within(path[:len(dir)], path)
	})
}

func (p *places) secret(path string) bool {
	return permit.SecretName(path) || withinFolded(p.secrets, path)
}

// withheld reports a file whose content is never shown in passing.
func (p *places) withheld(path string) bool { return p.secret(path) || p.rules.Denies(path) }

// guarded reports a file whose change could run a program or widen the model's rights.
func (p *places) guarded(path string) bool {
	return permit.InGit(path) || withinFolded(p.serverFiles, path)
}

func (p *places) instructions() instructions.Sources {
	return instructions.Sources{Cwd: p.cwd, ConfigDir: p.configDir, Withheld: p.withheld}
}

// A target is a path that a model named.
type target struct {
	// File has the path with its links followed.
	files.File
	// named is the absolute path as given, and shown is how the user and the model see it.
	named, shown string
	inside       bool
}

// is reports whether the path passes a test under either of its names.
func (t target) is(test func(path string) bool) bool { return test(t.named) || test(t.Path) }

func (p *places) resolve(path string) (target, error) {
	if path == "" {
		return target{}, errors.New("the path is empty")
	}
	named := files.Abs(p.namedCwd, path)
	// On Windows "a:b", "a." and "a " are other names for a, which would slip past every rule.
	if runtime.GOOS == "windows" && (strings.Contains(filepath.Base(named), ":") || strings.TrimRight(named, ". ") != named) {
		return target{}, fmt.Errorf("%s is not a plain file name", path)
	}
	resolved, err := files.Real(named)
	if err != nil {
		return target{}, err
	}
	if !files.Within(p.cwd, resolved) {
		return target{File: files.At(resolved), named: named, shown: resolved}, nil
	}
	shown, err := filepath.Rel(p.cwd, resolved)
	return target{File: files.File{Root: p.cwd, Path: resolved}, named: named, shown: shown, inside: true}, err
}

// spell returns a path without links as the session's folder is spelt, if it lies in that.
func (p *places) spell(resolved string) string {
	if !files.Within(p.cwd, resolved) {
		return resolved
	}
	return filepath.Join(p.namedCwd, resolved[len(p.cwd):])
}
