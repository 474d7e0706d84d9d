//go:build unix

package tools_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"yoi/internal/protocol"
	"yoi/worker"
)

const notUTF8 = "[The file is not UTF-8. Its invalid bytes are shown as \uFFFD, and edit can add only ASCII.]\n"

func TestAFileInAnUnknownEncoding(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	const shiftJIS = "// \x83\x5c\x81\x5b\x83\x58\nx = 1\n" // the first character ends in the byte of a backslash
	w.put("a.c", shiftJIS)
	w.expect("read", args{"path": "a.c", "offset": 2}, worker.ToolOK, notUTF8+"2\tx = 1")
	w.expect("edit", editing("a.c", "x = 1", "x = 1 // 日本語"), worker.ToolError, "mix two encodings")
	w.expect("edit", editing("a.c", `\`, "/"), worker.ToolError, "half of a character")
	w.holds("a.c", shiftJIS)
	w.ok("edit", editing("a.c", "x = 1", "x = 2"))
	w.holds("a.c", strings.Replace(shiftJIS, "x = 1", "x = 2", 1))
}

func TestUTF16IsReadButNotChanged(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		saved, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("one\r\n日本\r\n" + strings.Repeat("hay\r\n", 50_000) + "end")
		w.put("a", saved)
		w.expect("read", at("a"), worker.ToolOK, "cannot change.]\n1\tone\n2\t日本\n")
		w.gives("grep", args{"pattern": "^(one|日本|end)$"}, "a:1:one\na:2:日本\na:50003:end")
		w.expect("edit", editing("a", "one", "two"), worker.ToolError, "a is in UTF-16")
	}
	w.put("a", "\xff\xfe\x00\x00a\x00\x00\x00")
	w.expect("read", at("a"), worker.ToolError, "binary")
}

func TestANULPastTheStartIsShownAndKept(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	start := strings.Repeat("-", 9000)
	w.put("a", start+"\nx\x00y\nz\n")
	w.expect("read", at("a"), worker.ToolOK, "2\tx␀y\n")
	w.gives("grep", args{"pattern": "x"}, "a:2:x␀y")
	w.expect("edit", editing("a", "x␀y", "x"), worker.ToolError, "choose text without them")
	w.expect("write", writing("a", start+"\nx␀y\n"), worker.ToolError, "NUL bytes")
	w.ok("edit", editing("a", "z", "Z"))
	w.holds("a", start+"\nx\x00y\nZ\n")
}

func TestADecodedBufferIsNotSavedAsUTF8(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("a", "caf\xe9 1")
	w.Buffers, w.Declines = map[string]string{w.path("a"): "café 1"}, true
	w.expect("edit", editing("a", "1", "2"), worker.ToolError, "into UTF-8")
	w.holds("a", "caf\xe9 1")
}
