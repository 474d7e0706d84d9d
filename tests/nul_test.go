package tests

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestOnlyWhatAClientActsOnCarriesANUL(t *testing.T) {
	w := newWorld(t)
	w.script(use("shell", `{"command":"printf 'a\\0b'"}`, "write", `{"path":"a","content":"c\u0000d"}`, "lookup", `{"q":"e\u0000f"}`), say("g\x00h"))
	s := w.editor(obj{"approvals": true, "fs": true}, obj{"tools": lookup})
	s.on("tool/approve", func(gjson.Result) any { return obj{"decision": "allow"} })
	s.on("fs/read", func(gjson.Result) any { return obj{"text": nil} })
	s.on("fs/write", func(gjson.Result) any { return obj{"written": false} })
	s.answerTools("i\x00j")
	s.send("k\x00l")
	contains(t, s.get().Raw, "a␀b", "c␀d", "e␀f", "g␀h", "i␀j", "k␀l")
	for _, m := range s.all() {
		if method := m.Get("method").Str; method != "fs/write" && method != "tool/call" {
			lacks(t, strings.ReplaceAll(m.Raw, `\\`, ""), `\u0000`)
		}
	}
	has(t, s.seen("fs/write"), "0.text", `"c\u0000d"`)
	has(t, s.seen("tool/call"), "0.input.q", `"e\u0000f"`)
	equal(t, w.read("project/a"), "c\x00d")
}
