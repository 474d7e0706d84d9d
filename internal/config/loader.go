package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"yoi/auth"
	"yoi/catalog"
	"yoi/internal/files"
	"yoi/internal/protocol"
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

// Paths returns the files that a user edits.
func (d Dirs) Paths() protocol.ConfigPaths {
	in := func(name string) string { return filepath.Join(d.Config, name) }
	return protocol.ConfigPaths{Config: d.File(), Providers: in("providers.toml"), Models: in("models.toml"), MCP: in(mcpFile)}
}

// KeysFile returns where keys are stored: with the state, since people publish their configuration folders.
func (d Dirs) KeysFile() string { return filepath.Join(d.State, "keys.json") }

// LoginsFile returns where sign-ins through the browser are stored. It is not keys.json, which older servers
// read as keys alone.
func (d Dirs) LoginsFile() string { return filepath.Join(d.State, "logins.json") }

// A Setup is the configuration at one time. It is immutable.
type Setup struct {
	*Config
	Catalog  *catalog.Catalog
	Registry *providers.Registry
	Tools    tools.Config
	// MCP has the servers of mcp.json and of config.toml.
	MCP []MCPEntry
}

// A Loader reads the files when they are first needed, and again when they change, so that fixing a
// mistake or raising a cap needs no restart.
type Loader struct {
	Dirs  Dirs
	model string

	mu     sync.Mutex
	stamps stamps // of the files that setup was read from
	setup  *Setup
	broken bool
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

// A stamp changes when its file does.
type stamp struct{ size, modified int64 }

// stamps has config.toml's first.
type stamps [5]stamp

// saveTime is how long an editor may leave a file empty or absent while it saves.
const saveTime = 100 * time.Millisecond

func (l *Loader) stamp() (all stamps) {
	for i, name := range [len(all)]string{"config.toml", "providers.toml", "models.toml", catalog.PricesFile, mcpFile} {
		if info, err := os.Stat(filepath.Join(l.Dirs.Config, name)); err == nil {
			all[i] = stamp{info.Size(), info.ModTime().UnixNano()}
		}
	}
	return all
}

// Current returns the setup, or an error of llm.KindConfig.
func (l *Loader) Current() (*Setup, error) {
	setup, err := l.lastGood()
	if err != nil {
		return nil, err
	}
	return setup, nil
}

// lastGood is like Current, but beside an error it returns the setup from before, if there was one.
func (l *Loader) lastGood() (*Setup, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.stamp()
	for l.setup == nil || now != l.stamps {
		if now[0].size == 0 && l.stamps[0].size > 0 && !l.broken {
			time.Sleep(saveTime)
			now = l.stamp()
		}
		setup, err := l.load()
		read := now
		if now = l.stamp(); now != read {
			continue // it changed as we read it
		}
		if l.broken = err != nil; l.broken {
			return l.setup, llm.Errorf(llm.KindConfig, "%v", err)
		}
		l.setup, l.stamps = setup, now
	}
	l.broken = false
	return l.setup, nil
}

func (l *Loader) load() (*Setup, error) {
	c, configErr := read(l.Dirs.File())
	entries, catalogErr := catalog.Load(l.Dirs.Config)
	pasted, mcpErr := readMCPFile(filepath.Join(l.Dirs.Config, mcpFile))
	if err := errors.Join(configErr, catalogErr, mcpErr); err != nil {
		return nil, err
	}
	c.Model = cmp.Or(l.model, strings.TrimSpace(os.Getenv("YOI_MODEL")), c.Model)
	s := &Setup{Config: c, Catalog: entries, MCP: pasted}
	for _, server := range c.MCPServers {
		s.MCP = WithMCP(s.MCP, MCPEntry{Server: server})
	}
	s.Registry = providers.New(entries, providers.Options{
		KeysFile: l.Dirs.KeysFile(), LoginsFile: l.Dirs.LoginsFile(), UserAgent: "yoi/" + version.Number,
		FirstByte: c.Timeouts.FirstByte.Duration(), Stall: c.Timeouts.Stall.Duration(),
	})
	s.Tools = tools.Config{
		SandboxWritable: c.Sandbox.Writable, Shell: c.Shell, ConfigDir: l.Dirs.Config, StateDir: l.Dirs.State,
		// Headers in providers.toml and MCP servers in config.toml may hold keys too.
		Secrets:   []string{l.Dirs.KeysFile(), l.Dirs.File(), filepath.Join(l.Dirs.Config, "providers.toml"), filepath.Join(auth.CodexHome(), "auth.json")},
		SecretEnv: []string{"ANTHROPIC_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY"},
	}
	s.Tools.Secrets = append(s.Tools.Secrets, filepath.Join(l.Dirs.Config, mcpFile), s.Tools.LoginDir(), l.Dirs.LoginsFile())
	for _, p := range entries.Providers {
		s.Tools.SecretEnv = append(s.Tools.SecretEnv, p.APIKeyEnv...)
	}
	return s, nil
}

// ModelOverride names what chooses the default model in place of config.toml, if anything does.
func (l *Loader) ModelOverride() string {
	switch {
	case l.model != "":
		return "the flag --model"
	case strings.TrimSpace(os.Getenv("YOI_MODEL")) != "":
		return "the variable YOI_MODEL"
	}
	return ""
}

// Mark returns a text that changes with the files of the configuration, and with those that hold keys and logins.
func (l *Loader) Mark() string {
	return fmt.Sprint(l.stamp(), files.Stamp(l.Dirs.KeysFile(), l.Dirs.LoginsFile(), filepath.Join(auth.CodexHome(), "auth.json")))
}
