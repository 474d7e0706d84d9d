package tests

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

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
	s.call("session/create", obj{"sessionId": "parent", "cwd": "."})
	w.script(use(planOf("Delegate", "in_progress")...), use(task("Look around", "explorer")...), say("Nothing here"), say("Delegated"))
	child := s.call("session/send", obj{"sessionId": "parent", "content": "Delegate"}).Get("calls.#(subagentId).subagentId").Str
	writeRareRecords(w, s)
	writeCommandRecords(w, s)
	s.call("session/list", obj{"query": "index"})

	w.script(hang("Cut by a crash"))
	s.begin("Last")
	reader := w.start()
	for reader.get().Get("running.blocks.0.text").Str == "" { // until it is saved
		must(w.t, w.t.Context().Err())
	}
	s.kill()
	expected = obj{"usage": reader.call("usage/get", obj{"since": "2000-01-01"}).Get("rows").Value()}
	for _, id := range []string{"s", "compacted", "folder", "rare", "commands", "parent", child} {
		expected[id] = reader.call("session/get", obj{"sessionId": id}).Value()
	}
	reader.finish()
	return expected
}

// writeRareRecords leaves withheld parts, a reset, a cut block, a denial, a quota, an outage and a fallback's summary.
func writeRareRecords(w *world, s *server) {
	w.signIn(time.Hour)
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "small", Window: 4096}} })
	rare := obj{"sessionId": "rare"}
	turn := func(params obj, replies ...fake.Reply) {
		w.script(replies...)
		s.reply(s.post("session/send", about(rare, params)))
	}
	s.call("session/create", about(rare, obj{"model": codex, "cwd": ".", "permissionMode": "read_only"}))
	turn(obj{"content": strings.Repeat("too long ", 500)}, refuse(fake.Overflow))
	turn(obj{"content": []obj{imagePart(pngData(2))}}, fake.Reply{Error: &fake.Error{Message: "Bad image"}})
	turn(obj{"content": strings.Repeat("old words ", 1500), "responseFormat": obj{"type": "json_schema", "schema": obj{"type": "integer"}}},
		refuse(fake.BadSignature), use(write("denied", "x")...),
		fake.Reply{Text: "1", Header: map[string]string{"x-codex-primary-used-percent": "99", "x-codex-primary-window-minutes": "300"}})
	w.script(hang("Cancelled "))
	id := s.post("session/send", about(rare, obj{"content": "Go"}))
	for s.await("block/delta").Get("params.delta").Str != "Cancelled " {
		continue
	}
	s.call("session/cancel", rare)
	s.reply(id)
	s.call("session/configure", about(rare, obj{"fallback": []string{"ollama/small"}}))
	w.respond(func(fake.Request) fake.Reply { return say("In short") })
	turn(obj{"content": "Fall back"}, spentUntil(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)))
	w.respond(nil)
}

// writeCommandRecords leaves a retry, a command's changes with a text that is kept in chunks, a redo, and a rewind to redo.
func writeCommandRecords(w *world, s *server) {
	session := obj{"sessionId": "commands"}
	s.call("session/create", about(session, obj{"cwd": ".", "permissionMode": "full", "budget": obj{"maxUsd": 5, "pool": "batch"}}))
	w.script(refuse(fake.Auth), use(shell("seq 3000 | tee numbers; rm made.txt")...), say("Counted"))
	s.fail("auth", "session/send", about(session, obj{"content": "Count"}))
	s.call("session/retry", session)
	s.call("session/rewind", about(session, obj{"commands": true}))
	s.call("session/redo", session)
	s.call("session/send", about(session, obj{"content": "To be redone"}))
	s.call("session/rewind", session)
}

func checkCommandRecords(w *world, s *server) {
	session := obj{"sessionId": "commands"}
	changes := s.call("session/changes", session)
	has(w.t, changes, "diffs.#", "2", "diffs.0.deleted", "true")
	contains(w.t, changes.Get("diffs.1.newText").Str, "\n2999\n3000\n")
	s.call("session/redo", session)
	s.call("session/send", about(session, obj{"content": "Still there?"}))
	contains(w.t, w.last().Body, "To be redone", `2999\n3000`)
	equal(w.t, s.call("usage/get", obj{"pool": "batch", "since": "2000-01-01"}).Get("rows.0.costUsd").Num > 0, true)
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
	if len(dirs) == 0 {
		t.Fatal("testdata/stores holds no store")
	}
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
		// These sessions store no list of tools. They show the default one, which may grow.
		if session, _ := want.(obj); session["builtinTools"] != nil {
			for _, tool := range session["builtinTools"].([]any) {
				contains(t, got.Get("builtinTools").Raw, jsonOf(tool))
			}
			delete(session, "builtinTools")
		}
		if !new(transcript).matches(want, got.Value(), nil) {
			t.Errorf("%s reads as %s", name, got.Raw)
		}
	}
	if expected["commands"] != nil { // from format 3
		checkCommandRecords(w, s)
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
	w.fake.Configure(func(o *fake.Options) { o.Models = []fake.Model{{ID: "small", Window: 4096}} })
	w.signIn(time.Hour)
	has(t, s.call("providers/list", nil), `providers.#(id=="codex").[status,quota.windows.0.usedPercent]`, `["spent",99]`)
	s.call("session/send", obj{"sessionId": "rare", "content": "On the fallback"})
	contains(t, w.last().Body, "In short")
	s.call("session/configure", obj{"sessionId": "rare", "model": "t-gemini/m"})
	s.call("session/send", obj{"sessionId": "rare", "content": "On a large model"})
	contains(t, w.last().Body, "too long to be read", "An image was here", "old words old words", "JSON Schema", "Cancelled ")
	s.call("session/send", obj{"sessionId": "compacted", "content": "Still there?"})
	contains(t, w.last().Body, "The summary")
	contains(t, s.call("session/rewind", obj{"sessionId": "folder", "files": true}).Raw, "made.txt")
}
