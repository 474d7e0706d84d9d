package tests

import (
	"strings"
	"testing"
	"time"

	"yoi/tests/fake"
)

func TestACPUndoTakesBackATurnAndItsEdits(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "old")
	w.script(use(append(edit("a.txt", "old", "new"), write("b.txt", "made")...)...))
	e := w.acpSession(nil)
	e.setOption("mode", "full")
	nothing := e.prompt("/undo")
	e.prompt("Zanzibar")
	w.write("project/b.txt", "the user's own")
	contains(t, e.prompt(" /UNDO "), w.path("project/a.txt"), w.path("project/b.txt"))
	equal(t, w.read("project/a.txt"), "old")
	equal(t, w.read("project/b.txt"), "the user's own")
	e.prompt("Next")
	lacks(t, w.last().Body, "Zanzibar")
	equal(t, e.prompt("/undo") == nothing, false)
	equal(t, e.prompt("/undo"), nothing)
}

func TestACPUndoCoversCommandsAndCanBeRedone(t *testing.T) {
	w := newWorld(t)
	w.sh("echo old | tee a.txt a.log; echo '*.log' > .gitignore")
	w.script(use(shell("echo new > a.txt; rm a.log")...))
	e := w.acpSession(nil)
	e.setOption("mode", "full")
	e.prompt("Zanzibar")
	contains(t, e.prompt("/undo"), "Restored `"+w.path("project/a.txt"), "Not undone: `"+w.path("project/a.log"))
	equal(t, w.read("project/a.txt"), "old\n")
	contains(t, e.prompt("/redo"), w.path("project/a.txt"))
	equal(t, w.read("project/a.txt"), "new\n")
	contains(t, e.prompt("/redo"), "no undo")
	e.prompt("Next")
	contains(t, w.last().Body, "Zanzibar")
}

func TestACPUndoShowsAFileNameAsCodeWhateverItHolds(t *testing.T) {
	w := newWorld(t)
	w.script(use(write("a`![b](c)`.txt", "made")...))
	e := w.acpSession(nil)
	e.setOption("mode", "full")
	e.prompt("Zanzibar")
	contains(t, e.prompt("/undo"), "Restored `` "+w.path("project/a`![b](c)`.txt")+" ``")
}

func TestACPRetryGoesOnWithoutASecondMessage(t *testing.T) {
	w := newWorld(t)
	w.script(refuse(fake.Auth), say("Whole"))
	e := w.acpSession(nil)
	e.refused(acpLoginNeeded, "session/prompt", promptOf("Zanzibar"))
	equal(t, e.prompt("/retry"), "Whole")
	equal(t, w.last().Body, w.request(1).Body)
	contains(t, e.prompt("/retry"), "no failed or stopped turn")
	equal(t, len(w.fake.Requests()), 2)
}

func TestACPCompactReplacesTheHistory(t *testing.T) {
	w := newWorld(t)
	e := w.acpSession(nil)
	equal(t, e.prompt("/compact") == "", false)
	equal(t, len(w.fake.Requests()), 0)
	e.prompt("Zanzibar")
	w.script(refuse(fake.Auth), say("In brief"))
	e.refused(acpLoginNeeded, "session/prompt", promptOf("/compact"))
	answer := e.prompt("/compact")
	has(t, e.updates("usage_update"), "#", "2")
	contains(t, answer, e.updates("usage_update").Get("1.used").Raw)
	lacks(t, answer, "In brief")
	e.prompt("Next")
	contains(t, w.last().Body, "In brief")
	lacks(t, w.last().Body, "Zanzibar")
}

func TestACPUsageShowsTheFigures(t *testing.T) {
	w := newWorld(t)
	w.signIn(time.Hour)
	e := w.acpSession(nil)
	e.setOption("model", codex)
	w.script(fake.Reply{Text: "One", Usage: &fake.Usage{Input: 1}, Header: map[string]string{"x-codex-primary-used-percent": "42", "x-codex-primary-window-minutes": "300"}})
	e.prompt("Hi")
	e.setOption("model", "t-anthropic/m")
	w.configure("[budget]\ndaily_usd = 7.5\n")
	// 100,000 at $3, 200,000 at $0.30 and 6,000 at $15 a million make $0.45.
	w.script(fake.Reply{Text: "Two", Usage: &fake.Usage{Input: 300_000, CacheRead: 200_000, Output: 6000}})
	e.prompt("Hi")
	figures := strings.ReplaceAll(e.prompt("/usage"), ",", "")
	contains(t, figures, "t-anthropic/m", "$0.4500", "300001", "200000", " 6000", "306000", "10000000", "$7.50", "codex", "42%")
	equal(t, len(w.fake.Requests()), 2)
}

func TestACPRunsACommandOnlyWhenItStandsAlone(t *testing.T) {
	w := newWorld(t)
	e := w.acpSession(nil)
	e.prompt("Zanzibar")
	contains(t, e.prompt("/undo the last edit"), "/undo")
	contains(t, e.prompt("/undo", textPart("and then more")), "/undo")
	// An editor may add its open file to every prompt.
	contains(t, e.prompt("/usage", obj{"type": "resource_link", "name": "open", "uri": "untitled:1"}), "t-anthropic/m", e.onlyNote())
	equal(t, len(w.fake.Requests()), 1)
	for _, text := range []string{"/usr/bin is a folder", "/undone", "Try /undo"} {
		e.prompt(text)
		contains(t, w.last().LastUserText(), text)
	}
	contains(t, w.last().Body, "Zanzibar")
}
