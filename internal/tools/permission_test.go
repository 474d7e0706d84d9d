//go:build unix

package tools_test

import (
	"os"
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/sandbox"
	"yoi/internal/tools/toolstest"
	"yoi/worker"
)

// outcome says "yes", "no" or "asks". What asks must be refused on a no, and work on a yes.
func (w *world) outcome(tool string, in args) string {
	w.Helper()
	w.Asked, w.Answer, w.Stored = nil, nil, nil
	result := w.run(tool, in)
	switch {
	case result.Status == worker.ToolOK && w.Asked == nil:
		return "yes"
	case result.Status != worker.ToolDenied || w.Stored != nil:
		w.Errorf("%s %v: %+v", tool, in, result)
		return "broken"
	case w.Asked == nil:
		return "no"
	}
	w.Answer = toolstest.Allow
	w.ok(tool, in)
	return "asks"
}

func TestPermissionTable(t *testing.T) {
	command := "no asks asks yes"
	if sandbox.Available() {
		command = "no asks yes yes"
	}
	rules := tools.Rules{
		AllowCommands: []string{"ls", "cat"}, DenyCommands: []string{"rm"},
		AllowPaths: []string{"docs", "../outside/open"}, DenyPaths: []string{"private"},
	}
	for _, c := range []struct {
		name, tool string
		in         args
		want       string // read_only, ask, workspace, full
	}{
		{"read", "read", at("a"), "yes yes yes yes"},
		{"glob", "glob", args{"pattern": "*"}, "yes yes yes yes"},
		{"grep", "grep", args{"pattern": "x"}, "yes yes yes yes"},
		{"edit", "edit", editing("a", "x", "y"), "no asks yes yes"},
		{"write", "write", writing("new/b", "y"), "no asks yes yes"},
		{"command", "shell", sh("true"), command},
		{"leave the sandbox", "shell", args{"command": "true", "unsandboxed": true}, "no asks asks yes"},
		{"read outside", "read", at("../outside/a"), "no asks asks yes"},
		{"read a namesake", "read", at("../work2/a"), "no asks asks yes"},
		{"glob outside", "glob", args{"pattern": "../outside/*"}, "no asks asks yes"},
		{"grep outside", "grep", args{"pattern": "x", "path": "~"}, "no asks asks yes"},
		{"write outside", "write", writing("../outside/new/b", "y"), "no asks asks yes"},
		{"read by a link", "read", at("out/a"), "no asks asks yes"},
		{"write by a dangling link", "write", writing("dangling", "y"), "no asks asks yes"},
		{"read a secret", "read", at(".env"), "asks asks asks yes"},
		{"grep a secret", "grep", args{"pattern": "x", "path": ".env"}, "asks asks asks yes"},
		{"read a link to a secret", "read", at("harmless"), "asks asks asks yes"},
		{"edit a secret", "edit", editing(".env", "x", "y"), "no asks asks yes"},
		{"read an example", "read", at(".env.example"), "yes yes yes yes"},
		{"read our keys", "read", at("config/keys.json"), "asks asks asks yes"},
		{"write our configuration", "write", writing("config/config.toml", "y"), "no asks asks yes"},
		{"write under .git", "write", writing(".GIT/hooks/pre-commit", "y"), "no asks asks yes"},
		{"read a skill", "read", at("~/.agents/skills/s/notes"), "yes yes yes yes"},
		{"read a skill's link", "read", at("~/.agents/skills/s/out/a"), "no asks asks yes"},
		{"write an allowed path", "write", writing("docs/b", "y"), "no yes yes yes"},
		{"read an allowed path", "read", at("../outside/open/a"), "yes yes yes yes"},
		{"read a denied path", "read", at("deep/private/a"), "no no no no"},
		{"read a link to a denied path", "read", at("public"), "no no no no"},
		{"write a denied path", "write", writing("private/b", "y"), "no no no no"},
		{"name a denied path", "shell", sh("cat deep/private/a"), "no no no no"},
		{"allowed command", "shell", sh("ls -l | cat"), "no yes yes yes"},
		{"allowed command and more", "shell", sh("ls && touch a"), command},
		{"allowed command on a secret", "shell", sh("cat .env"), command},
		{"denied command", "shell", sh("ls; rm a"), "no no no no"},
		{"command that may be denied", "shell", sh("$(echo true)"), "no asks asks asks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, mode := range []protocol.PermissionMode{protocol.ModeReadOnly, protocol.ModeAsk, protocol.ModeWorkspace, protocol.ModeFull} {
				w := newWorld(t, mode, withRules(rules), func(w *world, c *tools.Config) {
					c.ConfigDir, c.Secrets = w.path("config"), []string{w.path("config/keys.json")}
				})
				for name := range strings.FieldsSeq(`a .env .env.example config/keys.json deep/private/a ../outside/a ../outside/open/a
					../work2/a ../home/.agents/skills/s/SKILL.md ../home/.agents/skills/s/notes`) {
					w.put(name, "x")
				}
				for link, to := range map[string]string{
					"out": "../outside", "dangling": "../outside/none", "harmless": ".env", "public": "deep/private/a",
					"../home/.agents/skills/s/out": w.top + "/outside",
				} {
					os.Symlink(to, w.path(link))
				}
				got = append(got, w.outcome(c.tool, c.in))
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestGrants(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	grant := func(tool string, in args) string {
		w.Asked = nil
		w.run(tool, in)
		return w.Asked[0].Similar[0].Rule
	}
	if grant("write", writing("a", "")) != grant("write", writing("b", "")) {
		t.Error("a grant does not cover its folder")
	}
	seen := map[string]bool{}
	for _, g := range []string{
		grant("write", writing("a", "")), grant("write", writing("d/a", "")), grant("write", writing(".env", "")),
		grant("write", writing(".git", "")), grant("read", at(".env")), grant("shell", sh("ls")), grant("shell", sh("ls -l")),
	} {
		if seen[g] {
			t.Errorf("%q covers too much", g)
		}
		seen[g] = true
	}
}

func TestFailedEditTellsNothingOfASecret(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace)
	w.put(".env", "KEY=1")
	w.expect("edit", editing(".env", "KEY = 1", "x"), worker.ToolDenied, "the user said no")
}

func TestChangesWhileTheUserIsAsked(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	w.put("a", "x")
	w.Answer = func(a tools.Approval) error {
		if a.Diff.Path != w.path("a") || *a.Diff.OldText != "x" || a.Diff.NewText != "y" {
			t.Error(a.Diff)
		}
		w.holds("a", "x")
		w.put("a", "x, and the user's work")
		return nil
	}
	w.expect("edit", editing("a", "x", "y"), worker.ToolError, "changed while")
	w.holds("a", "x, and the user's work")

	w.Answer = func(tools.Approval) error { return os.Symlink("../outside", w.path("d")) }
	w.expect("write", writing("d/b", "y"), worker.ToolError, "changed while")
	w.holds("../outside/b", missing)
}

func TestCommandsThatReachADeniedPath(t *testing.T) {
	w := newWorld(t, protocol.ModeFull, withRules(tools.Rules{DenyPaths: []string{"customers/", "data/prod/keys.txt", "*.sqlite", "~/diary"}}))
	for name := range strings.FieldsSeq("customers/acme.csv data/prod/keys.txt data/prod/open.txt db/acme.sqlite src/a.go ../home/diary") {
		w.put(name, "x")
	}
	for _, command := range []string{
		"cat customers/*.csv", "cat cust*/a*", "cat */*.csv", "cat customers/*", "ls customers/*", "cp -r custom?rs ../tmp", "cat db/*",
		"cat {src,customers}/acme.csv", "cat customers/$name", `cat "$PWD/customers/acme.csv"`, `cat "$(pwd)"/customers/acme.csv`, `cat "$HOME/diary"`,
		"cd data && cat prod/keys.txt", "cd data; cd prod; cat keys.txt", "(cd src); (cd data/prod && cat k*)", "git -C data show HEAD:prod/keys.txt",
		"grep --file=customers/acme.csv x", "grep -fcustomers/acme.csv x", "dd if=db/acme.sqlite", "wc < customers/a*.csv", "echo > customers/$x",
		"xargs cat <<< customers/acme.csv", "sh -c 'cat customers/acme.csv'", "bash -eu <<E\ncd data/prod\nsh -c 'cat keys.txt'\nE",
		"for f in customers/*; do cat $f; done", "f=customers/acme.csv; cat $f", "./customers/acme.csv", `cat $'customers/acme.csv'`,
	} {
		if got := w.expect("shell", sh(command), worker.ToolDenied, "deny_paths"); strings.Contains(got, "acme") && !strings.Contains(command, "acme") {
			t.Errorf("%s reveals a denied name: %s", command, got)
		}
	}
	for _, command := range []string{
		"ls *", "du -sh db/*", "grep -rl nothing * || true", "cat src/*.go", "cd data/prod && cat open.txt", "cat 'cust*/a*' || true",
		"grep -r --exclude-dir=customers x src", `echo "$URL/customers/1" "http://api/customers/$id" s/customers/$x/`, "cat <<< customers",
		"cat <<E\ncustomers/acme.csv\nE", "for i in {1..100000}; do :; done", "echo ${x:=1} $((y=2)) ${#z[@]} ~nobody <(true) $@ ${!p*}",
	} {
		w.ok("shell", sh(command))
	}
}
