package patch

import (
	"strings"
	"testing"
)

func TestFromCommand(t *testing.T) {
	text := wrap("*** Add File: f\n+$HOME `date $(x \\\n+\\$ \\\\ \"a\"") + "\n"
	simple := wrap("*** Add File: f\n+a")
	here := " <<'EOF'\n" + text + "EOF"
	const combined = "cannot be combined"
	for _, c := range []struct{ command, text, dir, err string }{
		{command: "apply_patch" + here, text: text},
		{command: "\napplypatch<<\"END\"\n" + text + "END\n\n", text: text},
		{command: "apply_patch <<EOF\n" + text + "EOF", text: text},
		{command: "apply_patch <<-EOF\n\t" + strings.ReplaceAll(text, "\n", "\n\t") + "EOF", text: text},
		{command: "cd 'a b'/c\\ d && apply_patch" + here, text: text, dir: "a b/c d"},
		{command: "cd /a &&\n apply_patch << EOF\n" + text + "EOF", text: text, dir: "/a"},
		{command: "apply_patch <<'EOF'\n" + text, text: text},
		{command: "apply_patch '" + text + "'", text: text},
		{command: `cd "a" && apply_patch "` + simple + `\$\""`, text: simple + `$"`, dir: "a"},
		{command: `apply_patch $'a\nb'`, text: "a\nb"},

		{command: "ls"},
		{command: "grep -r apply_patch . | wc -l"},
		{command: "./apply_patch" + here},
		{command: "apply_patch_all x"},
		{command: "cat >notes <<'EOF'\napply_patch <<END\n" + simple + "\nEND\nEOF"},
		{command: "apply_patch() { patch -p1; }; apply_patch <fix.diff"},
		{command: "echo 'apply_patch"},

		{command: " " + text, err: "a patch is not a command"},
		{command: "apply_patch '" + text, err: "cannot be read"},
		{command: "apply_patch", err: combined},
		{command: "apply_patch a b", err: combined},
		{command: "apply_patch <file", err: combined},
		{command: "apply_patch >log" + here, err: combined},
		{command: "apply_patch" + here + "\ngo test", err: combined},
		{command: "apply_patch <<'EOF' && ls\n" + text + "EOF", err: combined},
		{command: "apply_patch <<'EOF' &\n" + text + "EOF", err: combined},
		{command: "ls && apply_patch" + here, err: combined},
		{command: "cd a; apply_patch" + here, err: combined},
		{command: "cd a || apply_patch" + here, err: combined},
		{command: "cd a && cd b && apply_patch" + here, err: combined},
		{command: "cd $DIR && apply_patch" + here, err: combined},
		{command: "cd ~/a && apply_patch" + here, err: combined},
		{command: "cd a* && apply_patch" + here, err: combined},
		{command: "cd - && apply_patch" + here, err: combined},
		{command: "A=1 apply_patch" + here, err: combined},
		{command: "cat file | apply_patch", err: combined},
		{command: `apply_patch "$(cat file)"`, err: combined},
	} {
		text, dir, ok, err := FromCommand(c.command)
		if text != c.text || dir != c.dir || ok != (c.text != "") || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
			t.Errorf("%q: got %q in %q, %v, %v", c.command, text, dir, ok, err)
		}
	}
}
