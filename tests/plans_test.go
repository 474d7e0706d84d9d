package tests

import (
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// planOf is a call of the plan tool, given pairs of text and status.
func planOf(pairs ...string) []string {
	steps := []obj{}
	for pair := range slices.Chunk(pairs, 2) {
		steps = append(steps, obj{"text": pair[0], "status": pair[1]})
	}
	return tool("plan", obj{"steps": steps})
}

func TestAPlanSurvivesCompactionAndRestartsAndFollowsRewinds(t *testing.T) {
	w := newWorld(t)
	s := w.worker("read_only", deny)
	const first, second = `[{"text":"Read","status":"in_progress"},{"text":"Fix","status":"pending"}]`, `[{"text":"Ship it","status":"completed"}]`
	s.succeed(planOf("Read", "in_progress", "Fix", "pending"))
	s.succeed(tool("TodoWrite", obj{"todos": []obj{{"content": "Ship\nit", "status": "completed", "activeForm": "Shipping"}}}))
	s.rewind(nil)
	s.redo()
	has(t, s.seen("plan/updated"), "#.steps", "["+first+","+second+","+first+","+second+"]")
	w.script(say("We talked."))
	s.call("session/compact", about())
	s = s.restart()
	has(t, s.get(), "plan", second)
	s.send("Where were we?")
	contains(t, w.last().Messages[0].Text(), "We talked.", "- [completed] Ship it")
	lacks(t, w.last().Body, "Fix")

	s.do("error", planOf("x", "started"))
	contains(t, s.do("error", planOf(" ", "pending")), "step 1 has no text")
	s.succeed(planOf())
	has(t, s.restart().get(), "plan", "")
}

func TestOnlyAClientThatCanAnswerIsAskedQuestions(t *testing.T) {
	w := newWorld(t)
	ask := tool("question", obj{"questions": []obj{{"text": "Which database?", "options": []string{"SQLite", "Postgres"}}, {"text": "Its name?"}}})
	s := w.worker("full", allow)
	contains(t, s.do("error", ask), `There is no tool "question"`)
	s.finish()

	s = w.start()
	s.call("initialize", obj{"capabilities": obj{"questions": true}})
	for _, c := range []struct {
		answer       any
		status, says string
	}{
		{obj{"answers": []string{"MySQL", ""}}, "ok", "Q: Which database?\nA: MySQL\nQ: Its name?\nA: (no answer)"},
		{obj{}, "denied", "declined"},
		{obj{"answers": []string{"one"}}, "error", "1 answers to 2 questions"},
		{errorCode(-32601), "error", "could not be asked"},
	} {
		s.on("user/ask", func(gjson.Result) any { return c.answer })
		contains(t, s.do(c.status, ask), c.says)
	}
	has(t, s.seen("user/ask"), "0.questions", `[{"text":"Which database?","options":["SQLite","Postgres"]},{"text":"Its name?","options":[]}]`)

	s.on("user/ask", nil)
	w.script(use(tool("AskUserQuestion", obj{"questions": []obj{{"question": "Go on?", "header": "Go", "options": []obj{{"label": "Yes", "description": "Do"}}}}})...))
	turn := s.begin("Go")
	for s.await("user/ask").Get("params.questions").Raw != `[{"text":"Go on?","options":["Yes"]}]` {
		continue
	}
	s.call("session/cancel", about())
	has(t, s.result(turn), "stopReason", `"cancelled"`)
}
