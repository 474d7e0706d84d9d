package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readRepo(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	return string(data)
}

func TestTheArchitecturePageNamesCodeThatExists(t *testing.T) {
	t.Parallel()
	places := regexp.MustCompile("`(?:(\\w+)\\.)?(\\w+)`\\s+in\\s+`([\\w/-]+\\.go)`").FindAllStringSubmatch(readRepo(t, "docs/architecture.md"), -1)
	if len(places) < 40 {
		t.Fatalf("only %d places were found on the page", len(places))
	}
	for _, place := range places {
		receiver, name, file := place[1], place[2], place[3]
		declaration := `(?m)^(func|var) ` + name + `\b`
		if receiver != "" {
			declaration = `(?m)^func \((\w+ )?\*?` + receiver + `\) ` + name + `\(`
		}
		if !regexp.MustCompile(declaration).MatchString(readRepo(t, file)) {
			t.Errorf("docs/architecture.md is out of date: there is no %s", place[0])
		}
	}
}

func TestTheGoExampleRuns(t *testing.T) {
	w := newWorld(t)
	page := readRepo(t, "docs/go.md")
	block := func(language string) string {
		_, rest, _ := strings.Cut(page, "```"+language+"\n")
		text, _, _ := strings.Cut(rest, "```")
		return text
	}
	repo, err := filepath.Abs("..")
	must(t, err)
	must(t, os.Symlink(repo, w.path("yoi-server")))
	w.write("project/go.mod", block("gomod"))
	w.write("project/go.sum", readRepo(t, "go.sum"))
	w.write("project/main.go", block("go"))
	// -mod=mod adds the requirements as `go mod tidy` would, without fetching those of the dependencies' tests.
	build := exec.CommandContext(w.ctx(), "go", "build", "-mod=mod", "-o", "hello")
	build.Dir = w.cwd
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.script(say("3,776 metres."))
	hello := exec.CommandContext(w.ctx(), w.path("project/hello"), "t-anthropic/m", "How tall is Mount Fuji?")
	hello.Dir, hello.Env = w.config, w.env
	out, err := hello.CombinedOutput()
	equal(t, string(out), "3,776 metres.\n")
	must(t, err)
	contains(t, w.last().Body, "Mount Fuji")
}
