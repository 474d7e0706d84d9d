//go:build unix

package tools_test

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/worker"
)

func TestRead(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	w.put("a", "\uFEFFone\r\ntw\xffo\r\nthree")
	w.gives("read", at("a"), notUTF8+"1\tone\n2\ttw\uFFFDo\n3\tthree\n")
	w.put("a", "one\ntwo\nthree")
	w.gives("read", args{"path": "a", "offset": 3}, "3\tthree\n")
	w.gives("read", args{"path": "a", "limit": 1}, "1\tone\n[More follows; continue with offset 2.]")
	w.expect("read", args{"path": "a", "offset": 4}, worker.ToolError, "has 3 lines")
	w.put("empty", "")
	w.gives("read", at("empty"), "[The file is empty.]")
	w.put("wide", strings.Repeat("日", 1<<20)+"\nnext")
	if got := w.expect("read", at("wide"), worker.ToolOK, "日[cut; the line has 3145729 bytes"); !strings.HasSuffix(got, "offset 2.]") {
		t.Error("no way on")
	}
	w.put("huge", strings.Repeat("123456789\n", 1e6)+"end")
	w.expect("read", at("huge"), worker.ToolOK, "continue with offset")
	w.gives("read", args{"path": "huge", "offset": 1e6 + 1}, "1000001\tend\n")
	w.expect("edit", editing("huge", "end", ""), worker.ToolError, "limit of 8 MiB")
	w.put("binary", "a\x00b")
	w.expect("read", at("binary"), worker.ToolError, "binary")
	w.expect("read", at("none"), worker.ToolError, "no such file")
	w.expect("read", at("."), worker.ToolError, "is a folder")
	os.Symlink("loop", w.path("loop"))
	w.expect("read", at("loop"), worker.ToolError, "too many levels")
	os.Symlink("ring/x", w.path("ring"))
	w.expect("read", at("ring/y"), worker.ToolError, "too many levels")
}

func TestReadImage(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	var data bytes.Buffer
	png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2)))
	for _, name := range []string{"a.JPG", "unnamed"} {
		w.put(name, data.String())
		if got := w.run("read", at(name)).Content[0]; got.MediaType != "image/png" {
			t.Error(got)
		}
	}
	w.put("text.png", "hello")
	w.expect("read", at("text.png"), worker.ToolError, "not a PNG")
	w.put("big.png", data.String()+strings.Repeat("x", 9<<20))
	w.expect("read", at("big.png"), worker.ToolOK, "compressed again")
	w.put("big.png", data.String()+strings.Repeat("x", 32<<20))
	w.expect("read", at("big.png"), worker.ToolError, "scale it down")
}

func TestFIFOsAndDevicesNeverBlock(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	for _, name := range []string{"fifo", ".gitignore", "AGENTS.md"} {
		syscall.Mkfifo(w.path(name), 0o600)
	}
	for _, path := range []string{"fifo", "/dev/zero"} {
		w.expect("read", at(path), worker.ToolError, "not a regular file")
		w.expect("grep", args{"pattern": "x", "path": path}, worker.ToolError, "not a regular file")
		if _, err := w.ReadAttachment(t.Context(), path); err == nil {
			t.Error("attached", path)
		}
	}
	w.expect("write", writing("fifo", ""), worker.ToolError, "not a regular file")
	w.gives("grep", args{"pattern": "x"}, "No line matches.")
	if got := w.Sources().Text(); got != "" {
		t.Error(got)
	}
}

func TestChangesKeepAllElse(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("real", "\uFEFFone\r\ntwo\r\n“q” Ａ  \r\n\xe9\r\n")
	os.Chmod(w.path("real"), 0o751)
	os.Symlink(w.path("real"), w.path("link"))
	w.ok("edit", editing("link", "one\ntwo", "1\n2\n3"))
	w.holds("real", "\uFEFF1\r\n2\r\n3\r\n“q” Ａ  \r\n\xe9\r\n")
	w.put("real", "\uFEFFone\r\n")
	w.ok("read", at("real"))
	w.ok("write", writing("link", "a\nb\n"))
	w.holds("real", "\uFEFFa\r\nb\r\n")
	info, _ := os.Stat(w.path("real"))
	to, _ := os.Readlink(w.path("link"))
	entries, _ := os.ReadDir(w.cwd)
	if info.Mode() != 0o751 || to != w.path("real") || len(entries) != 2 {
		t.Error(info.Mode(), to, entries)
	}
	os.Chmod(w.path("real"), 0o444)
	w.expect("edit", editing("real", "a", "c"), worker.ToolError, "read-only")
}

func TestNoLostUpdate(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("a", "1 2")
	w.expect("write", writing("a", "x"), worker.ToolError, "read it before")
	w.ok("read", at("a"))
	w.ok("edit", editing("a", "1", "one"))
	w.ok("edit", editing("a", "2", "two"))
	w.holds("a", "one two")
	w.ok("write", writing("a", "mine"))
	w.ok("write", writing("a", "mine again"))
	w.put("a", "the user's")
	w.ok("edit", editing("a", "the", "The"))
	w.expect("write", writing("a", "x"), worker.ToolError, "read it before")
	w.CheckpointErr = errors.New("disk full")
	w.expect("edit", editing("a", "The", "A"), worker.ToolError, "disk full")
	w.holds("a", "The user's")
}

func TestBuffers(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("a", "saved\r\n")
	w.Buffers = map[string]string{w.path("a"): "unsaved\n"}
	w.gives("read", at("a"), "1\tunsaved\n")
	if data, _ := w.ReadAttachment(t.Context(), "a"); string(data) != "unsaved\n" {
		t.Errorf("attached %q", data)
	}
	w.ok("edit", editing("a", "unsaved", "edited"))
	edited := w.Buffers[w.path("a")]
	w.undo()
	if undone := w.Buffers[w.path("a")]; edited != "edited\n" || undone != "unsaved\n" {
		t.Error(edited, undone)
	}
	w.holds("a", "saved\r\n")
	w.Declines = true
	w.ok("edit", editing("a", "unsaved", "edited"))
	w.holds("a", "edited\r\n")
}

func TestAttachmentWithoutWorkspace(t *testing.T) {
	w := newWorld(t, protocol.ModeReadOnly)
	w.put("a", "x")
	t.Chdir(w.cwd)
	bare := tools.Open("", tools.Config{}, w.Host)
	for _, path := range []string{"a", w.path("a")} {
		if data, err := bare.ReadAttachment(t.Context(), path); string(data) != "x" {
			t.Error(path, err)
		}
	}
	if _, err := bare.ReadAttachment(t.Context(), "b"); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
}

func TestUndoSparesOthersWork(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	for _, name := range []string{"twice", "since", "between", "deleted"} {
		w.put(name, "1")
		w.ok("edit", editing(name, "1", "2"))
	}
	w.ok("write", writing("new", "x"))
	w.ok("edit", editing("twice", "2", "3"))
	w.put("since", "2 user")
	w.put("between", "2 user")
	w.ok("edit", editing("between", "2", "3"))
	os.Remove(w.path("deleted"))

	restored, conflicts := w.undo()
	if !slices.Equal(restored, []string{w.path("twice"), w.path("new")}) ||
		!slices.Equal(conflicts, []string{w.path("since"), w.path("between"), w.path("deleted")}) {
		t.Error(restored, conflicts)
	}
	for name, want := range map[string]string{"twice": "1", "new": missing, "since": "2 user", "between": "3 user", "deleted": missing} {
		w.holds(name, want)
	}
}

func TestGlobAndGrep(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk, withRules(tools.Rules{DenyPaths: []string{"*.sql"}}))
	for name := range strings.FieldsSeq(".git/HEAD .env a.go a.log keep.log dump.sql build/x.go src/build/y.go src/b.txt src/gen.go ../outside/z.go") {
		w.put(name, "no\r\nneedle\r\n")
	}
	w.put(".gitignore", "\uFEFF*.log \r\n!keep.log\r\n/build/\r\n")
	w.put("src/.gitignore", "gen.go")
	w.put("binary", "needle\x00")
	os.Symlink("../outside", w.path("out"))
	os.Symlink(".env", w.path("harmless"))
	w.gives("grep", args{"pattern": "needle$"}, "a.go:2:needle\nkeep.log:2:needle\nsrc/b.txt:2:needle\nsrc/build/y.go:2:needle")
	w.gives("grep", args{"pattern": "(?i)NEEDLE", "path": "src", "glob": "*.{go,log}"}, "src/build/y.go:2:needle")
	w.gives("grep", args{"pattern": "needle", "path": "src", "glob": "src/*.txt"}, "src/b.txt:2:needle")
	w.gives("grep", args{"pattern": "needle", "path": "a.log"}, "a.log:2:needle")
	w.gives("grep", args{"pattern": "needle", "path": "build"}, "build/x.go:2:needle")
	w.expect("grep", args{"pattern": "("}, worker.ToolError, "missing closing )")
	w.gives("glob", args{"pattern": "**/*.{go,sql}"}, "a.go\nsrc/build/y.go")
	w.gives("glob", args{"pattern": "./src/*"}, "src/.gitignore\nsrc/b.txt\nsrc/build/")
	w.gives("glob", args{"pattern": w.path("a.go")}, "a.go")
	w.expect("glob", args{"pattern": "["}, worker.ToolError, "not a valid glob")

	w.put("wide", strings.Repeat("日", 1<<20)+"pin"+strings.Repeat("日", 1<<20))
	if got := w.expect("grep", args{"pattern": "pin"}, worker.ToolOK, "日pin日"); len(got) > 400 || strings.Contains(got, "\uFFFD") {
		t.Error(got)
	}
	w.put("many", strings.Repeat("hay\n", 1000))
	w.expect("grep", args{"pattern": "hay"}, worker.ToolOK, "many:200:hay\n[Only the first 200")
}

func TestNestedRepositoryHasItsOwnRules(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	for name := range strings.FieldsSeq(".git/HEAD a.log inner/a.log inner/b.log inner/c.log module/.git module/a.log plain/a.log") {
		w.put(name, "needle")
	}
	w.put(".gitignore", "*.log")
	w.put("inner/.gitignore", "b.log")
	w.put("inner/.git/info/exclude", "c.log")
	w.gives("glob", args{"pattern": "**/*.log"}, "inner/a.log\nmodule/a.log")
	w.gives("grep", args{"pattern": "needle"}, "inner/a.log:1:needle\nmodule/a.log:1:needle")
}
