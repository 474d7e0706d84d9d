package permit

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestCommands(t *testing.T) {
	rules := Rules{AllowCommands: []string{"ls", " go  test "}, DenyCommands: []string{"git push", "rm -rf"}}
	for want, commands := range map[Verdict][]string{
		Allowed: {"ls", "ls -l *.go", `"l"s 'a; b'`, "go test ./... 2>&1 | ls", "ls 2>/dev/null && ls # touch x"},
		Unmatched: {
			"ls && touch x", "ls > x", "ls $(touch x)", "ls `touch x`", "ls\ntouch x", "ls & touch x", "ls <(touch x)", "ls >&x",
			"lsof", "./ls", "go testing", "go vet", "PATH=. ls", "PATH=.; ls", "ls() { touch x; }; ls", "ls ${x:=1}", "ls $((x=1))",
			"ls <<E\n$(touch x)\nE", "ls &>/dev/null touch x", "ls {PATH}>/dev/null", `ls $'a'`, "ls\r#;touch x", "",
			"git status", "echo git push", "rm -r x", "[ -f x ]", `git commit -m "push it"`,
		},
		Unclear: {"$X push", "git $X", "/bin/g?t push", `eval "$X"`, "echo x | sh", "ls '", "env $X"},
		Denied: {
			"git push", "ls; git -C x push", "/usr/bin/git push", `g\it "push"`, "echo $(git push)", "A=1 git push", "sudo -u me git push",
			"bash -lc 'ls && git push'", "eval git push", "rm -f -r x", "find . -exec rm -fr {} +", "if true; then git push; fi",
		},
	} {
		for _, command := range commands {
			if got := rules.Command(Parse(command)); got != want {
				t.Errorf("%q: got verdict %d, want %d", command, got, want)
			}
		}
	}
}

func TestOtherSpellingsOfADeniedCommand(t *testing.T) {
	rules := Rules{DenyCommands: []string{"rm -rf", "git push --force", "git reset --hard"}}
	for want, commands := range map[Verdict][]string{
		Denied: {
			"rm -Rf junk", "rm --recursive --force junk", "rm junk -R --force", "rm --rec --fo junk", "rm -{r,f} junk", "{rm,-rf,junk}",
			"rm -rf {a,b}", "git push -uf origin main", "bash -euo pipefail <<'E'\nrm -rf junk\nE", "bash <<-E\n\tcd $HOME\n\trm -rf $X\n\tE",
			"sh -s -- a <<E\nrm -rf junk\nE", "sudo bash -O extglob +o posix - <<< 'rm -rf junk'", "bash /dev/stdin <<< 'rm -rf junk'",
			". /dev/stdin <<< 'rm -rf junk'", `bash -o pipefail -c "sh -c 'rm -Rf junk'"`, "bash <<A\nsh <<B\nrm -rf junk\nB\nA",
			`trap 'rm -rf "$tmp"' EXIT`, "watch 'rm -rf junk'", "env -S 'rm -rf junk'", "su -c 'rm -rf junk' me",
		},
		Unclear: {
			"cat x | bash -euo pipefail", "bash -o pipefail < x", `bash <<< "$X"`, "bash <<E\n$X junk\nE", `sh -c 'exec "$@"' - rm -rf x`,
			"bash 3<<E\nls\nE", "rm {1..1000}", strings.Repeat("env eval ", 500) + "ls",
		},
		Unmatched: {
			"rm -R junk", "rm --force junk", "rm a.{o,d}", "git push --follow-tags", "git push --force-with-lease", "git reset --help",
			"bash -euo pipefail <<E\necho $HOME\nls *.go\nE", "bash <<E\nE", "cat > x.sh <<E\nrm -rf junk\nE", "python3 - <<E\nprint('rm -rf')\nE",
			`bash -e build.sh "$X"`, "bash build.sh <<< 'rm -rf junk'", "bash --version", `. "$VENV/bin/activate"`, `trap 'rm -f "$tmp"' EXIT`,
			`trap "kill $pid" EXIT`, "mkdir -p a/{b,c}", "for i in {1..1000}; do echo $i; done", "find . -exec ls {} +",
		},
	} {
		for _, command := range commands {
			if got := rules.Command(Parse(command)); got != want {
				t.Errorf("%.80q: got verdict %d, want %d", command, got, want)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	cwd := filepath.Join(t.TempDir(), "a[1]")
	paths := Rules{AllowPaths: []string{"docs/", "*.md"}, DenyPaths: []string{"*.sql", "Vault/", "src/**/gen"}}.Paths(cwd)
	for name, want := range map[string][2]bool{
		"docs/a/b": {true, false}, "docs2": {}, "a.md": {true, false}, "src/a.md": {}, ".": {},
		"x/y.SQL": {false, true}, "x/vault/y": {false, true}, "src/a/gen/b": {false, true}, "gen/b": {},
	} {
		if path := filepath.Join(cwd, name); [2]bool{paths.Allows(path), paths.Denies(path)} != want {
			t.Errorf("%s: want allowed, denied = %v", name, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for key, rules := range map[string]Rules{
		"allow_commands": {AllowCommands: []string{"go *"}}, "deny_commands": {DenyCommands: []string{"a | b"}},
		"allow_paths": {AllowPaths: []string{" "}}, "deny_paths": {DenyPaths: []string{"["}},
	} {
		if err := rules.Validate(); err == nil || !strings.HasPrefix(err.Error(), key+": ") {
			t.Error(key, err)
		}
	}
}
