package tests

import (
	"strings"
	"testing"

	"yoi/tests/fake"
)

// diffOf is the content of a call that changes a file. A new file has nil before.
func diffOf(path string, before any, after string) string {
	diff := obj{"type": "diff", "path": path, "newText": after}
	if before != nil {
		diff["oldText"] = before
	}
	return jsonOf([]obj{diff})
}

func TestACPShowsEachToolCall(t *testing.T) {
	t.Parallel()
	const ran, failed, neverRan = "pending in_progress completed", "pending in_progress failed", "pending failed"
	for _, c := range []struct {
		call                  []string
		kind, title, location string
		statuses              string
		// The result is a diff to after, or else text that holds output.
		output string
		before any
		after  string
	}{
		{call: []string{"read", `{"path":"a.txt"}`}, kind: "read", title: "read a.txt", location: "a.txt", statuses: ran, output: "old"},
		{call: []string{"read", `{"path":"absent"}`}, kind: "read", title: "read absent", location: "absent", statuses: failed, output: "absent"},
		{call: write("b.txt", "made\n"), kind: "edit", title: "write b.txt", location: "b.txt", statuses: ran, after: "made\n"},
		{call: edit("a.txt", "old", "new"), kind: "edit", title: "edit a.txt", location: "a.txt", statuses: ran, before: "old\n", after: "new\n"},
		{call: []string{"glob", `{"pattern":"*.txt"}`}, kind: "search", title: "glob *.txt", statuses: ran, output: "a.txt"},
		{call: []string{"grep", `{"pattern":"ol.","path":"a.txt"}`}, kind: "search", title: "grep ol.", location: "a.txt", statuses: ran, output: "old"},
		{call: []string{"shell", `{"command":"cat a.txt"}`}, kind: "execute", title: "shell cat a.txt", statuses: ran, output: "old"},
		{call: []string{"teleport", `{"to":"Mars"}`}, kind: "other", title: "teleport", statuses: neverRan, output: "teleport"},
	} {
		t.Run(c.title, func(t *testing.T) {
			w := newWorld(t)
			w.write("project/a.txt", "old\n")
			w.script(use(c.call...), say("Done"))
			e := w.acpSession(nil)
			e.setOption("mode", "full")
			equal(t, e.prompt("Go"), "Done")
			has(t, e.toolCalls(), "#", "1")
			call, path, locations := e.toolCalls().Get("0"), w.path("project/"+c.location), ""
			if c.location != "" {
				locations = jsonOf([]obj{{"path": path}})
			}
			has(t, call, "kind", jsonOf(c.kind), "title", jsonOf(c.title), "rawInput", c.call[1], "locations", locations, "statuses", jsonOf(strings.Fields(c.statuses)))
			if c.after != "" {
				has(t, call, "content", diffOf(path, c.before, c.after))
			} else {
				contains(t, call.Get("content.0.content.text").Str, "```\n", c.output)
			}
		})
	}
}

func TestACPKeepsTheCallsOfOneReplyApart(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "alpha")
	w.write("project/b.png", string(pngData(2)))
	w.script(use("read", `{"path":"a.txt"}`, "read", jsonOf(obj{"path": w.path("project/b.png")})))
	e := w.acpSession(nil)
	e.prompt("Go")
	has(t, e.toolCalls(), "#.locations.0.path", jsonOf([]string{w.path("project/a.txt"), w.path("project/b.png")}),
		`1.content.#(content.type=="image").content.data`, jsonOf(imagePart(pngData(2))["data"]))
	contains(t, e.toolCalls().Get("0.content.0.content.text").Str, "alpha")
}

func TestACPShowsTheEndOfARunningCommandsOutput(t *testing.T) {
	w := newWorld(t)
	// 6,004 bytes, of which the last 4,096 hold 1,364 characters and the four letters. The command then waits to be cancelled.
	w.write("project/long.txt", strings.Repeat("語", 2000)+"last")
	w.script(use("shell", `{"command":"cat long.txt; tail -f /dev/null"}`))
	e := w.acpSession(nil)
	e.setOption("mode", "full")
	turn, shown := e.beginPrompt("Go"), ""
	for !strings.Contains(shown, "last") {
		shown = e.awaitUpdate("tool_call_update").Get("content.0.content.text").Str
	}
	equal(t, strings.Trim(shown, "`\n"), strings.Repeat("語", 1364)+"last")
	e.cancel()
	has(t, e.result(turn), "stopReason", `"cancelled"`)
	has(t, e.toolCalls(), "#.statuses", `[["pending","in_progress","failed"]]`)
}

// An editor shows a spinner until a call has a final status.
func TestACPFailsTheCallsOfAReplyThatNeverEnds(t *testing.T) {
	w := newWorld(t)
	cut, stuck := use(write("a", "1")...), use(write("b", "2")...)
	cut.Fault, cut.After, stuck.Fault, stuck.After = fake.Cut, 1, fake.Hang, 1
	w.script(cut, stuck)
	e := w.acpSession(nil)
	turn := e.beginPrompt("Go")
	e.awaitUpdate("tool_call")
	e.awaitUpdate("tool_call")
	has(t, e.toolCalls(), "#.status", `["failed","pending"]`)
	e.cancel()
	e.result(turn)
	has(t, e.toolCalls(), "#.statuses", `[["pending","failed"],["pending","failed"]]`)
}

func TestACPFailsAToolThatBelongsToAnotherClient(t *testing.T) {
	w := newWorld(t)
	w.open(obj{"cwd": ".", "tools": lookup}).finish()
	w.script(use("lookup", "{}"))
	e := w.acp(nil)
	e.reopen("session/resume", "s")
	e.prompt("Go")
	has(t, e.toolCalls(), "#.[kind,status]", `[["other","failed"]]`)
	equal(t, w.last().Blocks("tool_result")[0].IsError, true)
}
