package tests

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

func choosing(option string) obj { return obj{"decision": "allow", "option": option} }

func TestAllEditsAreAllowedOnceAndAcrossRestarts(t *testing.T) {
	w := newWorld(t)
	w.write("odd [name] {x}/a", "")
	s := w.worker("ask", choosing("edits"), obj{"cwd": w.path("odd [name] {x}")})
	var calls [][]string
	for i := range 14 {
		calls = append(calls, write(fmt.Sprintf("d%d/f%d", i%9, i), "old"))
	}
	s.succeed(calls...)
	has(t, s.seen("tool/approve"), "#.options.#.id", `[["edits"]]`, "0.reason", `"the permission mode is ask"`)

	s = s.restart().answering(deny)
	s.succeed(edit("d0/f0", "old", "new"), patch("*** Delete File: d1/f1"))
	for _, call := range [][]string{write(".env", ""), write(".git/config", ""), write("../project/a", ""), shell("ls")} {
		s.do("denied", call)
	}
	has(t, s.seen("tool/approve"), "#.options.#.id", `[["prefix"]]`)

	// A copy of the session starts without them.
	s.call("session/fork", about(obj{"newSessionId": "copy"}))
	w.script(use(write("b", "")...))
	s.call("session/send", obj{"sessionId": "copy", "content": "Go"})
	has(t, s.seen("tool/end"), `#(sessionId=="copy").status`, `"denied"`)
}

func TestAPrefixCoversItsSubcommandAlone(t *testing.T) {
	w := newWorld(t)
	s := w.worker("ask", choosing("prefix"))
	s.succeed(shell("git version"), shell("git version --build-options"))
	contains(t, s.seen("tool/approve").Get("#.options.0.label").Raw, "`git version`")
	has(t, s.seen("tool/approve"), "#", "1")
	s.succeed(shell("sh -c true"))
	equal(t, s.warnings(), `["grant_not_saved"]`)

	s = s.restart().answering(deny)
	s.succeed(shell("git version"))
	for _, command := range []string{"git init", "git version; touch x", "git version > x", "sh -c true"} {
		s.do("denied", shell(command))
	}
}

func TestAFolderCoversReadingAlone(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"lib/a", "lib/deep/b", "lib/.env", "other/c", "home/d"} {
		w.write(name, "x")
	}
	read := func(path string) []string { return tool("read", obj{"path": path}) }
	s := w.worker("ask", choosing("folder"))
	s.succeed(read("../lib/a"), read("../lib/deep/b"), tool("grep", obj{"pattern": "x", "path": "../lib"}))
	s.on("tool/approve", func(gjson.Result) any { return deny })
	for _, call := range [][]string{write("../lib/new", ""), read("../lib/.env"), read("../other/c"), read("~/d")} {
		s.do("denied", call)
	}
	has(t, s.seen("tool/approve"), "#", "5", "#(options)#.input.path", `["../lib/a","../other/c"]`)
}

func TestASavedOptionHoldsForEverySession(t *testing.T) {
	w := newWorld(t)
	w.configure("# Mine\n[permissions]\nallow_commands = [\"ls\"] # safe\n")
	s := w.worker("ask", obj{"decision": "allow", "option": "prefix", "save": true})
	s.succeed(shell("ls && git version"))
	contains(t, w.read("home/.config/yoi/config.toml"), "# Mine\n[permissions]\nallow_commands = [\"git version\", \"ls\"] # safe\n")
	s.call("session/delete", about())
	w.worker("ask", deny).succeed(shell("git version"))
}

func TestASubfoldersInstructionsComeWhenItIsFirstTouched(t *testing.T) {
	w := newWorld(t)
	for name, text := range map[string]string{"web/AGENTS.md": "Use Vue.", "web/src/a.js": "", "api/CLAUDE.md": "Use Go.", "b": ""} {
		w.write("project/"+name, text)
	}
	s := w.worker("full", deny)
	s.succeed(tool("read", obj{"path": "b"}))
	lacks(t, w.last().Body, "Use Vue", "Use Go")
	contains(t, s.do("ok", tool("read", obj{"path": "web/src/a.js"})), "web/AGENTS.md:\nUse Vue.")
	contains(t, w.last().Body, "Use Vue")
	s.call("session/rewind", about())
	contains(t, s.do("ok", write("web/b.js", "")), "Use Vue.")
	lacks(t, s.do("ok", shell("ls web")), "Use Vue.")
	contains(t, s.do("ok", shell("ls api")), "Use Go.")
}
