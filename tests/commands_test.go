package tests

import (
	"os"
	"strings"
	"testing"
)

func commandOf(name, arguments string) []obj {
	return []obj{{"type": "command", "name": name, "arguments": arguments}}
}

func TestCommandsAreListedAndExpanded(t *testing.T) {
	w := newWorld(t)
	for name, content := range map[string]string{
		"project/.agents/commands/fix.md":        "---\ndescription: Fix an issue\nargument-hint: [number] [why]\nmodel: t-gemini/m\n---\nFix $1 ($2) for $10.50: $ARGUMENTS!`touch ran`",
		"project/.claude/commands/fix.md":        "Hidden by the other.",
		"project/.claude/commands/git/Log it.md": "\ufeff# Show the log\r\nBriefly.\r\n",
		"project/.claude/skills/pdf/SKILL.md":    "---\ndescription: Reads PDFs\n---\nUse pdftotext.",
		"project/.claude/skills/inner/SKILL.md":  "---\nuser-invocable: false\n---\nNot for users.",
		"home/.config/yoi/commands/big.md":       strings.Repeat("big\n", 100_000),
		"home/secret.md":                         "The user's own.",
	} {
		w.write(name, content)
	}
	must(t, os.Symlink(w.path("home/secret.md"), w.path("project/.agents/commands/leak.md")))
	w.write("home/shared/review.md", "Review")
	for link, target := range map[string]string{"project/.agents/commands/out": "home/shared", "home/.config/yoi/commands/team": "home/shared", "home/shared/loop": "home/shared"} {
		must(t, os.Symlink(w.path(target), w.path(link)))
	}
	s := w.open(obj{"cwd": "."})
	has(t, s.call("commands/list", about()), "commands", `[
		{"name":"fix","description":"Fix an issue","source":"command","hint":"[number] [why]"},
		{"name":"git:Log-it","description":"Show the log","source":"command"},
		{"name":"big","description":"big","source":"command"},
		{"name":"team:review","description":"Review","source":"command"},
		{"name":"pdf","description":"Reads PDFs","source":"skill"}]`)
	for _, c := range [][3]string{
		{"fix", `12 "it costs $1"`, "Fix 12 (it costs $1) for $10.50: 12 \"it costs $1\"!`touch ran`"},
		{"fix", "12", "Fix 12 ($2) for"},
		{"/GIT:log-it", "since Monday", "# Show the log\nBriefly.\n\nArguments: since Monday"},
		{"pdf", "", w.path("project/.claude/skills/pdf") + ".\n\nUse pdftotext."},
	} {
		has(t, s.send(commandOf(c[0], c[1])), "calls.0.model", `"t-anthropic/m"`)
		contains(t, w.last().Messages[len(w.last().Messages)-1].Text(), c[2])
	}
	equal(t, w.exists("project/ran"), false)
	has(t, s.get(), "title", `"/fix 12 \"it costs $1\""`, "messages.0.content.1.synthetic", "true")
	has(t, s.rewind(nil), "content", `[{"type":"text","text":"/pdf"}]`)

	s.send("/fix 1")
	equal(t, w.last().LastUserText(), "/fix 1")
	contains(t, s.failSend("", append([]obj{textPart("And")}, commandOf("leak", "")...)).Raw, `content[1].name \"leak\" is not a command`)
	contains(t, s.failSend("", commandOf("big", "")).Raw, "longer than the limit of 256 KiB")

	s.call("session/create", obj{"sessionId": "bare"})
	has(t, s.call("commands/list", obj{"sessionId": "bare"}), "commands.#.name", `["big","team:review"]`)
}

func TestACommandCanSteer(t *testing.T) {
	w := newWorld(t)
	w.write("project/.agents/commands/calm.md", "Slow down, $ARGUMENTS.")
	s := w.open(obj{"cwd": ".", "tools": lookup})
	w.script(use("lookup", "{}"))
	turn := s.begin("Go")
	call := s.await("tool/call")
	has(t, s.call("session/steer", about(obj{"content": commandOf("calm", "please")})), "accepted", "true")
	s.answer(call, obj{})
	s.result(turn)
	contains(t, w.last().Body, "Slow down, please.")
}
