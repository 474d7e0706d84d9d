package tests

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

// A closed session is read from the store, and its next send opens it. These tests let the two overlap.

func TestAGetThatRacesTheFirstSendMatchesItsSeq(t *testing.T) {
	s := newWorld(t).open()
	for round := range rounds(60, 2000) {
		s.call("session/close", about())
		var gets []int
		for i := range 12 {
			if i == round%12 {
				s.begin(fmt.Sprint("Round ", round))
			}
			gets = append(gets, s.post("session/get", about(obj{"limit": 2})))
		}
		started := s.await("turn/start").Get("params.seq").Int()
		answered := s.await("call/end").Get("params.seq").Int()
		s.await("turn/end")
		for _, id := range gets {
			got := s.result(id)
			want := 0
			for _, seq := range []int64{started, answered} {
				if got.Get("seq").Int() >= seq {
					want++
				}
			}
			if count := len(got.Get(fmt.Sprintf(`messages.#(content.0.text=="Round %d")#`, round)).Array()); count != want {
				t.Fatalf("turn/start is %d and call/end is %d, so %d messages of round %d belong in %s", started, answered, want, round, got.Raw)
			}
			notInterrupted(t, got)
		}
	}
}

func TestAnotherProcessNeverSeesALiveTurnAsInterrupted(t *testing.T) {
	w := newWorld(t)
	writer, reader := w.open(), w.start()
	for range rounds(60, 2000) {
		writer.call("session/close", about())
		var gets []int
		for range 12 {
			gets = append(gets, reader.post("session/get", about(obj{"limit": 2})))
		}
		writer.send("Hello")
		for _, id := range gets {
			notInterrupted(t, reader.result(id))
		}
	}
}

func notInterrupted(t *testing.T, session gjson.Result) {
	t.Helper()
	if session.Get(`turns.#(stopReason=="interrupted")`).Exists() {
		t.Fatalf("a live turn is shown as interrupted: %s", session.Raw)
	}
}
