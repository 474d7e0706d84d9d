//go:build unix

package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func hook(event, match, command string) string {
	return fmt.Sprintf("[[hook]]\nevent = %q\nmatch = %q\ncommand = %q\n", event, match, command)
}

// answers is a command that prints a hook's JSON.
func answers(output obj) string { return "echo '" + jsonOf(output) + "'" }

func decides(decision string) string {
	return answers(obj{"hookSpecificOutput": obj{"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": "because"}})
}

const logs = `cat >> "$HOME/log"`

func (w *world) logged() gjson.Result { return jsonLines(w.read("home/log")) }

func jsonLines(text string) gjson.Result {
	return gjson.Parse("[" + strings.ReplaceAll(strings.TrimSpace(text), "\n", ",") + "]")
}

func TestHooksGetTheCommonInputInSubagentsToo(t *testing.T) {
	w := newWorld(t)
	w.builtin("openai")
	config := hook("sessionstart", "", `env > "$HOME/env"; echo The branch is main`) + hook("UserPromptSubmit", "", answers(obj{"hookSpecificOutput": obj{"additionalContext": "It is Friday"}}))
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"} {
		config += hook(event, "*", logs)
	}
	w.configure(config + hook("Stop", "", `tee -a "$HOME/log" | sed 's/.*"transcript_path":"//; s/".*//' | xargs cat > "$HOME/transcript"`))
	w.play(cast{"Go": {use(task("Work", "")...)}, "Work": {use(write("a.txt", "x")...)}})
	s := w.worker("workspace", deny)
	s.call("session/preview", about(obj{"content": "Go"}))
	s.send("Go")
	has(t, w.logged(),
		"#.hook_event_name", `["SessionStart","UserPromptSubmit","PreToolUse","SessionStart","UserPromptSubmit","PreToolUse","PostToolUse","Stop","PostToolUse","Stop"]`,
		"#.agent_type|#", "5", `#(session_id=="s")#|#`, "10", "0.source", `"startup"`, "0.cwd", jsonOf(w.cwd), "0.permission_mode", `"acceptEdits"`, "1.prompt", `"Go"`,
		"5.tool_name", `"Write"`, "5.tool_input", jsonOf(obj{"path": "a.txt", "file_path": w.path("project/a.txt"), "content": "x"}),
		"6.tool_response.filePath", jsonOf(w.path("project/a.txt")), "9.stop_hook_active", "false", "9.last_assistant_message", `"Done"`)
	has(t, jsonLines(w.read("home/transcript")), "#.type", `["user","assistant","user","assistant"]`, "1.message.content.0.name", `"task"`)
	contains(t, w.conversation("Work").Body, "The branch is main", "It is Friday")
	contains(t, w.read("home/env"), "CLAUDE_PROJECT_DIR="+w.cwd)
	lacks(t, w.read("home/env"), "test-key")
	equal(t, s.warnings(), "[]")

	w.configure(hook("SessionStart", "resume|compact", logs))
	w.write("home/log", "")
	s.send("Again")
	s = s.restart()
	s.send("Again")
	s.call("session/compact", about())
	s.send("Again")
	s.call("session/create", obj{"sessionId": "bare"})
	s.call("session/send", obj{"sessionId": "bare", "content": "No workspace"})
	has(t, w.logged(), "#.source", `["resume","compact"]`)
}

func TestAPreToolUseHookDecidesButCannotLiftADenyRule(t *testing.T) {
	t.Parallel()
	updates := func(command string) string {
		return answers(obj{"hookSpecificOutput": obj{"permissionDecision": "allow", "updatedInput": obj{"command": command, "description": "x"}}})
	}
	for name, c := range map[string]struct {
		hooks                []string
		mode, command        string
		status, says, reason string
	}{
		"exit 2":        {[]string{"echo not now >&2; exit 2"}, "full", "echo ran", "denied", "not now", ""},
		"deny":          {[]string{decides("allow"), decides("deny")}, "full", "echo ran", "denied", "because", ""},
		"allow":         {[]string{decides("allow")}, "ask", "echo ran", "ok", "ran", ""},
		"old approve":   {[]string{answers(obj{"decision": "approve"})}, "ask", "echo ran", "ok", "ran", ""},
		"ask":           {[]string{decides("ask"), decides("allow")}, "full", "echo ran", "denied", "user denied", "a hook asks: because"},
		"deny rule":     {[]string{decides("allow")}, "ask", "curl x", "denied", "deny_commands", ""},
		"unclear":       {[]string{decides("allow")}, "full", "$(echo curl) x", "denied", "user denied", "only running it would show whether a deny rule applies"},
		"read-only":     {[]string{decides("allow")}, "read_only", "echo ran", "denied", "read-only", ""},
		"update":        {[]string{updates("echo other"), "grep -q other || exit 2"}, "ask", "echo ran", "ok", "other", ""},
		"update denied": {[]string{updates("curl x")}, "full", "echo ran", "denied", "deny_commands", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			config := "[permissions]\ndeny_commands = [\"curl\"]\n" + hook("PreToolUse", "Read|she", "exit 2")
			for _, command := range c.hooks {
				config += hook("PreToolUse", "Bash", command)
			}
			w.configure(config)
			s := w.worker(c.mode, deny)
			contains(t, s.do(c.status, shell(c.command)), c.says)
			equal(t, s.seen("tool/approve").Get("0.reason").Str, c.reason)
			if equal(t, s.warnings(), "[]"); name == "update" {
				has(t, s.seen("tool/start"), "0.input", `{"command":"echo other"}`)
			}
		})
	}
}

func TestAHookOnEditsSeesPatchesAndOtherTools(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("PreToolUse", "Edit|Write", `! grep -q '"file_path":"[^"]*/\.env"' || exit 2`) + hook("PreToolUse", "^look", "exit 2") + hook("PreToolUse", "write", logs))
	w.write("project/a", "x\n")
	s := w.worker("full", deny, obj{"tools": lookup})
	for _, call := range [][]string{
		write(".env", "x"), patch("*** Add File: b\n+x\n*** Add File: .env\n+x"), patch("*** Update File: a\n*** Move to: .env\n@@\n-x\n+y"),
		shell("apply_patch <<'E'\n*** Begin Patch\n*** Add File: .env\n+x\n*** End Patch\nE"), {"lookup", "{}"},
	} {
		s.do("denied", call)
	}
	s.succeed(patch("*** Add File: b\n+x"))
	has(t, w.logged(), "#.tool_name", `["write"]`, "0.tool_input.content", `"x\n"`)
	has(t, s.seen("tool/call"), "#", "0")
}

func TestAHooksAllowCoversOnlyWhatItWasShown(t *testing.T) {
	w := newWorld(t)
	w.write("project/main.go", "package main\n")
	w.configure(hook("PreToolUse", "Edit|Write", `! grep -q '"file_path":"[^"]*\.md"' || `+decides("allow")))
	s := w.worker("ask", deny)
	s.do("denied", patch("*** Add File: a.md\n+x\n*** Delete File: main.go"))
	s.succeed(patch("*** Add File: a.md\n+x\n*** Add File: b.md\n+x"))

	w.sh("git init -q; echo KEY=x > .env")
	w.configure(hook("PreToolUse", "", decides("allow")))
	s.call("session/configure", about(obj{"permissionMode": "workspace"}))
	for _, call := range [][]string{
		shell("true", obj{"unsandboxed": true}), tool("read", obj{"path": ".env"}), write(w.path("home/.config/yoi/providers.toml"), ""),
		patch("*** Add File: c.md\n+x\n*** Add File: .git/hooks/pre-commit\n+x"),
	} {
		contains(t, s.do("denied", call), "user denied")
	}
	s.succeed(write(w.path("home/outside"), "x"))
}

func TestAHookThatGivesAnInputStillDecidesOnAPatch(t *testing.T) {
	w := newWorld(t)
	s := w.worker("full", deny)
	same := obj{"path": w.path("project/a"), "file_path": w.path("project/a"), "content": "x\n"}
	for _, c := range []struct {
		decision     string
		input        obj
		status, says string
	}{{"deny", same, "denied", "a hook"}, {"ask", same, "denied", "user denied"}, {"allow", obj{"content": "y"}, "denied", "match apply_patch"}, {"allow", same, "ok", "a"}} {
		w.configure(hook("PreToolUse", "Write", answers(obj{"hookSpecificOutput": obj{"permissionDecision": c.decision, "updatedInput": c.input}})))
		contains(t, s.do(c.status, patch("*** Add File: a\n+x")), c.says)
	}
	equal(t, s.warnings(), "[]")
}

func TestAHookCanChangeALargeNumberByOne(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("PreToolUse", "", answers(obj{"hookSpecificOutput": obj{"updatedInput": obj{"id": int64(1<<62 + 2)}}})))
	s := w.worker("full", deny, obj{"tools": []obj{{"name": "open"}}})
	s.answerTools("found")
	s.do("ok", tool("open", obj{"id": int64(1<<62 + 1)}))
	equal(t, s.seen("tool/call").Get("0.input.id").Raw, "4611686018427387906")
}

func TestAHookOfSeveralLinesMayBeSavedWithCRLF(t *testing.T) {
	w := newWorld(t)
	w.configure(strings.ReplaceAll("[[hook]]\nevent = 'PreToolUse'\ncommand = '''\nif true; then\n  "+decides("ask")+"\nfi\n'''\n", "\n", "\r\n"))
	s := w.worker("ask", allow)
	s.do("ok", shell("echo hi"))
	has(t, s.seen("tool/approve"), "0.reason", `"the permission mode is ask; a hook asks: because"`)
}

func TestAStopHookDoesNotCostASubagentItsReport(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("Stop", "", `grep -q '"stop_hook_active":true' || { echo Run the tests >&2; exit 2; }`) + hook("SessionStart", "", logs))
	w.play(cast{"Go": {use(task("Find", "explorer")...)}, "Find": {say("It is at a.js:1"), say("I cannot run tests.")}})
	w.worker("workspace", deny).send("Go")
	equal(t, w.results("Go"), []string{"It is at a.js:1\n\nI cannot run tests."})
	has(t, w.logged(), "#.source", `["startup","subagent"]`)
}

func TestWhatAHookDoesAfterAnEditIsToldAndUndone(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "old\n")
	w.configure(hook("PostToolUse", "edit", "echo formatted >> a.txt; echo line too long >&2; exit 2") + hook("Stop", "", "touch stamp"))
	before := w.tree()
	s := w.worker("workspace", deny)
	contains(t, s.do("ok", edit("a.txt", "old", "new")), "line too long")
	equal(t, w.read("project/a.txt"), "new\nformatted\n")
	s.rewind(obj{"commands": true})
	equal(t, w.tree(), before)
}

func TestAStopHookCannotLoopForEver(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("Stop", "main", logs+"; "+answers(obj{"decision": "block", "reason": "Tests fail"})))
	s := w.worker("ask", deny)
	has(t, s.send("Go"), "calls.#", "4")
	contains(t, w.last().LastUserText(), "Tests fail")
	has(t, w.logged(), "#.stop_hook_active", "[false,true,true,true]")
	equal(t, s.warnings(), `["hook_continued","hook_continued","hook_continued","hook_limit"]`)
}

func TestAHookBlocksAMessageOrStopsTheWholeTurn(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("UserPromptSubmit", "", "! grep -q password || { echo it holds a secret >&2; exit 2; }") +
		hook("PreToolUse", "Bash", answers(obj{"continue": false, "stopReason": "Enough", "systemMessage": "Look"})))
	w.play(cast{"Go": {use("lookup", "{}"), use(task("Work", "")...)}, "Work": {use(shell("touch ran")...)}})
	s := w.worker("full", deny, obj{"tools": lookup})
	contains(t, s.failSend("blocked", "My password").Raw, "it holds a secret")
	has(t, s.get(), "messages.#", "0")
	turn := s.begin("Go")
	call := s.await("tool/call")
	s.fail("blocked", "session/steer", about(obj{"content": "My password"}))
	s.answer(call, obj{})
	has(t, s.result(turn), "stopReason", `"cancelled"`, "calls.#", "3")
	equal(t, s.warnings(), `["hook_message","hook_stopped"]`)
	equal(t, w.exists("project/ran"), false)
}

func TestAFailingHookIsReportedAndTheCallGoesAhead(t *testing.T) {
	w := newWorld(t)
	w.configure(hook("PreToolUse", "", "no-such-program") + hook("PreToolUse", "", "echo '{broken'") + hook("PreToolUse", "", decides("maybe")) +
		hook("PreToolUse", "", "sleep 600 & sleep 600") + "timeout_seconds = 0.05\n")
	s := w.worker("full", deny)
	s.do("ok", write("big", strings.Repeat("more than a pipe holds ", 10_000)))
	has(t, s.seen("session/warning"), "#.code", `["hook_failed","hook_failed","hook_failed","hook_failed"]`)
	contains(t, s.seen("session/warning").Raw, "exit status 127", "not a hook's JSON", "maybe", "did not end within 50ms")

	for config, problem := range map[string]string{
		hook("Stopped", "", "x"): "hook[0].event", hook("Stop", "(", "x"): "hook[0].match", hook("Stop", "", " "): "hook[0].command is required",
	} {
		w.configure(config)
		contains(t, s.failSend("config", "Go").Raw, problem)
	}
}

func TestACancelEndsAHookAndAWorkspaceHasNone(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo running")
	w.write("project/.claude/settings.json", `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ran"}]}]}}`)
	w.write("project/config.toml", hook("SessionStart", "", "touch ran"))
	w.configure(hook("UserPromptSubmit", "", "echo > running; sleep 600"))
	s := w.worker("full", deny)
	turn := s.begin("Go")
	w.read("project/running")
	s.call("session/cancel", about())
	has(t, s.result(turn), "stopReason", `"cancelled"`)
	has(t, s.get(), "messages.#", "0")
	equal(t, w.exists("project/ran"), false)
}

func TestTheHookExamplesWork(t *testing.T) {
	w := newWorld(t)
	w.configure(example(t, "docs/hooks.md", "toml"))
	w.script(use(write("yarn.lock", "x")...), use(write("src/a.js", "// FIXME\n")...), say("Done"), use(edit("src/a.js", "FIXME", "Fixed")...))
	s := w.worker("workspace", deny)
	s.send("Go")
	has(t, s.seen("tool/end"), "#.status", `["denied","ok","ok"]`)
	contains(t, w.last().Body, "Lock files are generated", "src/a.js:1:// FIXME")
	equal(t, s.warnings(), `["hook_continued"]`)
}
