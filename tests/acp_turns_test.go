package tests

import (
	"strings"
	"testing"

	"yoi/tests/fake"
)

func TestACPStreamsThoughtsTextATitleAndTheCost(t *testing.T) {
	w := newWorld(t)
	usage := &fake.Usage{Input: 1000, Output: 100} // $0.003 and $0.0015
	w.script(fake.Reply{Thinking: "Let me see.", Deltas: []string{"One ", "<two> 三."}, Usage: usage}, fake.Reply{Text: "Four.", Usage: usage})
	e := w.acpSession(nil)
	queued := e.beginPrompt("Count")
	has(t, e.result(e.beginPrompt("More")), "stopReason", `"end_turn"`)
	has(t, e.result(queued), "stopReason", `"end_turn"`)
	equal(t, e.shown("agent_thought_chunk"), "Let me see.")
	has(t, e.updates("agent_message_chunk"), "#.content.text", `["One ","<two> 三.","Four."]`)
	has(t, e.updates("session_info_update"), "#.title", `["Count"]`)
	has(t, e.updates("usage_update"), "#.[used,size,cost.currency]", `[[1100,10000000,"USD"],[1100,10000000,"USD"]]`,
		"0.cost.amount", "0.0045", "1.cost.amount", "0.009")
}

func TestACPLeavesOutACostThatIsNotWhollyKnown(t *testing.T) {
	e := newWorld(t).acpSession(nil)
	e.setOption("model", "t-anthropic/unpriced")
	e.prompt("Hi")
	e.setOption("model", "t-anthropic/m")
	e.prompt("Again")
	has(t, e.updates("usage_update"), "#", "2", "#.cost", "[]")
}

func TestACPStopReasons(t *testing.T) {
	t.Parallel()
	glob, filtered := use("glob", `{"pattern":"*"}`), fake.Reply{Text: "No", Finish: "content_filter"}
	for name, c := range map[string]struct {
		replies []fake.Reply
		stop    string
		notes   int
		kept    bool
	}{
		"length":                {[]fake.Reply{{Text: "So", Finish: "length"}}, "max_tokens", 0, true},
		"filter at once":        {[]fake.Reply{filtered}, "refusal", 0, false},
		"filter after a tool":   {[]fake.Reply{glob, filtered}, "end_turn", 1, true},
		"the same call forever": {nil, "max_turn_requests", 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script(c.replies...)
			w.respond(func(fake.Request) fake.Reply { return glob })
			e := w.acpSession(nil)
			has(t, e.result(e.beginPrompt("Zanzibar")), "stopReason", jsonOf(c.stop))
			equal(t, len(e.notes()), c.notes)
			w.respond(nil)
			e.prompt("Next")
			equal(t, strings.Contains(w.last().Body, "Zanzibar"), c.kept)
		})
	}
}

func TestACPEndsATurnThatTheBudgetCannotPayFor(t *testing.T) {
	w := newWorld(t)
	w.configure("[budget]\ndaily_usd = 0.0\n")
	e := w.acpSession(nil)
	contains(t, e.prompt("Hi"), "budget.daily_usd", "/usage")
	equal(t, len(w.fake.Requests()), 0)
}

func TestACPAsksForALoginOnlyWhenOneFailed(t *testing.T) {
	w := newWorld(t)
	w.script(fake.Reply{Error: &fake.Error{Status: 400, Message: "No such luck"}}, refuse(fake.Auth))
	e := w.acpSession(nil)
	rejected := e.refused(acpInternal, "session/prompt", promptOf("Hi"))
	has(t, rejected, "data.kind", `"rejected"`)
	contains(t, rejected.Get("message").Str, "No such luck")
	has(t, e.refused(acpLoginNeeded, "session/prompt", promptOf("Hi")), "data.kind", `"auth"`)
}

func TestACPCancelEndsTheRunningAndTheQueuedPromptsOnly(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Half"), say("Again"))
	e := w.acpSession(nil)
	e.cancel() // with nothing to cancel
	running, queued := e.beginPrompt("Think"), e.beginPrompt("Zanzibar")
	e.awaitUpdate("agent_message_chunk")
	e.cancel()
	equal(t, e.prompt("Go on"), "Again")
	has(t, e.result(running), "stopReason", `"cancelled"`)
	has(t, e.result(queued), "stopReason", `"cancelled"`)
	lacks(t, w.last().Body, "Zanzibar")
}

func TestACPNotesEachRetryAndFallback(t *testing.T) {
	w := newWorld(t)
	w.configure("fallback = [\"t-gemini/m\"]\n[retry]\nattempts = 3\ndelay_seconds = 0.001\n")
	cut := fake.Reply{Deltas: []string{"Half", "never"}, Fault: fake.Cut, After: 1}
	w.script(cut, fake.Reply{Thinking: "Hm, well", Fault: fake.Cut, After: 1}, refuse(fake.Overloaded), say("Whole"))
	e := w.acpSession(nil)
	shown, notes := e.prompt("Hi"), e.notes()
	if len(notes) != 3 {
		t.Fatalf("want three notes in %q", shown)
	}
	equal(t, strings.Fields(strings.NewReplacer(notes[0], "1", notes[1], "2", notes[2], "3").Replace(shown)), []string{"Half", "1", "2", "3", "Whole"})
	contains(t, notes[0], "t-anthropic/m")
	contains(t, notes[2], "t-gemini/m")
	// The first two failures are alike, but only the first leaves text on the screen to disown.
	equal(t, len(notes[0]) > len(notes[1]), true)
}
