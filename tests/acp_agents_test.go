package tests

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"
)

func TestACPShowsPlansAndPutsASubagentsQuestions(t *testing.T) {
	w := newWorld(t)
	w.play(cast{
		"Go": {use(planOf("Delegate", "in_progress")...), use(task("Work", "")...)},
		"Work": {
			use(write("a.txt", "x")...),
			use(tool("question", obj{"questions": []obj{{"text": "Which?", "options": []string{"A", "B"}}, {"text": "Why?", "options": []string{"C"}}}})...),
		},
	})
	e := w.acpSession(obj{"elicitation": obj{"form": obj{}}})
	e.choose("allow_once")
	e.on("elicitation/create", func(gjson.Result) any {
		return obj{"action": "accept", "content": obj{"q01": "B", "q02_other": "Because"}}
	})
	e.prompt("Go")
	equal(t, w.read("project/a.txt"), "x")
	contains(t, w.results("Work")[1], "A: B\n", "A: Because\n")
	id := jsonOf(e.session)
	has(t, e.seen("session/request_permission"), "0.sessionId", id, "0.toolCall.content.0.newText", `"x"`)
	has(t, e.seen("elicitation/create"), "0.sessionId", id, "0.requestedSchema.properties.q01.enum", `["A","B"]`)
	has(t, e.toolCalls(), "#.title", `["plan","task Work","Allowed. Subagent general: Write a.txt"]`, "#.status", `["completed","completed","completed"]`)
	has(t, e.updates("usage_update"), "@reverse.0.cost.amount", fmt.Sprint(w.billed()))
	const plan = `[[{"content":"Delegate","priority":"medium","status":"in_progress"}]]`
	has(t, e.updates("plan"), "#.entries", plan)
	e.call("session/close", e.params(nil))

	other := w.acp(nil)
	other.reopen("session/load", e.session)
	has(t, other.updates("plan"), "#.entries", plan)
	has(t, other.call("session/list", obj{}), "sessions.#", "1")
	other.prompt("Again")
	lacks(t, fmt.Sprint(w.last().Tools), "question")
}

func TestACPAnnouncesAndRunsTheUsersCommands(t *testing.T) {
	w := newWorld(t)
	w.write("project/.claude/commands/fix.md", "---\nargument-hint: number\n---\nFix issue $1.")
	w.write("project/.claude/commands/undo.md", "Never ours.")
	e := w.acpSession(nil)
	has(t, e.awaitUpdate("available_commands_update"), "availableCommands.#.name", `["compact","undo","redo","retry","usage","fix"]`, "availableCommands.5.input.hint", `"number"`)
	w.write("project/.agents/commands/new.md", "New.")
	e.prompt("/fix 12")
	contains(t, w.last().Body, "Fix issue 12.")
	contains(t, e.updates("available_commands_update").Get("@reverse.0").Raw, `"new"`)
	e.prompt("/usr/bin is a folder")
	equal(t, w.last().LastUserText(), "/usr/bin is a folder")
}
