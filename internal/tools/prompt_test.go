//go:build unix

package tools_test

import (
	"os"
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
)

func TestPromptAndChosenTools(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	workspace := tools.Open("/home/me/project", tools.Config{Shell: "/bin/zsh"}, w.Host)
	if !strings.Contains(workspace.Prompt(), "Shell: zsh") {
		t.Error(workspace.Prompt())
	}
	if some := workspace.Tools([]string{"grep", "read"}); len(some) != 2 || some[0].Name != "read" || len(workspace.Tools([]string{})) != 0 {
		t.Error(some)
	}
}

func TestInstructions(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk, func(w *world, _ *tools.Config) { w.cwd += "/sub" })
	w.put("../.git/HEAD", "")
	w.put("../../AGENTS.md", "above the repository")
	w.put("../../home/config/AGENTS.md", "mine")
	w.put("../AGENTS.md", "\uFEFFroot\r\n")
	w.put("AGENTS.md", "near")
	w.put("../.agents/skills/a/SKILL.md", "---\r\nname: \"ship\"\r\ndescription: >-\r\n  Release: tag\r\n  and push\r\n---\r\nbody")
	w.put("../../home/config/skills/plain/SKILL.md", "body")
	want := `Instructions from /home/config/AGENTS.md:
mine

Instructions from /work/AGENTS.md:
root

Instructions from /work/sub/AGENTS.md:
near

Skills. When one fits the task, read its file first:
- ship (/work/.agents/skills/a/SKILL.md): Release: tag and push
- plain (/home/config/skills/plain/SKILL.md): `
	if got := strings.ReplaceAll(w.Sources().Text(), w.top, ""); got != want {
		t.Error(got)
	}
	w.ok("read", at("../.agents/skills/a/SKILL.md"))
	w.ok("read", at("~/config/skills/plain/SKILL.md"))

	w.put("../AGENTS.md", strings.Repeat("x", 1<<20))
	if got := w.Sources().Text(); len(got) > 34<<10 || !strings.Contains(got, "near") || !strings.Contains(got, "[cut") {
		t.Error(len(got))
	}
}

func TestInstructionsFollowOnlySafeLinks(t *testing.T) {
	for to, shown := range map[string]bool{"OTHER.md": true, ".env": false, "../outside/notes": false} {
		w := newWorld(t, protocol.ModeAsk)
		w.put(to, "content")
		os.Symlink(to, w.path("AGENTS.md"))
		if got := w.Sources().Text(); (got != "") != shown {
			t.Errorf("link to %s: %q", to, got)
		}
	}
}

func BenchmarkNoInstructions(b *testing.B) {
	w := newWorld(b, protocol.ModeAsk)
	for b.Loop() {
		w.Sources().Text()
	}
}
