package tests

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

func shell(command string, more ...obj) []string {
	input := obj{"command": command}
	for _, m := range more {
		maps.Copy(input, m)
	}
	return []string{"shell", jsonOf(input)}
}

func background(command string) []string { return shell(command, obj{"background": true}) }

func tool(name string, input obj) []string { return []string{name, jsonOf(input)} }

func patch(body string) []string {
	return tool("apply_patch", obj{"input": "*** Begin Patch\n" + body + "\n*** End Patch"})
}

// work runs a turn in which the model makes the calls, one in each reply, and returns their tool/end.
func (s *server) work(calls ...[]string) []gjson.Result {
	s.t.Helper()
	before := len(s.seen("tool/end").Array())
	for _, call := range calls {
		s.script(use(call...))
	}
	s.script(say("Done"))
	s.send("Go")
	return s.seen("tool/end").Array()[before:]
}

// do makes one call, checks its status, and returns its text.
func (s *server) do(status string, call []string) string {
	s.t.Helper()
	end := s.work(call)[0]
	has(s.t, end, "status", `"`+status+`"`)
	return textOf(end)
}

// succeed runs a turn whose calls must all work.
func (s *server) succeed(calls ...[]string) {
	s.t.Helper()
	for _, end := range s.work(calls...) {
		has(s.t, end, "status", `"ok"`)
	}
}

func textOf(end gjson.Result) string {
	var texts []string
	for _, part := range end.Get("content.#.text").Array() {
		texts = append(texts, part.Str)
	}
	return strings.Join(texts, "\n")
}

// worker starts a session in the project, in a mode, for a user who gives the answer to every question.
func (w *world) worker(mode string, answer obj, settings ...obj) *server {
	s := w.start().answering(answer)
	s.call("session/create", about(append([]obj{{"cwd": ".", "permissionMode": mode}}, settings...)...))
	return s
}

func (s *server) answering(answer obj) *server {
	s.call("initialize", obj{"capabilities": obj{"approvals": true}})
	s.on("tool/approve", func(gjson.Result) any { return answer })
	return s
}

var allow, deny = obj{"decision": "allow"}, obj{"decision": "deny"}

// sh runs a command in the project as the user would, beside the server.
func (w *world) sh(command string) string {
	w.t.Helper()
	cmd := exec.CommandContext(w.ctx(), "bash", "-ec", command)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.cwd, w.env, w.attributes
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

const commitAll = `git config --global user.name T; git config --global user.email t@example.com; git init -q; git add -A; git commit -qm First --allow-empty`

// tree describes everything in the project but its .git: types, modes, contents and links.
func (w *world) tree() string {
	var lines []string
	must(w.t, filepath.Walk(w.cwd, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.Name() == ".git" && info.IsDir() {
			return filepath.SkipDir
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		lines = append(lines, fmt.Sprintf("%s %v %q", path[len(w.cwd):], info.Mode(), content))
		return nil
	}))
	return strings.Join(lines, "\n")
}

// relative returns a result with the project's path taken out.
func (w *world) relative(result gjson.Result) gjson.Result {
	return gjson.Parse(strings.ReplaceAll(result.Raw, w.cwd+"/", ""))
}

func (s *server) rewind(params obj) gjson.Result {
	s.t.Helper()
	return s.relative(s.call("session/rewind", about(params)))
}

func (s *server) redo() gjson.Result {
	s.t.Helper()
	return s.relative(s.call("session/redo", about()))
}
