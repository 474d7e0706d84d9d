//go:build unix

package tools_test

import (
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/worker"
)

func TestBufferThatDeclinesWrites(t *testing.T) {
	for _, restart := range []bool{false, true} {
		w := newWorld(t, protocol.ModeWorkspace)
		w.put("a", "saved\r\n")
		w.Buffers, w.Declines = map[string]string{w.path("a"): "1 2\n"}, true
		w.ok("edit", editing("a", "1", "one"))
		w.gives("read", at("a"), "1\tone 2\n")
		w.ok("edit", editing("a", "2", "two"))
		w.holds("a", "one two\r\n")
		w.ok("write", writing("a", "3\n"))
		if restart {
			w.Workspace = tools.Open(w.cwd, tools.Config{}, w.Host)
		}
		if restored, _ := w.undo(); len(restored) != 1 {
			t.Error(restored)
		}
		w.holds("a", "1 2\r\n")

		w.put("a", "formatted\r\n")
		w.gives("read", at("a"), "1\tformatted\n")
		for _, typed := range []string{"typed\n", "1 2\n"} {
			w.Buffers[w.path("a")] = typed
			w.gives("read", at("a"), "1\t"+typed)
		}
	}
}

func TestReplacingTakesEveryLine(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	line := func(n int) { w.ok("read", args{"path": "a", "offset": n, "limit": 1}) }
	w.put("a", "1\n2\n3\n")
	line(3)
	line(1)
	w.expect("write", writing("a", "x"), worker.ToolError, "only part of a, and not all of line 2")
	w.put("a", "one\n2\n3\n")
	line(2)
	w.expect("write", writing("a", "x"), worker.ToolError, "line 1")
	line(3)
	line(1)
	line(2)
	w.ok("write", writing("a", "x"))

	for _, content := range []string{strings.Repeat("many\n", 9000), strings.Repeat("wide", 9000)} {
		w.put("a", content)
		w.ok("read", at("a"))
		w.expect("write", writing("a", "x"), worker.ToolError, "only part")
	}
	w.put("a", "")
	w.ok("read", at("a"))
	w.ok("write", writing("a", "x"))
}

func TestOtherEncodingsAreSpared(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	for _, content := range []string{"\xff\xfea\x00\n\x00", "a\x00b"} {
		w.put("a", content)
		w.expect("edit", editing("a", "a", "bc"), worker.ToolError, "binary, or text in UTF-16")
		w.expect("write", writing("a", "x"), worker.ToolError, "binary, or text in UTF-16")
		w.holds("a", content)
	}
	w.put("a", "caf\xe9\n")
	w.ok("read", at("a"))
	w.expect("write", writing("a", "caf\uFFFD!\n"), worker.ToolError, "not UTF-8")
	w.holds("a", "caf\xe9\n")
}

func TestMistakenArguments(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	for _, tool := range tools.Names() {
		w.expect(tool, args{"timeout": 1}, worker.ToolError, "timeout")
	}
	for _, path := range []string{"new/", "new/.", "new/sub/.."} {
		w.expect("write", writing(path, "x"), worker.ToolError, "names a folder")
		w.holds("new", missing)
	}
}
