package permit

import (
	"strings"
	"testing"
)

func TestPrefixes(t *testing.T) {
	rules := Rules{AllowCommands: []string{"ls"}}
	for command, want := range map[string]string{
		"go test ./...": "go test", "ls && git status -s 2>&1 | head -3": "git status,head", "npm run build": "npm run build", "mkdir build": "mkdir",
		"pytest -x": "pytest", "./gradlew test": "./gradlew test", "cargo build; cargo build": "cargo build",
		"sh x": "", "/bin/bash -c x": "", "env ls": "", "python3.12 x.py": "", "PYTHON.EXE x": "", "node x": "", "npx tsc": "", "sudo ls": "", "xargs rm": "",
		"taskset 1 x": "", "cross-env A=1 x": "", "yarn node x": "", "npm start": "npm start",
		"git -c a=b status": "", "git config a b": "", "go run .": "", "uv run x": "", "npm exec x": "", "docker run x": "", "make": "", "sed -i x y": "",
		"go test && python x": "", "$X a": "", "go test > out": "", "X=1 go test": "", "'a b' c": "", "a; b; c; d": "",
	} {
		script := Parse(command)
		prefixes := rules.Prefixes(script)
		if got := strings.Join(prefixes, ","); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
		if wider := (Rules{AllowCommands: append(prefixes, "ls")}); want != "" && (wider.Validate() != nil || wider.Command(script) != Allowed) {
			t.Errorf("%s is not allowed by its own prefixes", command)
		}
	}
}
