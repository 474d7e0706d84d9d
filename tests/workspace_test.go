package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func write(path, content string) []string {
	return []string{"write", fmt.Sprintf(`{"path":%q,"content":%q}`, path, content)}
}

func edit(path, from, to string) []string {
	return []string{"edit", fmt.Sprintf(`{"path":%q,"old_text":%q,"new_text":%q}`, path, from, to)}
}

// editor starts a server for a client with the capabilities, and creates a session in the project.
func (w *world) editor(capabilities, settings obj) *server {
	s := w.start()
	s.call("initialize", obj{"capabilities": capabilities})
	s.call("session/create", about(obj{"cwd": "."}, settings))
	return s
}

func TestWithoutACwdTheRequestHoldsOnlyWhatTheClientGave(t *testing.T) {
	w := newWorld(t)
	w.write("project/AGENTS.md", "Use tabs.")
	s := w.open()
	s.send("Hello")
	has(t, gjson.Parse(w.last().Body), "system", "", "tools", "", "messages.0.content.#", "1")
	s.call("session/create", obj{"sessionId": "folder", "cwd": "."})
	s.call("session/send", obj{"sessionId": "folder", "content": "Hello"})
	equal(t, w.last().Tools, []string{"read", "write", "edit", "glob", "grep", "shell", "job", "fetch", "plan", "task"})
	equal(t, len(w.last().Body) < 5000, true)
}

func TestAnApprovalForTheSessionCoversThatCommandAlone(t *testing.T) {
	w := newWorld(t)
	w.configure("[permissions]\nallow_commands = [\"ls\"]\n")
	for _, command := range []string{"echo a", "echo a", "echo a b", "ls", "ls && touch x", "ls > x", "ls $(touch x)"} {
		w.script(use("shell", fmt.Sprintf(`{"command":%q}`, command)))
	}
	s := w.editor(obj{"approvals": true}, nil)
	s.on("tool/approve", func(p gjson.Result) any {
		if p.Get("input.command").Str == "echo a" {
			return obj{"decision": "allow_session"}
		}
		return obj{"decision": "deny", "message": "Not today"}
	})
	s.send("Go")
	has(t, s.seen("tool/approve"), "#.input.command", `["echo a","echo a b","ls && touch x","ls > x","ls $(touch x)"]`)
	contains(t, w.last().Body, "Not today")
	equal(t, w.exists("project/x"), false)
}

func TestAModeSetNowHoldsInsideTheTurn(t *testing.T) {
	w := newWorld(t)
	w.script(use(write("a", "1")...), use(write("b", "2")...))
	s := w.editor(obj{"approvals": true}, nil)
	id := s.begin("Go")
	ask := s.await("tool/approve")
	s.set(obj{"permissionMode": "read_only", "now": true})
	s.answer(ask, obj{"decision": "yes please"})
	s.result(id)
	has(t, s.seen("tool/end"), "#.status", `["denied","denied"]`)
	has(t, s.seen("tool/approve"), "#", "1")
}

func TestToolsSeeAndWriteTheEditorsBuffers(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "saved")
	w.script(use("read", `{"path":"a.txt"}`), use(edit("a.txt", "unsaved", "edited")...))
	s := w.editor(obj{"fs": true}, obj{"permissionMode": "workspace"})
	s.on("fs/read", func(gjson.Result) any { return obj{"text": "unsaved text"} })
	s.on("fs/write", func(gjson.Result) any { return obj{"written": true} })
	s.send([]obj{{"type": "file", "path": "a.txt"}})
	contains(t, w.request(1).Body, "unsaved text")
	has(t, s.seen("fs/write"), "#.[path,text]", fmt.Sprintf(`[[%q,"edited text"]]`, w.path("project/a.txt")))
	equal(t, w.read("project/a.txt"), "saved")
}

func TestWritesKeepTheModelsOrder(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "one\r\ntwo\r\n")
	calls := append(append(edit("a.txt", "one\ntwo", "uno\ntwo"), edit("a.txt", "uno", "eins")...), "read", `{"path":"a.txt"}`)
	w.script(use(calls...))
	w.editor(nil, obj{"permissionMode": "workspace"}).send("Go")
	equal(t, w.read("project/a.txt"), "eins\r\ntwo\r\n")
	contains(t, w.last().Blocks("tool_result")[2].Text, "eins")
}

func TestRewindRestoresOnlyWhatNobodyElseChanged(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"ours", "shared", "earlier", "untouched"} {
		w.write("project/"+name, "caf\xe9 old")
	}
	w.script(use(edit("earlier", "old", "kept")...), say("One"),
		use(edit("ours", "old", "new")...), use(edit("shared", "old", "new")...), use(write("made", "x")...), say("Two"),
		use(edit("ours", "new", "newer")...), say("Three"))
	s := w.editor(nil, obj{"permissionMode": "workspace"})
	s.send("First")
	second := s.send("Second").Get("turnId").Str
	s.send("Third")
	w.write("project/shared", "the user's work")
	w.write("project/untouched", "more of it")
	s = s.restart()
	s.call("session/rewind", about())
	equal(t, w.read("project/ours"), "caf\xe9 newer")
	result := s.call("session/rewind", about(obj{"turnId": second, "files": true}))
	has(t, result, "restored.#", "2", "conflicts", fmt.Sprintf("[%q]", w.path("project/shared")))
	got := []any{w.read("project/ours"), w.read("project/shared"), w.read("project/earlier"), w.read("project/untouched"), w.exists("project/made")}
	equal(t, got, []any{"caf\xe9 old", "the user's work", "caf\xe9 kept", "more of it", false})
}

func TestACommandCannotReadTheServersInput(t *testing.T) {
	w := newWorld(t)
	w.script(use("shell", `{"command":"sleep 600 & cat; echo ok"}`))
	s := w.editor(nil, obj{"permissionMode": "full"})
	s.send("Go")
	equal(t, strings.HasPrefix(w.last().Blocks("tool_result")[0].Text, "ok"), true)
}

func TestAnMCPServerThatDiesCostsAWarning(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"mcpServers": []obj{{"name": "dies", "command": "false", "env": obj{"TOKEN": "x"}}}})
	s.send("Hello")
	equal(t, s.warnings(), `["mcp_failed"]`)
	s = s.restart()
	s.send("Hello")
	contains(t, s.seen("session/warning").Raw, "give them again")
}

func TestAnEditIsUndoneAfterTheEditorHasSavedIt(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "\uFEFFsaved\r\n")
	w.script(use(edit("a.txt", "two", "three")...))
	s := w.editor(obj{"fs": true}, obj{"permissionMode": "workspace"})
	s.on("fs/read", func(gjson.Result) any { return obj{"text": "one\ntwo\n"} })
	s.on("fs/write", func(gjson.Result) any { return obj{"written": true} })
	s.send("Go")
	w.write("project/a.txt", "\uFEFFone\r\nthree\r\n")
	s.on("fs/read", func(gjson.Result) any { return obj{"text": nil} })
	s.on("fs/write", func(gjson.Result) any { return obj{"written": false} })
	has(t, s.call("session/rewind", about(obj{"files": true})), "conflicts", "[]")
	equal(t, w.read("project/a.txt"), "\uFEFFone\r\ntwo\r\n")
}

func TestTheHistoryKeepsEachStatusAndOnlySmallDiffs(t *testing.T) {
	w := newWorld(t)
	w.write("project/large", strings.Repeat("line\n", 20000)+"last\n")
	w.script(use(write("small", "x")...), use(edit("large", "last", "end")...), use(write("../outside", "x")...))
	s := w.editor(nil, obj{"permissionMode": "workspace"})
	s.send("Go")
	has(t, s.seen("tool/end"), "#.diff.path|#", "2")
	has(t, s.restart().get().Get(`messages.#(role=="tool")#.content.0`), "#.status", `["ok","ok","denied"]`, "#.diff.newText", `["x"]`)
}

func TestAnUnrelatedChangeOfConfigurationLeavesTheToolsAlone(t *testing.T) {
	w := newWorld(t)
	w.write("project/a", "old")
	w.script(use("read", `{"path":"a"}`), say("Read"), use(write("a", "new")...), say("Written"), use(write("b", "x")...))
	s := w.editor(nil, obj{"permissionMode": "workspace"})
	s.send("Go")
	w.configure("# a comment")
	s.send("Go")
	w.configure("[permissions]\ndeny_paths = [\"b\"]\n")
	s.send("Go")
	has(t, s.seen("tool/end"), "#.status", `["ok","ok","denied"]`)
}

func TestACommandThatCannotBeginHasNoToolStart(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"cwd": w.cwd, "permissionMode": "full"})
	must(t, os.Remove(w.cwd))
	w.script(use("shell", `{"command":"true"}`), say("It is gone."))
	s.send("Run it")
	contains(t, s.seen("tool/end").Raw, "the workspace is gone")
	equal(t, len(s.seen("tool/start").Array()), 0)
}
