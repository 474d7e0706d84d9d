//go:build unix

package tests

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"yoi/tests/fake"
)

// cost is a part of the line that follows a turn, and idle is the prompt.
const cost, idle = " · turn $", "\n» "

func TestChatEditsLinesAndTakesPastes(t *testing.T) {
	w := newWorld(t)
	p := w.chat()
	wide := strings.Repeat("富士山", 20)
	long := strings.Repeat("\tline 行\n", 6000) + "↵ end"
	for _, c := range []struct{ keys, sent string }{
		{wide + "はx🗻" + left + "\x7f\x1b[1~「\x1b[4~」\x1b[15~", "「" + wide + "は🗻」"},
		{up + "\x7f", "「" + wide + "は🗻"},
		{"See: " + pasted("one\r\ttwo\r") + "three\nfour", "See: one\n\ttwo\nthree\nfour"},
		{"unmarked\rpaste", "unmarked\npaste"},
		{pasted(long) + "\x7f" + pasted(long), long},
		{"dropped" + ctrlC + " /etc is a folder", "/etc is a folder"},
	} {
		w.script(say("Noted"))
		p.enters(c.keys, "Noted", cost, idle)
		said, _, _ := strings.Cut(w.lastSaid(), "Today is")
		equal(t, strings.TrimRight(said, "\n"), c.sent)
	}
	equal(t, len(w.fake.Requests()), 6)
	p.types(ctrlD)
	contains(t, p.ends(0), "yoi-server chat --session")
}

func TestChatShowsTextAsTextAndSendsNoMistypedCommand(t *testing.T) {
	w := newWorld(t)
	const title = "\x1b]0;title\a"
	w.write("project/.agents/commands/explain.md", "---\ndescription: Explains a file\n---\nDescribe $ARGUMENTS simply.")
	p := w.chat("--mode", "full")
	p.enters("/mdl x", "there is no command /mdl", "» /mdl x")
	p.enters(ctrlU+"/mode fast", "must be one of", idle)
	p.enters("/model nowhere", "error: ", idle)
	p.enters("/retry", "error: the session has no turn", idle)
	p.enters("/help", "/undo", "Explains a file", idle)
	equal(t, len(w.fake.Requests()), 0)

	w.script(writes("a.txt", title+"\n"), use("shell", `{"command":"cat a.txt"}`), say(title))
	p.types("/expl\t")
	p.sees("/explain ")
	p.enters("a.txt", "+�]0;title", cost, idle)
	contains(t, w.request(1).Body, "Describe a.txt simply.")
	lacks(t, p.raw, "\x1b]", "\a")
}

func TestChatCancelsAndGivesBackWhatTheModelNeverSaw(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Long "), say("Went on"))
	p := w.chat()
	p.enters("Tell me", "Long ")
	p.enters("/undo", "must wait", "» /undo")
	p.enters(ctrlU + "Be brief")
	p.types("and kind")
	p.sees("and kind")
	p.types(ctrlC)
	p.sees("Stopped.", cost, "» Be brief↵and kind")
	p.enters("/retry", "Went on", cost, idle)
	lacks(t, w.last().Body, "Be brief")
	equal(t, strings.Count(w.last().Body, "Tell me"), 1)

	w.script(hang("Again "))
	p.enters("More", "Again ")
	p.types(ctrlC)
	p.sees("Stopped.", cost, idle)
	w.script(hang("Summary "))
	p.enters("/compact", "Summarising")
	w.request(4)
	p.types(ctrlC)
	p.sees("Cancelled.", idle)

	w.script(hang("Last "))
	p.enters("More", "Last ")
	must(t, p.cmd.Process.Signal(syscall.SIGTERM))
	p.ends(0)
}

func TestChatSteersAndNeverTakesHalfASentenceForAnAnswer(t *testing.T) {
	w := newWorld(t)
	typed := make(chan struct{})
	w.respond(func(r fake.Request) fake.Reply {
		if r.N > 1 {
			return say("Done")
		}
		<-typed
		return writes("a.txt", "new\n")
	})
	p := w.chat()
	p.enters("Write")
	w.request(1)
	p.types("Do it quickl")
	p.sees("Do it quickl")
	close(typed)
	p.sees("a question waits")
	p.enters("y", "Allow?", "\n? ")
	p.enters("/undo", "not among the answers", "\n? ")
	p.enters("Use b.txt", "> write a.txt\n  denied", "now has your message", cost, idle)
	equal(t, w.exists("project/a.txt"), false)
	contains(t, w.last().Body, "Do it quickly", "Use b.txt")
	lacks(t, w.last().Body, "/undo")
}

func TestChatShowsDiffsAndUndoesThem(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "old\n")
	w.script(use(edit("a.txt", "old", "new")...), writes("b.txt", "second\n"), use("shell", `{"command":"echo made >c.txt"}`), say("Done"))
	p := w.chat()
	p.enters("Change it", "--- a.txt", "-old\n+new", "1 = ", "\n? ")
	lacks(t, p.enters("1", "--- b.txt (new)", "+second", "\n? "), "+new")
	p.enters("y", cost, idle)
	p.enters("/changes", "+new", "+second", "+made", idle)
	p.enters("/undo", "a.txt", "b.txt", "c.txt", "\n? ")
	p.enters("", "Nothing was undone", idle)
	equal(t, w.read("project/a.txt"), "new\n")

	w.write("project/b.txt", "mine\n")
	p.enters("/undo", "left alone:\n  b.txt", "\n? ")
	p.enters("y", "Files restored: 2", "» Change it")
	equal(t, []any{w.read("project/a.txt"), w.read("project/b.txt"), w.exists("project/c.txt")}, []any{"old\n", "mine\n", false})
	p.enters("/redo", "is back", idle)
	p.types(up + up)
	p.sees("Change it")
	equal(t, w.read("project/a.txt")+w.read("project/c.txt"), "new\nmade\n")
}

func TestChatShowsCostAndGoesOnAfterACap(t *testing.T) {
	w := newWorld(t)
	w.subscribe(20, false)
	p := w.chat()
	p.enters("/budget day lots", "not an amount", idle)
	p.enters("/budget day 0", "Saved", idle)
	p.enters("Hello", "/budget raises", "$0.00 left today", idle)
	equal(t, len(w.fake.Requests()), 0)
	p.enters("/budget day 5", "Saved", idle)
	p.enters("/budget session 2", "session cap $2.00", idle)
	w.script(fake.Reply{Text: "Hi", Usage: &fake.Usage{Input: 100_000, Output: 20_000}})
	p.enters("/retry", "t-anthropic/m · turn $0.60 · session $0.60 of $2.00 · context 1% · $4.40 left today", idle)
	p.enters("/usage", "t-anthropic/m", "$0.60 of $5.00", idle)
	p.enters("/compact", "now sees a summary", idle)

	p.enters("/model codex/gpt-5.5", "codex/gpt-5.5 · ", idle)
	p.enters("Again", "On the plan", "codex/gpt-5.5 · turn $0.00", "codex 5 h: 80% left", idle)
	p.enters("/mode workspace", "mode workspace", idle)
	p.enters("/new", "codex/gpt-5.5", "session cap $2.00", "mode workspace", idle)
	p.enters("/save", "Saved", idle)
	contains(t, w.read(configFile), `"codex/gpt-5.5"`, `"workspace"`, "daily_usd = 5")
}

func TestChatShowsPlansJobsQuestionsAndSubagents(t *testing.T) {
	w := newWorld(t)
	w.play(cast{
		"Work": {
			use("plan", `{"steps":[{"text":"Serve","status":"in_progress"}]}`), use("shell", `{"command":"sleep 600","background":true}`),
			use("question", `{"questions":[{"text":"Which colour?","options":["red","blue"]}]}`), use(task("Write it", "general")...),
		},
		"Write it": {writes("a.txt", "new\n")},
	})
	p := w.chat()
	p.enters("Work", "[>] Serve", "sleep 600", "\n? ")
	p.enters("y", "(running): sleep 600", "Which colour?", "2 = blue", "\n? ")
	p.enters("2", "> task general: Write it", "The subagent general asks", "+new", "\n? ")
	p.enters("y", cost, idle)
	contains(t, w.results("Work")[2], "blue")
	equal(t, w.read("project/a.txt"), "new\n")
	p.enters("/plan", "[>] Serve", idle)
	id := strings.Fields(p.enters("/jobs", "(running)", idle))[1]
	p.enters("/stop "+id, "(stopped")
}

func TestChatContinuesASessionAndKeepsNoEmptyOne(t *testing.T) {
	w := newWorld(t)
	p := w.chat()
	w.script(say("3,776 metres."))
	p.enters("How tall?", cost, idle)

	other := w.chat()
	other.enters("/resume", "1 = How tall?", "open elsewhere", "\n? ")
	other.enters("1", "error: ", idle)
	other.enters("/quit")
	other.ends(0)
	p.enters("/quit")
	p.ends(0)
	listed, _, _ := w.run("", "sessions")
	equal(t, strings.Count(listed, "t-anthropic/m"), 1)

	p = w.chat("--continue")
	contains(t, p.text(), "» How tall?\n3,776 metres.")
	p.enters("And in feet?", cost)
	contains(t, w.last().Body, "3,776")
}

func TestChatWalksThroughTheSignIn(t *testing.T) {
	for _, provider := range []string{"chatgpt", "openai"} {
		t.Run(provider, func(t *testing.T) {
			w := newSignInWorld(t)
			// Without a PATH no browser can start, and this Ollama has no models.
			w.env = append(w.env, "PATH="+os.DevNull, "OLLAMA_HOST="+w.fake.URL+"/none")
			p := w.sit(w.command("chat"))
			p.sees("No model is ready", "chatgpt", "\n? ")
			p.enters("nobody", "error: ", "\n? ")
			if provider == "chatgpt" {
				p.enters(provider, "address here.\n")
				page := strings.TrimSpace(p.sees("\n"))
				p.sees("? ")
				p.enters(pasted(lastAddress(t, page)))
			} else {
				p.enters(provider, "not shown", "\n? ")
				p.enters("sk-typed-key", "the default?", "\n? ")
				p.enters("y")
			}
			p.sees("/help lists", idle)
			p.enters("Hello", "\n"+provider+"/", cost)
			lacks(t, p.raw, "sk-typed-key")
		})
	}
}
