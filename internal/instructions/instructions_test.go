package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// project writes files into a scratch folder, which has the repository "work" and the home folder "home".
func project(t *testing.T, contents map[string]string) (s Sources, top string) {
	top, _ = filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", top+"/home")
	contents["work/.git/HEAD"] = ""
	for name, content := range contents {
		os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o755)
		if err := os.WriteFile(filepath.Join(top, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Sources{Cwd: top + "/work", Withheld: func(path string) bool { return strings.Contains(path, "/denied/") }}, top
}

func described(description string) string { return "---\ndescription: " + description + "\n---\n" }

func TestClaudeFilesGroupsAndUTF16(t *testing.T) {
	utf16 := func(s string) string {
		saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
		return saved
	}
	long := strings.Repeat("語", 1024)
	s, top := project(t, map[string]string{
		"work/CLAUDE.md":                             utf16("Use tabs.\n日本語"),
		"work/.agents/skills/a/SKILL.md":             described("first"),
		"work/.agents/skills/a/examples/x/SKILL.md":  described("part of a skill"),
		"work/.claude/skills/a/SKILL.md":             described("a namesake"),
		"work/.claude/skills/group/b/SKILL.md":       utf16(described(long + "more")),
		"work/.claude/skills/.trash/old/SKILL.md":    described("hidden"),
		"home/.claude/skills/vendor/pack/c/SKILL.md": described("Use when: asked"),
	})
	os.Symlink(".", top+"/home/.claude/skills/loop")
	want := "Instructions from /work/CLAUDE.md:\nUse tabs.\n日本語\n\n" + skillListHeading + `
- a (/work/.agents/skills/a/SKILL.md): first
- b (/work/.claude/skills/group/b/SKILL.md): ` + long + `…
- c (/home/.claude/skills/vendor/pack/c/SKILL.md): Use when: asked`
	if got := strings.ReplaceAll(s.Text(), top, ""); got != want {
		t.Error(got)
	}
}

func TestEverySkillIsNamed(t *testing.T) {
	for _, count := range []int{26, 400} {
		contents := map[string]string{"work/.agents/skills/brief/SKILL.md": described("Short enough.")}
		for i := range count {
			contents[fmt.Sprintf("work/.agents/skills/skill-%03d/SKILL.md", i)] = described(strings.Repeat("x", 1000))
		}
		s, _ := project(t, contents)
		list := s.Text()
		for i := range count {
			if !strings.Contains(list, fmt.Sprintf(" skill-%03d", i)) {
				t.Fatalf("skill %d of %d is not named", i, count)
			}
		}
		fair := strings.Contains(list, "Short enough.") && strings.Count(list, strings.Repeat("x", 400)+"…") == count
		if len(list) > maxSkillListBytes || count == 26 && !fair {
			t.Errorf("%d bytes: %.1000s", len(list), list)
		}
	}
}

func TestNested(t *testing.T) {
	s, top := project(t, map[string]string{
		"work/AGENTS.md": "root", "work/web/AGENTS.md": "web", "work/web/CLAUDE.md": "unused", "work/web/src/ui/CLAUDE.md": "ui",
		"work/denied/AGENTS.md": "denied", "work2/AGENTS.md": "outside", "work/big/AGENTS.md": strings.Repeat("x", 1<<20), "work/link/a": "",
	})
	os.Symlink(top+"/work2/AGENTS.md", top+"/work/link/AGENTS.md")
	file := func(name, content string) File {
		return File{top + name, "Instructions from " + top + name + ":\n" + content}
	}
	if got := s.Nested(top + "/work/web/src/ui/new"); !slices.Equal(got, []File{file("/work/web/AGENTS.md", "web"), file("/work/web/src/ui/CLAUDE.md", "ui")}) {
		t.Error(got)
	}
	for _, dir := range []string{"", "/work", "/work2", "/work/denied", "/work/link"} {
		if got := s.Nested(top + dir); got != nil {
			t.Error(dir, got)
		}
	}
	if got := s.Nested(top + "/work/big")[0].Text; len(got) > 33<<10 || !strings.HasSuffix(got, "for the rest]") {
		t.Error(len(got))
	}
}

func TestFrontMatterValues(t *testing.T) {
	for written, want := range map[string]string{
		"plain # a comment": "plain", `"a \"b\"\u00e9"`: `a "b"é`, "'it''s'": "it's", "'it's'": "it's", ">-\n  a: b\n\n  ---\n  c": "a: b --- c",
		"Use when: asked.\n  Example: this": "Use when: asked. Example: this", "[file] [line]": "[file] [line]", "[message]": "[message]",
		"`code` first": "`code` first", "*bold*": "*bold*", "1.10": "1.10", "": "", "|\n\ttabbed": "tabbed",
	} {
		d := ParseDocument("\uFEFF---\r\n# A comment: here\nmetadata:\n  description: other\nDescription: " + written + "\nname: n\n--- \nBody\n---\nMore")
		if d.Text("description") != want || d.Text("name") != "n" || d.Body != "Body\n---\nMore" {
			t.Errorf("%q: got %+v", written, d)
		}
	}
	for _, written := range []string{"Read, Bash(git add:*)", "Read Bash(git add:*)", `"Read", "Bash(git add:*)"`, `[Read, "Bash(git add:*)"]`, "\n- Read\n- Bash(git add:*)", "\n  - Read\n  - Bash(git add:*)"} {
		if got := ParseDocument("---\ntools: " + written + "\n---").Names("tools"); !slices.Equal(got, []string{"Read", "Bash(git add:*)"}) {
			t.Errorf("%q: got %q", written, got)
		}
	}
	if d := ParseDocument("---\rname: n\r---\rBody"); d.Text("name") != "n" || d.Body != "Body" {
		t.Error(d)
	}
	if d := ParseDocument("name: n\n"); d.Body != "name: n\n" || d.Text("name") != "" || len(d.Names("name")) != 0 {
		t.Error(d)
	}
}
