package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"yoi/tests/fake"
)

var keepStore = flag.String("keep-store", "", "save a store of this version in that folder, as the fixture of a new format")

// writeStore fills a store with every kind of record, and returns what reading it must give.
func writeStore(w *world) (expected obj) {
	s := w.open(obj{"tools": lookup, "system": "Be brief.", "reasoning": obj{"effort": "low"}, "budget": obj{"maxUsd": 5}, "fallback": []string{}})
	s.answerTools("found")
	for _, format := range formats {
		w.script(thinkAndUse(), say("Answered by "+format))
		s.set(obj{"model": "t-" + format + "/m"})
		s.send([]obj{textPart("富士山について"), imagePart(pngData(2)), {"type": "file", "path": "a.go", "text": "package a\n", "startLine": 1, "endLine": 1}})
	}
	w.script(fake.Reply{Error: &fake.Error{Message: "Refused"}})
	s.failSend("rejected", "Fails")
	s.send("Taken back")
	s.call("session/rewind", about())
	s.call("session/fork", about(obj{"newSessionId": "compacted"}))
	w.script(say("The summary"), use(write("made.txt", "x")...), say("Written"))
	s.call("session/compact", obj{"sessionId": "compacted"})
	s.call("session/create", obj{"sessionId": "folder", "cwd": ".", "permissionMode": "workspace"})
	s.call("session/send", obj{"sessionId": "folder", "content": "Write"})
	s.call("session/list", obj{"query": "index"})

	w.script(hang("Cut by a crash"))
	s.begin("Last")
	reader := w.start()
	for reader.get().Get("running.blocks.0.text").Str == "" { // until it is saved
		must(w.t, w.t.Context().Err())
	}
	s.kill()
	expected = obj{"usage": reader.call("usage/get", obj{"since": "2000-01-01"}).Get("rows").Value()}
	for _, id := range []string{"s", "compacted", "folder"} {
		expected[id] = reader.call("session/get", obj{"sessionId": id}).Value()
	}
	reader.finish()
	return expected
}

func TestThisVersionsStore(t *testing.T) {
	source := newWorld(t)
	expected, _ := json.MarshalIndent(writeStore(source), "", " ")
	dir := *keepStore
	if dir == "" {
		dir = t.TempDir()
	}
	must(t, os.MkdirAll(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, "yoi.db"), []byte(source.read(storeFile)), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "expected.json"), expected, 0o644))
	checkStore(newSerialWorld(t), dir)
	if _, err := os.Stat("testdata/stores/" + source.sql("PRAGMA user_version")); err != nil {
		t.Error("this format has no fixture; run: go test ./tests -run ThisVersionsStore -keep-store testdata/stores/VERSION")
	}
}

// The stores in testdata/stores are a promise: every later version opens them whole, and goes on with them.
func TestReleasedStores(t *testing.T) {
	t.Parallel()
	dirs, _ := filepath.Glob("testdata/stores/*")
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { checkStore(newWorld(t), dir) })
	}
}

func checkStore(w *world, dir string) {
	t := w.t
	data, err := os.ReadFile(filepath.Join(dir, "yoi.db"))
	must(t, err)
	w.write(storeFile, string(data))
	data, err = os.ReadFile(filepath.Join(dir, "expected.json"))
	must(t, err)
	var expected obj
	must(t, json.Unmarshal(data, &expected))

	s := w.start()
	for name, want := range expected {
		got := s.call("usage/get", obj{"since": "2000-01-01"}).Get("rows")
		if name != "usage" {
			got = s.call("session/get", obj{"sessionId": name})
		}
		if !new(transcript).matches(want, got.Value(), nil) {
			t.Errorf("%s reads as %s", name, got.Raw)
		}
	}
	has(t, s.call("session/list", obj{"query": "富士山"}), "sessions.#", "2")
	for _, format := range formats {
		s.set(obj{"model": fmt.Sprintf("t-%s/m", format)})
		s.send("Still there?")
		contains(t, w.last().Body, "Cut by a crash", "Answered by gemini", "package a")
		lacks(t, w.last().Body, "Taken back")
		if format == fake.Anthropic {
			contains(t, w.last().Body, "signature")
		}
	}
	s.call("session/send", obj{"sessionId": "compacted", "content": "Still there?"})
	contains(t, w.last().Body, "The summary")
	contains(t, s.call("session/rewind", obj{"sessionId": "folder", "files": true}).Raw, "made.txt")
}
