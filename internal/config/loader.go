package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"yoi/auth"
	"yoi/catalog"
	"yoi/internal/tools"
	"yoi/internal/version"
	"yoi/llm"
	"yoi/providers"
)

// Dirs are the folders of the configuration and the store. Both are absolute.
type Dirs struct{ Config, State string }

func dir(variable string, parent func() (string, error)) (string, error) {
	if path := os.Getenv(variable); path != "" {
		return filepath.Abs(path)
	}
	path, err := parent()
	return filepath.Join(path, "yoi"), err
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // the local application data, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	if path := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(path) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// File returns the path of config.toml.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// KeysFile returns where keys are stored: with the state, since people publish their configuration folders.
func (d Dirs) KeysFile() string { return filepath.Join(d.State, "keys.json") }

// A Setup is the configuration at one time. It is immutable.
type Setup struct {
	*Config
	Catalog  *catalog.Catalog
	Registry *providers.Registry
	Tools    tools.Config
}

// A Loader reads the files when they are first needed, and again when they change, so that fixing a
// mistake or raising a cap needs no restart.
type Loader struct {
	Dirs  Dirs
	model string

	mu     sync.Mutex
	stamps [3]stamp
	setup  *Setup
}

// NewLoader finds the folders by the environment, else by the platform's habit. A model that is not ""
// is the default, whatever the environment and the file say.
func NewLoader(model string) (*Loader, error) {
	config, configErr := dir("YOI_CONFIG_DIR", os.UserConfigDir)
	state, stateErr := dir("YOI_STATE_DIR", userStateDir)
	if err := cmp.Or(configErr, stateErr); err != nil {
		return nil, llm.Errorf(llm.KindConfig, "%w; set YOI_CONFIG_DIR and YOI_STATE_DIR", err)
	}
	return &Loader{Dirs: Dirs{config, state}, model: model}, nil
}

type stamp struct{ size, modified int64 }

// Current returns the setup, or an error of llm.KindConfig.
func (l *Loader) Current() (*Setup, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var stamps [3]stamp
	for i, name := range []string{"config.toml", "providers.toml", "models.toml"} {
		if info, err := os.Stat(filepath.Join(l.Dirs.Config, name)); err == nil {
			stamps[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	if l.setup == nil || stamps != l.stamps {
		setup, err := l.load()
		if err != nil {
			return nil, llm.Errorf(llm.KindConfig, "%v", err)
		}
		l.setup, l.stamps = setup, stamps
	}
	return l.setup, nil
}

func (l *Loader) load() (*Setup, error) {
	c, configErr := read(l.Dirs.File())
	entries, catalogErr := catalog.Load(l.Dirs.Config)
	if err := errors.Join(configErr, catalogErr); err != nil {
		return nil, err
	}
	c.Model = cmp.Or(l.model, strings.TrimSpace(os.Getenv("YOI_MODEL")), c.Model)
	s := &Setup{Config: c, Catalog: entries}
	s.Registry = providers.New(entries, providers.Options{
		KeysFile: l.Dirs.KeysFile(), UserAgent: "yoi/" + version.Number, FirstByte: c.Timeouts.FirstByte.Duration(), Stall: c.Timeouts.Stall.Duration(),
	})
	s.Tools = tools.Config{
		Rules: c.Permissions, SandboxWritable: c.Sandbox.Writable, Shell: c.Shell, ConfigDir: l.Dirs.Config, StateDir: l.Dirs.State,
		// Headers in providers.toml and MCP servers in config.toml may hold keys too.
		Secrets:   []string{l.Dirs.KeysFile(), l.Dirs.File(), filepath.Join(l.Dirs.Config, "providers.toml"), filepath.Join(auth.CodexHome(), "auth.json")},
		SecretEnv: []string{"ANTHROPIC_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"},
	}
	for _, p := range entries.Providers {
		s.Tools.SecretEnv = append(s.Tools.SecretEnv, p.APIKeyEnv...)
	}
	return s, nil
}
