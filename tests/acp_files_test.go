package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// acpBuffers opens a session in a folder, for an editor that gives these answers to every read and write of a file.
func (w *world) acpBuffers(cwd string, read, written any) *acpEditor {
	w.t.Helper()
	e := w.acp(obj{"fs": obj{"readTextFile": true, "writeTextFile": true}})
	e.on("fs/read_text_file", func(gjson.Result) any { return read })
	e.on("fs/write_text_file", func(gjson.Result) any { return written })
	e.newSession(obj{"cwd": cwd})
	e.setOption("mode", "full")
	return e
}

func TestACPEditsTheUnsavedBuffer(t *testing.T) {
	t.Parallel()
	// An editor knows a file only by the path under which it opened the folder.
	for _, folder := range []string{"project", "link"} {
		t.Run(folder, func(t *testing.T) {
			w := newWorld(t)
			must(t, os.Symlink(w.cwd, w.path("link")))
			w.write("project/a.txt", "saved\n")
			w.script(use(edit(w.path("project/a.txt"), "unsaved", "edited")...))
			e := w.acpBuffers(w.path(folder), obj{"content": "unsaved\n"}, nil)
			e.prompt("Go")
			path := w.path(folder + "/a.txt")
			has(t, e.seen("fs/read_text_file"), "0", jsonOf(obj{"sessionId": e.session, "path": path}))
			has(t, e.seen("fs/write_text_file"), "@this", jsonOf([]obj{{"sessionId": e.session, "path": path, "content": "edited\n"}}))
			equal(t, w.read("project/a.txt"), "saved\n")
		})
	}
}

func TestACPReadsTheBufferOrElseTheDisk(t *testing.T) {
	t.Parallel()
	buffer := obj{"content": "buffered"}
	for name, c := range map[string]struct {
		path, disk string // with no text, there is no file
		answer     any
		asked      bool
		want       string // "" for a failure
	}{
		"open":                  {"a", "stored", buffer, true, "buffered"},
		"never saved":           {"a", "", buffer, true, "buffered"},
		"unknown to the editor": {"a", "stored", errorCode(acpNotFound), true, "stored"},
		"refused":               {"a", "stored", errorCode(acpInternal), true, ""},
		"answered wrongly":      {"a", "stored", obj{"content": 7}, true, ""},
		"nowhere":               {"a", "", obj{"content": ""}, true, ""},
		"outside the folder":    {"../tmp/a", "stored", buffer, false, "stored"},
		"not UTF-8":             {"a", "caf\xe9 stored", buffer, false, "stored"},
		"huge":                  {"a", strings.Repeat("stored\n", 8<<20/7+1), buffer, false, "stored"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			if c.disk != "" {
				w.write("project/"+c.path, c.disk)
			}
			w.script(use("read", jsonOf(obj{"path": c.path})), say("Read"))
			e := w.acpBuffers(w.cwd, c.answer, nil)
			e.prompt("Go")
			result := w.last().Blocks("tool_result")[0]
			equal(t, e.seen("fs/read_text_file").Get("0").Exists(), c.asked)
			if equal(t, result.IsError, c.want == ""); c.want != "" {
				contains(t, result.Text, c.want)
			}
		})
	}
}

func TestACPWritesTheBufferOrElseTheDisk(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		path          string
		answer        any
		asked, onDisk bool
		status        string
	}{
		"taken":                 {"a", obj{}, true, false, "completed"},
		"unknown to the editor": {"a", errorCode(acpNotFound), true, true, "completed"},
		"refused":               {"a", errorCode(acpInternal), true, false, "failed"},
		"outside the folder":    {"../tmp/a", obj{}, false, true, "completed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script(use(write(c.path, "made")...))
			e := w.acpBuffers(w.cwd, errorCode(acpNotFound), c.answer)
			e.prompt("Go")
			equal(t, e.seen("fs/write_text_file").Get("0").Exists(), c.asked)
			equal(t, w.exists("project/"+c.path), c.onDisk)
			has(t, e.toolCalls(), "0.status", jsonOf(c.status))
		})
	}
}

func TestACPAsksOnlyForWhatTheEditorDeclared(t *testing.T) {
	t.Parallel()
	for capability, method := range map[string]string{"readTextFile": "fs/read_text_file", "writeTextFile": "fs/write_text_file"} {
		t.Run(capability, func(t *testing.T) {
			w := newWorld(t)
			w.write("project/a.txt", "old")
			w.script(use(edit("a.txt", "old", "new")...))
			e := w.acpSession(obj{"fs": obj{capability: true}})
			e.choose("allow_once")
			methods := []string{"fs/read_text_file", "fs/write_text_file"}
			for _, m := range methods {
				e.on(m, func(gjson.Result) any { return errorCode(acpNotFound) })
			}
			e.prompt("Go")
			for _, m := range methods {
				equal(t, e.seen(m).Get("0").Exists(), m == method)
			}
			equal(t, w.read("project/a.txt"), "new")
		})
	}
}
