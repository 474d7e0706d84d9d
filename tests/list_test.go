package tests

import (
	"testing"
	"time"

	"yoi/tests/fake"
)

func (w *world) watching() *server {
	s := w.start()
	s.call("initialize", obj{"capabilities": obj{"serverEvents": true}})
	return s
}

// follows reads a list at each event, as a client does, until it has a value.
func (s *server) follows(event, method, path, want string) {
	s.t.Helper()
	for s.await(event); s.call(method, nil).Get(path).Raw != want; s.await(event) {
		continue
	}
}

func TestAListFollowsEveryProcess(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Long "), hang("Long "))
	watcher := w.watching()
	shows := func(path, want string) {
		t.Helper()
		watcher.follows("sessions/changed", "session/list", "sessions.#."+path, want)
	}
	other := w.open()
	shows("state", `["in_use"]`)
	watcher.call("session/cancel", about()) // no turn is running, there or here
	other.set(obj{"title": "Renamed"})
	shows("title", `["Renamed"]`)

	other.begin("Go")
	other.await("block/delta")
	has(t, other.call("session/list", nil), "sessions.#.state", `["running"]`)
	contains(t, watcher.fail("session_in_use", "session/cancel", about()).Raw, "another yoi-server")
	other.kill()
	shows("state", `["idle"]`)
	watcher.call("session/cancel", about())

	watcher.begin("Go")
	shows("state", `["running"]`)
	watcher.call("session/cancel", about())
	shows("state", `["idle"]`)
	watcher.call("session/delete", about())
	shows("state", `[]`)
	has(t, other.seen("sessions/changed"), "#", "0")
	has(t, watcher.seen("providers/changed"), "#", "0")
}

func TestProvidersFollowEveryProcess(t *testing.T) {
	w := newWorld(t)
	watcher := w.watching()
	shows := func(want string) {
		t.Helper()
		watcher.follows("providers/changed", "providers/list", `providers.#(id=="codex").status`, want)
	}
	w.signIn(time.Hour)
	shows(`"ready"`)
	w.script(refuse(fake.Quota))
	other := w.open(obj{"model": codex})
	other.failSend("quota", "Go")
	shows(`"spent"`)
	other.call("config/set", values(obj{"budget.daily_usd": 7}))
	watcher.follows("providers/changed", "config/get", `values.budget\.daily_usd`, "7")
}

func TestATitleThatTheServerMadeFollowsARewind(t *testing.T) {
	s := newWorld(t).open()
	title := func(want string) { t.Helper(); has(t, s.call("session/list", nil), "sessions.0.title", jsonOf(want)) }
	first := obj{"turnId": s.send("Frist").Get("turnId").Str}
	s.send("Second")
	s.call("session/rewind", about())
	title("Frist")
	s = s.restart()
	s.call("session/rewind", about(first, obj{"dryRun": true}))
	has(t, s.seen("session/rewound"), "#", "0")
	s.call("session/rewind", about(first))
	title("")
	s.call("session/redo", about())
	title("Frist")
	has(t, s.seen("session/rewound"), "#.turnIds.0", jsonOf([]any{first["turnId"], first["turnId"]}), "0.redo", "", "1.redo", "true")
	has(t, s.seen("session/updated"), "#.changed", `[["title"],["title"]]`)
	s.call("session/rewind", about())
	s.send("First")
	title("First")
	s.set(obj{"title": "Mine"})
	s.call("session/rewind", about())
	title("Mine")
}
