//go:build unix

package tools_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/toolstest"
	"yoi/llm"
	"yoi/worker"
)

// The test program also plays a server that can be killed, and a command that uses the network.
func TestMain(m *testing.M) {
	tools.SandboxMain()
	var err error
	switch os.Args[min(1, len(os.Args)-1)] {
	case "serve":
		workspace := tools.Open(os.Args[2], tools.Config{}, &toolstest.Host{Is: protocol.ModeFull})
		toolstest.Run(context.Background(), workspace.Tools(tools.Names()), "shell", os.Args[3], func(s string) { fmt.Print(s) })
	case "dial":
		_, err = net.Dial(os.Args[2], os.Args[3])
	case "listen":
		_, err = net.Listen(os.Args[2], os.Args[3])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

type args = map[string]any

// A world is scratch folders side by side: work (the workspace), home, tmp and outside.
type world struct {
	testing.TB
	*toolstest.Host
	*tools.Workspace
	top, cwd string
}

func newWorld(t testing.TB, mode protocol.PermissionMode, adjust ...func(*world, *tools.Config)) *world {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	w := &world{TB: t, Host: &toolstest.Host{Is: mode}, top: top, cwd: top + "/work"}
	for _, dir := range []string{"work", "home", "tmp", "outside"} {
		os.Mkdir(top+"/"+dir, 0o755)
	}
	t.Setenv("HOME", top+"/home")
	t.Setenv("TMPDIR", top+"/tmp")
	t.Setenv("XDG_CACHE_HOME", "")
	config := tools.Config{
		ConfigDir: top + "/home/config", StateDir: top + "/home/state",
		Secrets: []string{top + "/home/config/keys.json", top + "/home/.codex"}, SecretEnv: []string{"OUR_KEY"},
	}
	for _, f := range adjust {
		f(w, &config)
	}
	w.Workspace = tools.Open(w.cwd, config, w.Host)
	t.Cleanup(w.Close)
	return w
}

func withRules(rules tools.Rules) func(*world, *tools.Config) {
	return func(w *world, _ *tools.Config) { w.Has = rules }
}

func (w *world) path(name string) string { return filepath.Join(w.cwd, name) }

func (w *world) put(name, content string) {
	w.Helper()
	os.MkdirAll(filepath.Dir(w.path(name)), 0o755)
	if err := os.WriteFile(w.path(name), []byte(content), 0o644); err != nil {
		w.Fatal(err)
	}
}

const missing = "(missing)"

func (w *world) holds(name, want string) {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	if err != nil {
		data = []byte(missing)
	}
	if string(data) != want {
		w.Errorf("%s holds %q, want %q", name, data, want)
	}
}

func encode(in args) string {
	data, _ := json.Marshal(in)
	return string(data)
}

func (w *world) run(tool string, in args) worker.ToolResult {
	return toolstest.Run(w.Context(), w.Tools(tools.Names()), tool, encode(in), nil)
}

func (w *world) expect(tool string, in args, status worker.ToolStatus, want string) string {
	w.Helper()
	result := w.run(tool, in)
	got := llm.JoinText(result.Content, "")
	if result.Status != status || !strings.Contains(got, want) {
		w.Errorf("%s %.200s: got %s %.600q, want %s with %q", tool, encode(in), result.Status, got, status, want)
	}
	if len(got) > 16000 {
		w.Errorf("%s: the result has %d bytes", tool, len(got))
	}
	return got
}

func (w *world) ok(tool string, in args) string {
	w.Helper()
	return w.expect(tool, in, worker.ToolOK, "")
}

func (w *world) gives(tool string, in args, want string) {
	w.Helper()
	if got := w.ok(tool, in); got != want {
		w.Errorf("%s %s: got %q, want %q", tool, encode(in), got, want)
	}
}

func (w *world) undo() (restored, conflicts []string) {
	outcome, _ := w.Undo(w.Context(), w.Stored, tools.UndoOptions{})
	return outcome.Restored, outcome.Conflicts
}

func sh(command string) args             { return args{"command": command} }
func at(path string) args                { return args{"path": path} }
func writing(path, content string) args  { return args{"path": path, "content": content} }
func editing(path, from, to string) args { return args{"path": path, "old_text": from, "new_text": to} }
