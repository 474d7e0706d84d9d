package tests

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"yoi/tests/fake"
)

const mebibyte = 1 << 20

// storeMiB returns the size of the database and its log.
func (w *world) storeMiB() (size float64) {
	for _, suffix := range []string{"", "-wal"} {
		if info, err := os.Stat(w.path(storeFile + suffix)); err == nil {
			size += float64(info.Size()) / mebibyte
		}
	}
	return size
}

func (w *world) storeHoldsTheSecret() bool {
	log, _ := os.ReadFile(w.path(storeFile + "-wal"))
	return strings.Contains(w.read(storeFile)+string(log), "confidential")
}

// editOften changes a file of 1 MiB in so many turns, each time in another place, and returns what it held at first.
func editOften(s *server, edits int) string {
	var file strings.Builder
	for i := range edits {
		fmt.Fprintf(&file, "<mark %d>%s", i, prose(uint64(i), mebibyte/edits))
	}
	s.write("project/big.txt", file.String())
	s.respond(func(r fake.Request) fake.Reply {
		if last := r.Messages[len(r.Messages)-1]; strings.Contains(last.Text(), "<mark") && !isSummaryCall(r) {
			return use("edit", jsonOf(obj{"path": "big.txt", "old_text": last.Blocks[0].Text, "new_text": "<an edit>"}))
		}
		return say("Done")
	})
	for i := range edits {
		s.call("session/send", about(obj{"content": fmt.Sprintf("<mark %d>", i), "turnId": fmt.Sprint(i)}))
		s.forget()
	}
	return file.String()
}

// forget drops the messages so far, which may be large.
func (s *server) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.messages = nil
	clear(s.awaited)
	clear(s.replies)
}

func screenshot(n int) obj {
	return imagePart(append(pngData(2), prose(uint64(n), mebibyte)...))
}

// addScreenshots gives a session so many turns with an image each. Its model sees none, which keeps this quick.
func addScreenshots(s *server, count int) {
	s.models("[[model]]\nprovider = \"t-gemini\"\nid = \"blind\"\ncapability = { vision = false }\ncontext_window = 10000000\nprice = { input = 1, output = 1 }\n")
	s.set(obj{"model": "t-gemini/blind"})
	for i := range count {
		s.send([]obj{textPart("Look"), screenshot(i)})
		s.forget()
	}
	s.set(obj{"model": "t-anthropic/m"})
}

func chat(messages int) (history []obj) {
	for i := range messages {
		history = append(history, obj{"role": []string{"user", "assistant"}[i%2], "content": "a confidential remark " + prose(uint64(i), 3000)})
	}
	return history
}

var editing = obj{"cwd": ".", "permissionMode": "full"}

func TestEditsOfALargeFileStoreLittleAndAreAllUndone(t *testing.T) {
	w := newWorld(t)
	s := w.open(editing)
	original := editOften(s, 30)
	s.finish()
	equal(t, w.storeMiB() < 3, true)
	s = w.start()
	has(t, s.call("session/rewind", about(obj{"turnId": "20", "files": true})), "restored.#", "1")
	equal(t, strings.Count(w.read("project/big.txt"), "<an edit>"), 20)
	has(t, s.call("session/rewind", about(obj{"turnId": "0", "files": true})), "restored.#", "1")
	equal(t, w.read("project/big.txt") == original, true)
}

func TestAFailedEditLeavesNothingToUndo(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "one")
	w.write("project/b.txt", "one")
	must(t, os.Chmod(w.path("project/a.txt"), 0o400))
	must(t, os.Chmod(w.path("project/b.txt"), 0o400))
	edit := func(path string) []string {
		return []string{"edit", jsonOf(obj{"path": path, "old_text": "one", "new_text": "two"})}
	}
	w.script(use(append(edit("a.txt"), edit("b.txt")...)...), say("Failed"), use(edit("a.txt")...))
	s := w.open(editing)
	s.call("session/send", about(obj{"content": "Edit", "turnId": "first"}))
	must(t, os.Chmod(w.path("project/a.txt"), 0o600))
	must(t, os.Chmod(w.path("project/b.txt"), 0o600))
	w.write("project/b.txt", "the user's own")
	s.send("Edit again")
	has(t, s.call("session/rewind", about(obj{"turnId": "first", "files": true})), "restored", jsonOf([]string{w.path("project/a.txt")}), "conflicts", "[]")
	equal(t, w.read("project/a.txt"), "one")
}

func TestImagesAreReadOnlyWhenTheyAreNeeded(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	addScreenshots(s, 40)
	s = s.restart()
	has(t, s.call("session/get", about(obj{"limit": 2})), "messages.0.content.1.data", jsonOf(screenshot(39)["data"]))
	if peak := s.mebibytes("VmHWM"); peak > 50 && !raceEnabled() {
		t.Errorf("reading the last turn took %.0f MiB", peak)
	}
	s.send("And now?")
	contains(t, w.last().Body, screenshot(39)["data"].(string), "An older image")

	// A fork shares them, and keeps them when the original goes.
	size := w.storeMiB()
	s.call("session/fork", about(obj{"newSessionId": "fork"}))
	s.call("session/delete", about())
	equal(t, w.storeMiB() < size+5, true)
	has(t, s.call("session/get", obj{"sessionId": "fork", "limit": 4}), "messages.0.content.1.data", jsonOf(screenshot(39)["data"]))
	s.call("session/delete", obj{"sessionId": "fork"})
	equal(t, w.storeMiB() < 1, true)
}

func TestDeletingErasesTheTextAndGivesTheSpaceBack(t *testing.T) {
	w := newWorld(t)
	s := w.open(editing, obj{"messages": chat(1200)})
	w.write("project/a.txt", "a confidential file")
	w.script(use("edit", `{"path":"a.txt","old_text":"file","new_text":"text"}`))
	s.send("A long message with a confidential end. " + prose(1, 600_000) + " unmistakable")
	s.call("session/create", obj{"sessionId": "kept", "messages": []obj{{"role": "user", "content": "A kept remark"}}})
	has(t, s.call("session/list", obj{"query": "Confidential unmistakable"}), "sessions.#", "1")
	equal(t, w.storeHoldsTheSecret() && w.storeMiB() > 4, true)
	s.call("session/delete", about())
	equal(t, w.storeHoldsTheSecret() || w.storeMiB() > 0.5, false)
	has(t, s.call("session/list", obj{"query": "remark"}), "sessions.#.sessionId", `["kept"]`)
	equal(t, w.sql("PRAGMA integrity_check"), "ok")
}

func TestADeleteThatWasKilledIsFinishedLater(t *testing.T) {
	w := newWorld(t)
	s := w.open(obj{"messages": chat(4000)})
	other := w.start()
	s.post("session/delete", about())
	for other.reply(other.post("session/get", about(obj{"limit": 1}))).Get("result").Exists() {
		continue
	}
	s.kill()
	has(t, other.call("session/list", nil), "sessions", "[]")
	equal(t, w.storeHoldsTheSecret(), false)
	other.call("session/create", about())
}

func TestExportWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"1", "2"} {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t)
			data, err := os.ReadFile("testdata/stores/" + format + "/yoi.db")
			must(t, err)
			w.write(storeFile, string(data))
			for args, want := range map[string]string{"--export s": "Cut by a crash", "--export rare": "old words", "": "compacted"} {
				cmd := w.command()
				cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", `ulimit -f 0 && exec "$0" sessions ` + args, binary}
				out, err := cmd.CombinedOutput()
				equal(t, err, nil)
				contains(t, string(out), want)
			}
		})
	}
}

// YOI_TEST_RELEASE is the first release's binary, which scripts/check-release builds.
func TestTheReleasedServerMayRunOnDuringAnUpgrade(t *testing.T) {
	released := installed(t, "YOI_TEST_RELEASE")
	w := newWorld(t)
	cmd := w.command()
	cmd.Path = released
	old := w.spawn(cmd)
	old.call("session/create", about(editing))
	original := editOften(old, 3)
	old.send([]obj{textPart("Before the upgrade"), screenshot(1)})
	old.call("session/create", obj{"sessionId": "secret", "messages": chat(300)})
	old.call("session/close", obj{"sessionId": "secret"})
	has(t, old.call("session/list", obj{"query": "confidential"}), "sessions.#", "1")

	s := w.start()
	s.call("session/create", obj{"sessionId": "new"})
	s.call("session/send", obj{"sessionId": "new", "content": []obj{textPart("Look"), screenshot(2)}})
	s.call("session/close", obj{"sessionId": "new"})
	equal(t, w.sql("PRAGMA user_version"), "3")
	s.call("session/delete", obj{"sessionId": "secret"})
	equal(t, w.storeHoldsTheSecret(), false)
	s.failSend("session_in_use", "Mine")

	// The old server goes on with what it has, and cannot misread what the new one wrote.
	w.script(use(write("later.txt", "later")...))
	old.send([]obj{textPart("After the upgrade"), screenshot(3)})
	contains(t, old.fail("storage", "session/send", obj{"sessionId": "new", "content": "Mine"}).Raw, "restart")
	old.fail("storage", "session/fork", obj{"sessionId": "new"})
	old.call("session/create", obj{"sessionId": "brief", "messages": chat(2)})
	has(t, s.call("session/list", obj{"query": "confidential"}), "sessions.#", "1")
	old.call("session/delete", obj{"sessionId": "brief"})
	old.send("The last word")
	written := old.get()
	old.finish()

	const shownBefore = "messages.#.{role,content,turnId}"
	has(t, s.get(), shownBefore, written.Get(shownBefore).Raw, "costUsd", written.Get("costUsd").Raw, "messages.1.model", `"t-anthropic/m"`)
	has(t, s.call("session/list", obj{"query": "before after last"}), "sessions.#.sessionId", `["s"]`)
	has(t, s.call("usage/get", nil), "rows.0.calls", fmt.Sprint(len(w.fake.Requests())))
	s.send("Still there?")
	contains(t, w.last().Body, screenshot(1)["data"].(string), screenshot(3)["data"].(string))
	has(t, s.call("session/rewind", about(obj{"turnId": "0", "files": true})), "restored.#", "2")
	equal(t, w.read("project/big.txt") == original, true)
	equal(t, w.sql("PRAGMA integrity_check"), "ok")
}

func TestWhatTheReleasedServerDeletesAfterAnUpgradeIsErased(t *testing.T) {
	released := installed(t, "YOI_TEST_RELEASE")
	w := newWorld(t)
	cmd := w.command()
	cmd.Path = released
	old := w.spawn(cmd)
	old.call("session/create", about(obj{"messages": chat(4)}))
	old.call("session/list", obj{"query": "confidential"})
	s := w.start()
	s.call("usage/get", nil)
	old.call("session/delete", about())
	old.finish()
	s.call("session/list", nil)
	equal(t, w.storeHoldsTheSecret(), false)
}

func TestAMessageOfManyPartsIsStoredInSmallRows(t *testing.T) {
	w := newWorld(t)
	var parts []obj
	for i := range 1500 {
		parts = append(parts, textPart(prose(uint64(i), 4000)))
	}
	s := w.open(obj{"messages": []obj{{"role": "user", "content": parts}}}).restart()
	equal(t, w.sql("SELECT max(length(body)) < 1500000 FROM records"), "1")
	has(t, s.get(), "messages.0.content", jsonOf(parts))
}

// longestLock returns about how long the store's write lock is held at most while f runs.
func (w *world) longestLock(f func()) (longest time.Duration) {
	db, err := sql.Open("sqlite", w.path(storeFile))
	must(w.t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	for free := time.Now(); ; {
		if _, err := db.Exec("BEGIN IMMEDIATE; ROLLBACK"); err == nil {
			free = time.Now()
		}
		longest = max(longest, time.Since(free))
		select {
		case <-done:
			return longest
		case <-time.After(time.Millisecond):
		}
	}
}

func timed(b *testing.B, unit string, f func()) { b.ReportMetric(milliseconds(median(1, f)), unit) }

func atTwoSizes(b *testing.B, size int, run func(b *testing.B, w *world, size int)) {
	for _, size := range []int{size, 10 * size} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				w := benchWorld(b)
				w.respond(func(fake.Request) fake.Reply { return say("Fine") })
				run(b, w, size)
			}
		})
	}
}

func BenchmarkStoreDelete(b *testing.B) {
	atTwoSizes(b, 1200, func(b *testing.B, w *world, messages int) {
		s := w.open()
		history := chat(messages)
		longest := w.longestLock(func() {
			timed(b, "import-ms", func() { s.call("session/create", obj{"sessionId": "long", "messages": history}) })
			timed(b, "first-search-ms", func() { s.call("session/list", obj{"query": "absent"}) })
			timed(b, "search-ms", func() { s.call("session/list", obj{"query": "absent"}) })
			b.ReportMetric(w.storeMiB(), "before-MiB")
			timed(b, "delete-ms", func() { s.call("session/delete", obj{"sessionId": "long"}) })
		})
		b.ReportMetric(milliseconds(longest), "longest-lock-ms")
		b.ReportMetric(w.storeMiB(), "after-MiB")
	})
}

func BenchmarkStoreEdits(b *testing.B) {
	atTwoSizes(b, 500, func(b *testing.B, w *world, edits int) {
		w.models("[[model]]\nprovider = \"t-anthropic\"\nid = \"small\"\ncontext_window = 16000\nprice = { input = 1, output = 1 }\n")
		w.configure(`model = "t-anthropic/small"`)
		s := w.open(editing)
		original := ""
		took := median(1, func() { original = editOften(s, edits) })
		b.ReportMetric(milliseconds(took)/float64(edits), "ms/edit")
		s = s.restart()
		b.ReportMetric(w.storeMiB(), "store-MiB")
		timed(b, "rewind-ms", func() { s.call("session/rewind", about(obj{"turnId": "0", "files": true})) })
		b.ReportMetric(s.mebibytes("VmHWM"), "rewind-MiB")
		equal(b, w.read("project/big.txt") == original, true)
	})
}

func BenchmarkStoreScreenshots(b *testing.B) {
	atTwoSizes(b, 300, func(b *testing.B, w *world, images int) {
		s := w.open()
		longest := w.longestLock(func() { addScreenshots(s, images) })
		s = s.restart()
		b.ReportMetric(w.storeMiB(), "store-MiB")
		timed(b, "get-ms", func() { s.call("session/get", about(obj{"limit": 1})) })
		b.ReportMetric(s.mebibytes("VmHWM"), "get-MiB")
		b.ReportMetric(milliseconds(median(5, func() { s.send("Go") })), "turn-ms")
		b.ReportMetric(s.mebibytes("VmHWM"), "turn-MiB")
		longest = max(longest, w.longestLock(func() { timed(b, "delete-ms", func() { s.call("session/delete", about()) }) }))
		b.ReportMetric(milliseconds(longest), "longest-lock-ms")
	})
}
