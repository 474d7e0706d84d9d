//go:build unix

package tests

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

const gpt = "codex/gpt-5.5"

func TestEachModelIsOfferedTheToolsThatSuitIt(t *testing.T) {
	w := newWorld(t)
	w.signIn(patience * 100)
	w.models("[[model]]\nprovider = \"t-openai_chat\"\nid = \"small\"\ncontext_window = 8192\n")
	replacing := []string{"read", "write", "edit", "glob", "grep", "shell", "job", "fetch", "plan", "task", "question"}
	offers := map[string][]string{gpt: {"read", "apply_patch", "glob", "grep", "shell", "job", "fetch", "plan", "task", "question"}, "t-openai_chat/small": replacing[:6]}
	for _, format := range formats {
		offers["t-"+format+"/m"] = replacing
	}
	s := w.editor(obj{"questions": true}, nil)
	for model, tools := range offers {
		s.set(obj{"model": model})
		s.send("Hello")
		s.rewind(nil)
		equal(t, w.last().Tools, tools)
		t.Log(model, len(w.last().Body), "bytes")
		equal(t, len(w.last().Body) < 5400, true)
		equal(t, strings.Contains(w.last().Body, "background"), len(tools) > 6)
	}
	// What a client chooses or brings stays.
	s.set(obj{"model": gpt, "builtinTools": []string{"read", "edit"}})
	s.send("Hello")
	equal(t, w.last().Tools, []string{"read", "edit"})
	s.set(obj{"builtinTools": nil, "tools": []obj{{"name": "edit"}, {"name": "fetch"}}})
	s.send("Hello")
	equal(t, w.last().Tools, []string{"read", "write", "glob", "grep", "shell", "job", "plan", "task", "question", "edit", "fetch"})
}

func TestAPatchAsksOnceAndFitsAnyModelAfterwards(t *testing.T) {
	w := newWorld(t)
	w.signIn(patience * 100)
	w.configure("[retry]\nattempts = 1\n")
	w.sh(`printf 'one\r\ntwo\r\n' > a; echo old > gone; echo run > run; chmod 750 run`)
	before := w.tree()
	s := w.worker("ask", allow, obj{"model": gpt})
	equal(t, s.do("ok", patch("*** Update File: a\n@@\n one\n-two\n+2\n*** Add File: d/new\n+new\n*** Delete File: gone\n*** Update File: run\n*** Move to: bin/run")),
		"Patched:\nM a\nA d/new\nD gone\nM run -> bin/run")
	equal(t, w.sh("cat a d/new; ls; ls -l bin/run | cut -c-10"), "one\r\n2\r\nnew\na\nbin\nd\n-rwxr-x---\n")
	has(t, gjson.Parse(w.last().Body), `tools.#(name=="apply_patch").type`, `"custom"`, `input.#(type=="custom_tool_call").name`, `"apply_patch"`)
	has(t, w.relative(s.seen("tool/approve")), "#", "1", "0.diffs.#(deleted==true)#.path", `["gone","run"]`,
		"0.diff", "", "0.options.#.id", `["edits"]`)
	contains(t, s.seen("tool/approve").Get("0.title").Str, "Patch a, d/new, gone, run, bin/run\n", "-two\n+2")
	has(t, s.seen("tool/end"), "0.diffs.#", "5")

	for _, format := range formats {
		s.set(obj{"model": gpt, "fallback": []string{"t-" + format + "/m"}})
		w.respond(func(r fake.Request) fake.Reply {
			if r.Model == "m" {
				return say("Here")
			}
			return refuse("overloaded")
		})
		s.send("Go on")
		contains(t, w.last().Body, "Move to: bin/run", `"edit"`)
	}
	first := s.seen("turn/start").Get("0.turnId").Str
	has(t, s.rewind(obj{"files": true, "turnId": first}), "conflicts", "[]")
	equal(t, w.tree(), before)
}

func TestAPatchIsAllOrNothing(t *testing.T) {
	w := newWorld(t)
	w.configure("permissions.deny_paths = [\"private\"]\n")
	w.sh("echo 1 | tee a b readonly; chmod 444 readonly; ln -s a link; echo KEY=1 > .env")
	before := w.tree()
	s := w.worker("workspace", deny)
	const first = "*** Update File: a\n@@\n-1\n+2\n*** Add File: d/new\n+x\n*** Delete File: b\n"
	for last, want := range map[string][2]string{
		"*** Update File: a\n@@\n-7\n+8":                            {"error", "No file was changed"},
		"*** Update File: missing\n@@\n-1\n+2":                      {"error", "does not exist"},
		"*** Add File: readonly\n+x":                                {"error", "read it before you replace it"},
		"*** Update File: a\n*** Move to: readonly":                 {"error", "read it before you replace it"},
		"*** Update File: readonly\n@@\n-1\n+2":                     {"error", "no file was changed"},
		"*** Add File: c\n+[More follows; continue with offset 9.]": {"error", "a note from read"},
		"*** Delete File: link":                                     {"error", "is a link"},
		"*** Add File: private/x\n+x":                               {"denied", "deny_paths"},
		"*** Update File: a\n*** Move to: ../out":                   {"denied", "the user denied"},
		"*** Update File: .env\n@@\n-KEY=2\n+x":                     {"denied", "the user denied"},
	} {
		contains(t, s.do(want[0], patch(first+last)), want[1])
		equal(t, w.tree(), before)
	}
}

func TestAnyModelMayPatchThroughTheShell(t *testing.T) {
	w := newWorld(t)
	w.write("project/sub/a", "1\n")
	const command = "cd sub && apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: a\n@@\n-1\n+$2\n*** End Patch\nEOF"
	s := w.worker("read_only", allow)
	s.do("denied", shell(command))
	s.set(obj{"permissionMode": "ask"})
	s.do("ok", shell(command))
	has(t, s.seen("tool/approve"), "#.[title,diff.newText]", `[["Patch sub/a","$2\n"]]`)
	equal(t, w.read("project/sub/a"), "$2\n")
}
