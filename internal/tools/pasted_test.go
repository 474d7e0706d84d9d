//go:build unix

package tools_test

import (
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

func TestWhatReadAddsIsNotWrittenBack(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	const source = "package a\r\n\r\nvar x = 1\r\nvar y = 2\r\n"
	w.put("a.go", source)
	page := w.ok("read", at("a.go"))
	for _, pasted := range []string{
		page, strings.Replace(page, "x = 1", "x = 5", 1), "// New.\n" + page, "     1\tpackage a\n", "1\t// New.\n2\tpackage a\n3\t\n4\tvar x = 1\n",
	} {
		w.expect("write", writing("a.go", pasted), worker.ToolError, "line numbers")
		w.expect("write", writing("copy.go", pasted), worker.ToolError, "line numbers")
	}
	w.expect("edit", editing("a.go", "var x = 1\nvar y = 2", "3\tvar x = 1\n4\tvar y = 3"), worker.ToolError, "line numbers")
	w.expect("edit", editing("a.go", "var x = 1", "3\tvar x = 9"), worker.ToolError, "line numbers")
	for _, note := range []string{
		"[More follows; continue with offset 2.]", "[The file is empty.]\n", notUTF8, "var[cut; the line has 20000 bytes, which grep or shell can search]\n",
	} {
		w.expect("write", writing("a.go", "package a\n"+note), worker.ToolError, "a note from read")
		w.expect("edit", editing("a.go", "var y = 2", note), worker.ToolError, "a note from read")
	}
	w.holds("a.go", source)
	w.holds("copy.go", missing)
	w.ok("write", writing("b.go", `const note = "[The file is empty.]"`))
}

func TestTablesCanBeWritten(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	for _, name := range []string{"a.tsv", "a.txt", "fixture"} {
		w.ok("write", writing(name, "1\tAda\n2\tBo\n"))
		w.ok("write", writing(name, "1\tAda\n2\tBo\n3\tCy\n"))
		w.ok("edit", editing(name, "2\tBo", "2\tBea"))
		w.expect("write", writing(name, w.ok("read", at(name))), worker.ToolError, "line numbers")
		w.holds(name, "1\tAda\n2\tBea\n3\tCy\n")
	}
	w.ok("write", writing("names.tsv", "name\nAda\nBo\n"))
	w.ok("write", writing("names.tsv", "id\tname\n1\tAda\n2\tBo\n"))
}

func TestALargeWindowReadsMoreAtOnce(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("a", strings.Repeat(strings.Repeat("x", 46)+"\n", 1200))
	for window, whole := range map[int]bool{0: false, 32_768: false, 128_000: true} {
		w.WindowTokens = window
		page := llm.JoinText(w.run("read", at("a")).Content, "")
		if strings.Contains(page, "\n1200\t") != whole || !whole && len(page) > 15_100 {
			t.Errorf("a window of %d got %d bytes", window, len(page))
		}
	}
}
