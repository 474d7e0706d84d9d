package tests

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

func task(prompt, agent string) []string { return tool("task", obj{"prompt": prompt, "agent": agent}) }

func isChild(r fake.Request) bool { return strings.Contains(r.System, "You are a subagent") }

// opening returns the first line of a conversation.
func opening(r fake.Request) string {
	line, _, _ := strings.Cut(r.Messages[0].Text(), "\n")
	return line
}

// A cast has the replies of each conversation, by its first words. After the last, a model says "Done".
type cast map[string][]fake.Reply

func (w *world) play(c cast) {
	w.respond(func(r fake.Request) fake.Reply {
		step := 0
		for _, m := range r.Messages {
			if m.Role == "assistant" {
				step++
			}
		}
		if replies := c[opening(r)]; step < len(replies) {
			return replies[step]
		}
		return say("Done")
	})
}

// conversation returns the last request of the one with those first words.
func (w *world) conversation(first string) fake.Request {
	w.t.Helper()
	for _, r := range slices.Backward(w.fake.Requests()) {
		if opening(r) == first {
			return r
		}
	}
	w.t.Fatalf("no conversation began with %q", first)
	return fake.Request{}
}

func (w *world) results(first string) (texts []string) {
	for _, b := range w.conversation(first).Blocks("tool_result") {
		texts = append(texts, b.Text)
	}
	return texts
}

func TestASubagentStartsEmptyAndIsPaidForByItsParent(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		w.write("project/a.txt", "the secret word")
		w.write("project/AGENTS.md", "Use tabs.")
		w.play(cast{
			"Go":      {use(task("Find it", "explorer")...), say("It is in a.txt")},
			"Find it": {use("read", `{"path":"a.txt"}`), say("See a.txt:1")},
		})
		s := w.worker("ask", deny, obj{"model": model, "system": "Be kind.", "tools": lookup})
		result := s.send("Go")

		child := w.conversation("Find it")
		equal(t, child.Tools, []string{"read", "glob", "grep"})
		contains(t, child.System, "Use tabs.", "Be kind.", "only search and read")
		equal(t, len(child.Messages), 3)
		equal(t, w.results("Go"), []string{"See a.txt:1"})
		lacks(t, w.conversation("Go").Body, "secret word")

		cost, id := fmt.Sprint(w.billed()), result.Get("calls.1.subagentId")
		has(t, result, "calls.#", "4", "calls.3.subagentId", "", "costUsd", cost)
		has(t, s.seen("tool/output"), "#.delta", `["read a.txt\n"]`)
		equal(t, s.seen("tool/end").Get("0.spending.sessionCostUsd").Num > result.Get("calls.0.costUsd").Num, true)
		// A client that knows nothing of subagents hears of no other session.
		for _, m := range s.all() {
			equal(t, slices.Contains([]string{"", "s"}, m.Get("params.sessionId").Str), true)
		}
		s = s.restart()
		has(t, s.get(), "costUsd", cost, "turns.0.costUsd", cost)
		has(t, s.call("session/list", nil), "sessions.#.sessionId", `["s"]`)
		has(t, s.call("session/list", obj{"parentId": "s"}), "sessions.#.sessionId", "["+id.Raw+"]", "sessions.0.parentId", `"s"`)
		has(t, s.call("session/get", obj{"sessionId": id.Str}), "parentId", `"s"`, "messages.#", "4",
			"costUsd", fmt.Sprint(result.Get("calls.1.costUsd").Num+result.Get("calls.2.costUsd").Num))
	})
}

func TestASubagentsSessionIsOnlyRead(t *testing.T) {
	w := newWorld(t)
	w.play(cast{"Go": {use(task("Wait", "")...)}, "Wait": {hang("Waiting ")}})
	s := w.editor(obj{"subagents": true}, nil)
	turn := s.begin("Go")
	s.await("turn/start")
	start := s.await("turn/start").Get("params")
	has(t, start, "parent.sessionId", `"s"`, "parent.toolCallId", s.seen("tool/start").Get("0.toolCallId").Raw)
	child := obj{"sessionId": start.Get("sessionId").Str}
	refuse := func() {
		for method, more := range map[string]obj{
			"session/send": {"content": "x"}, "session/preview": {"content": "x"}, "session/configure": {"permissionMode": "full"},
			"session/rewind": nil, "session/compact": nil, "session/delete": nil, "commands/list": nil,
		} {
			contains(t, s.fail("", method, about(child, more)).Get("message").Str, "is a subagent's")
		}
	}
	refuse()
	s.call("session/close", child)
	s.call("session/cancel", child)
	has(t, s.result(turn), "stopReason", `"stop"`)
	contains(t, w.results("Go")[0], "cancelled the subagent")
	refuse()
	has(t, s.call("session/list", nil), "sessions.#", "2")
	s.call("session/delete", about())
	s.fail("session_not_found", "session/get", child)
	equal(t, w.sql("SELECT count(*) FROM records"), "0")
}

func TestSubagentsAreLimitedInDepthAndNumber(t *testing.T) {
	w := newWorld(t)
	w.configure("agents.max_per_turn = 3\n")
	w.respond(func(r fake.Request) fake.Reply {
		if last := r.Messages[len(r.Messages)-1]; last.Role == "tool" && (isChild(r) || len(r.Messages)%2 == 1 && len(r.Blocks("tool_use"))%4 == 0) {
			return say("Done")
		}
		return use(slices.Repeat(task("Multiply", ""), 2)...)
	})
	s := w.worker("full", deny, obj{"maxSteps": 2})
	for turn := 1; turn <= 2; turn++ {
		s.result(s.begin("Go"))
		equal(t, len(s.call("session/list", obj{"parentId": "s"}).Get("sessions").Array()), 3*turn)
	}
	has(t, s.seen("tool/end"), `#(status=="denied")#|#`, "2")
	equal(t, s.warnings(), `["agent_limit","agent_limit"]`)
	contains(t, w.results("Multiply")[0], `There is no tool "task"`)

	w.configure("agents.max_per_turn = 0\n")
	w.respond(nil)
	s.send("Go")
	equal(t, slices.Contains(w.last().Tools, "task"), false)
}

func TestSubagentsShareTheirParentsCap(t *testing.T) {
	w := newWorld(t)
	w.respond(func(r fake.Request) fake.Reply {
		if !isChild(r) {
			return use(slices.Repeat(task("Spend", ""), 8)...)
		}
		reply := use("glob", fmt.Sprintf(`{"pattern":"%d"}`, r.N))
		reply.UseAllOutput = true
		return reply
	})
	s := w.worker("full", deny, obj{"budget": obj{"maxUsd": 0.5}})
	result := s.result(s.begin("Go"))
	has(t, result, "stopReason", `"budget"`, "costUsd", fmt.Sprint(w.billed()))
	equal(t, w.billed() > 0.4 && w.billed() <= 0.5, true)
}

func TestASubagentAsksThroughItsParentAndHasNoMoreRights(t *testing.T) {
	w := newWorld(t)
	w.configure("[permissions]\ndeny_commands = [\"curl\"]\n")
	w.play(cast{
		"Go": {use(task("Work", "")...), use(shell("echo again > b")...)},
		"Work": {
			use(shell("echo again > b")...), use(shell("curl example.com")...), use("lookup", `{"q":"x"}`),
			use(tool("question", obj{"questions": []obj{{"text": "Which?"}}})...),
		},
	})
	s := w.editor(obj{"approvals": true, "questions": true, "subagents": true}, obj{"tools": lookup})
	s.answerTools("found")
	s.on("tool/approve", func(gjson.Result) any { return obj{"decision": "allow_session"} })
	s.on("user/ask", func(gjson.Result) any { return obj{"answers": []string{"This"}} })
	turn := s.send("Go").Get("turnId").Raw
	call := s.seen("tool/start").Get("0.toolCallId").Raw
	// The child's grant is the parent's too.
	has(t, s.seen("tool/approve"), "#", "1", "0.sessionId", `"s"`, "0.turnId", turn, "0.toolCallId", call,
		"0.title", `"Subagent general: Run: echo again > b"`, "0.subagent.agent", `"general"`)
	has(t, s.seen("user/ask"), "0.sessionId", `"s"`, "0.toolCallId", call, "0.subagent.agent", `"general"`)
	has(t, s.seen("tool/call"), "0.sessionId", `"s"`, "0.turnId", turn)
	contains(t, strings.Join(w.results("Work"), "|"), "deny_commands", "found", "A: This")

	for _, mode := range []string{"read_only", "ask"} {
		w.play(cast{"Try": {use(task("Write", "")...)}, "Write": {use(write("c", "x")...)}})
		other := w.start()
		id := other.call("session/create", obj{"cwd": ".", "permissionMode": mode}).Get("sessionId").Str
		other.call("session/send", obj{"sessionId": id, "content": "Try"})
		equal(t, w.exists("project/c"), false)
		equal(t, strings.Contains(other.warnings(), "approval_denied"), mode == "ask")
	}
}

func TestCancellingTheParentEndsItsSubagents(t *testing.T) {
	w := newWorld(t)
	w.play(cast{
		"Go":   {use(slices.Concat(task("Talk", ""), task("Ask", ""))...)},
		"Talk": {hang("Talking ")}, "Ask": {use(shell("touch ran")...)},
	})
	s := w.editor(obj{"approvals": true, "subagents": true}, nil)
	turn := s.begin("Go")
	s.await("tool/approve")
	for s.await("block/delta").Get("params.delta").Str != "Talking " {
		continue
	}
	s.call("session/cancel", about())
	has(t, s.result(turn), "stopReason", `"cancelled"`, "calls.#", "3")
	has(t, s.seen("turn/end"), "#.stopReason", `["cancelled","cancelled","cancelled"]`)
	s.await("$/cancelRequest")
	equal(t, w.exists("project/ran"), false)
}

func TestSubagentsEditSideBySideAndAreRewoundWithTheirParent(t *testing.T) {
	w := newWorld(t)
	const children, edits = 6, 8
	c, calls, before, after := cast{}, []string{}, "", ""
	for i := range children {
		name := fmt.Sprint("Child ", i)
		calls = append(calls, task(name, "")...)
		for j := range edits {
			line := fmt.Sprintf("line %d.%d", i, j)
			before, after = before+line+" old\n", after+line+" new\n"
			c[name] = append(c[name], use(edit("shared.txt", line+" old", line+" new")...))
			if j%3 == 0 {
				c[name] = append(c[name], use(shell(fmt.Sprintf("echo %d >> own%d", j, i))...), use(edit(fmt.Sprint("own", i), fmt.Sprint(j), "x")...))
			}
		}
	}
	w.write("project/shared.txt", before)
	c["Go"] = []fake.Reply{use(calls...)}
	w.play(c)
	original := w.tree()
	s := w.worker("full", deny)
	s.send("Go")
	equal(t, w.read("project/shared.txt"), after)
	equal(t, w.read("project/own3"), "x\nx\nx\n")
	contains(t, w.results("Go")[3], "It changed: own3, shared.txt")
	has(t, s.seen("tool/end"), "0.diffs.#", "2", "0.diffs.1.newText", `"x\nx\nx\n"`, "0.diffs.1.oldText", `"0\n"`)
	changed := w.tree()
	has(t, s.call("session/changes", about()), "diffs.#", fmt.Sprint(children+1))
	has(t, s.rewind(obj{"commands": true}), "conflicts", "[]", "uncovered.#", "0")
	equal(t, w.tree(), original)
	s.redo()
	equal(t, w.tree(), changed)
}

func TestOneSubagentCannotOverwriteAnothersWorkUnseen(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "old\n")
	hasRead, hasWritten := make(chan struct{}), make(chan struct{})
	var once sync.Once
	w.respond(func(r fake.Request) fake.Reply {
		switch name, step := opening(r), len(r.Blocks("tool_use")); {
		case name == "Go" && step == 0:
			return use(slices.Concat(task("First", ""), task("Second", ""))...)
		case name == "First" && step == 0:
			<-hasRead
			return use(edit("a.txt", "old", "first")...)
		case name == "First":
			once.Do(func() { close(hasWritten) })
		case name == "Second" && step == 0:
			return use("read", `{"path":"a.txt"}`)
		case name == "Second" && step == 1:
			close(hasRead)
			<-hasWritten
			return use(write("a.txt", "second\n")...)
		case name == "Second" && step == 2:
			return use(shell("cat a.txt; echo second > a.txt")...)
		}
		return say("Done")
	})
	w.worker("full", deny).send("Go")
	contains(t, w.results("Second")[1], "read")
	equal(t, w.results("Second")[2], "first\n")
	lacks(t, w.results("Go")[0], "another")
	contains(t, w.results("Go")[1], "after another subagent did, so check them: a.txt")
}

func TestAgentFilesGiveAPromptAndNarrowTheTools(t *testing.T) {
	w := newWorld(t)
	files := map[string]string{
		"project/.agents/agents/a.md":       "---\ndescription: Does a\ntools: [read, shell]\n---\nPrompt of a.",
		"project/.claude/agents/a.md":       "Hidden by the other.",
		"project/.claude/agents/sub/two.MD": "\ufeff---\r\nName: b\r\ntools: Read, Edit, Bash(git diff:*), Nonsense, Task\r\n---\r\nPrompt of b.\r\n",
		"home/.config/yoi/agents/c.md":      "---\ndisallowedTools: Write, Bash(rm:*), WebFetch\n---\nPrompt of c.",
		"home/.claude/agents/d.md":          "---\ntools: []\n---\nPrompt of d.",
		"project/.agents/agents/g.md":       "---\ntools: Read G* Bash\ndisallowed-tools: \"Bash\" grep\n---\nPrompt of g.",
		"project/.agents/agents/e.md":       "---\npermissionMode: plan\nmaxTurns: 1\n---\nPrompt of e.",
	}
	for name, content := range files {
		w.write(name, content)
	}
	want := map[string][]string{"a": {"read", "shell", "job"}, "b": {"read", "edit"}, "c": {"read", "edit", "glob", "grep"}, "d": nil, "g": {"read", "glob"}}
	calls := slices.Concat(task("e", "E"), task("f", "f"))
	for name := range want {
		calls = append(calls, task(name, name)...)
	}
	w.play(cast{"Go": {use(calls...)}, "e": {use(write("x", "x")...)}})
	s := w.worker("full", deny, obj{"tools": lookup})
	s.send("Go")
	equal(t, s.warnings(), `["agent_tools_unknown"]`)
	contains(t, s.seen("session/warning").Raw, "two.MD names tools that this session does not have: Nonsense\"")
	contains(t, w.conversation("Go").System, "- a: Does a\n", "- b\n")
	for name, tools := range want {
		equal(t, w.conversation(name).Tools, tools)
		contains(t, w.conversation(name).System, "Prompt of "+name)
		lacks(t, w.conversation(name).System, "More agents")
	}
	equal(t, w.exists("project/x"), false)
	contains(t, strings.Join(w.results("Go"), "|"), "stopped with max_steps", `no agent "f"; the agents are: a, b, c, d, e, explorer, g, general`)
}

func TestOnlyTheUserChoosesAPaidModelForASubagent(t *testing.T) {
	t.Parallel()
	const project, own = "project/.claude/agents/a.md", "home/.config/yoi/agents/a.md"
	for name, c := range map[string]struct{ config, file, asks, gets, warning string }{
		"parent's":       {"", project, "", "t-anthropic/m", ""},
		"agents.model":   {`agents.model = "ollama/local"`, project, "", "ollama/local", ""},
		"inherit":        {`agents.model = "ollama/local"`, project, "inherit", "t-anthropic/m", ""},
		"local":          {"", project, "ollama/local", "ollama/local", ""},
		"metered":        {"", project, "t-gemini/m", "t-anthropic/m", "agent_model_ignored"},
		"fallback":       {`fallback = ["t-gemini/m"]`, project, "t-gemini/m", "t-anthropic/m", "agent_model_ignored"},
		"other plan":     {"", project, codex, "t-anthropic/m", "agent_model_ignored"},
		"alias":          {`agents.model = "ollama/local"`, "home/.claude/agents/a.md", "opus", "ollama/local", "agent_model_ignored"},
		"cloud":          {`agents.model = "ollama/local"`, project, "ollama/big:cloud", "ollama/local", "agent_model_ignored"},
		"user's file":    {"", own, "t-gemini/m", "t-gemini/m", ""},
		"missing":        {`agents.model = "nowhere/m"`, project, "", "", "agent_failed"},
		"missing in own": {"", own, "nowhere/m", "", "agent_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.signIn(patience * 100)
			w.pull(fake.Model{ID: "local", Window: 65536}, fake.Model{ID: "big:cloud", Window: 65536})
			w.configure("model = \"t-anthropic/m\"\n" + c.config + "\n")
			w.write(c.file, "---\nmodel: "+c.asks+"\n---\nWork.")
			w.play(cast{"Go": {use(task("Work", "a")...)}})
			s := w.worker("ask", deny)
			equal(t, s.send("Go").Get("calls.#(subagentId).model").Str, c.gets)
			equal(t, s.seen("session/warning").Get(`#(code%"agent*").code`).Str, c.warning)
		})
	}
}

func TestACheapSubagentDoesNotFallBackToAPaidModel(t *testing.T) {
	w := newWorld(t)
	w.pull(fake.Model{ID: "local", Window: 65536})
	w.configure("model = \"t-anthropic/m\"\nfallback = [\"t-gemini/m\"]\nagents.model = \"ollama/local\"\n[retry]\nattempts = 1\n")
	w.play(cast{"Go": {use(task("Work", "")...)}, "Work": {refuse(fake.Overloaded)}})
	lacks(t, w.worker("ask", deny).send("Go").Raw, "t-gemini")
	contains(t, w.results("Go")[0], "The subagent failed")
	out, _, _ := w.run("", "doctor")
	contains(t, out, "model of subagents: ollama/local (local)")
}

func TestASubagentsJobOutlivesItAndAnEphemeralParentLeavesNoChild(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo gate")
	w.play(cast{
		"Go":    {use(task("Serve", "")...), use(shell("echo go > gate")...), use(tool("job", obj{"id": "1", "until_exit": true})...)},
		"Serve": {use(background("cat gate")...)},
	})
	s := w.worker("workspace", allow, obj{"ephemeral": true})
	child := s.send("Go").Get("calls.#(subagentId).subagentId").Str
	contains(t, w.results("Go")[2], "go\n", "Job 1 has ended")
	s.fail("session_not_found", "session/get", obj{"sessionId": child})
	equal(t, w.sql("SELECT count(*) FROM sessions"), "0")
}
