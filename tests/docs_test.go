package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

func readRepo(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", path))
	must(t, err)
	return string(data)
}

// example returns a page's first code block in a language.
func example(t *testing.T, page, language string) string {
	_, rest, _ := strings.Cut(readRepo(t, page), "```"+language+"\n")
	text, _, _ := strings.Cut(rest, "```")
	return text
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
	repo, err := filepath.Abs("..")
	must(t, err)
	must(t, os.Symlink(repo, w.path("yoi-server")))
	w.write("project/go.mod", example(t, "docs/go.md", "gomod"))
	w.write("project/go.sum", readRepo(t, "go.sum"))
	w.write("project/main.go", example(t, "docs/go.md", "go"))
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

func TestTheAgentAndCommandExamplesWork(t *testing.T) {
	w := newWorld(t)
	w.builtin("anthropic")
	w.pull(fake.Model{ID: "qwen3-coder", Window: 65536})
	w.configure(example(t, "docs/agents.md", "toml"))
	w.write("project/.agents/agents/reviewer.md", example(t, "docs/agents.md", "markdown"))
	w.write("project/.agents/commands/explain.md", example(t, "docs/commands.md", "markdown"))
	w.script(use(task("Check main.go", "reviewer")...))
	result := w.worker("ask", deny).send([]any{gjson.Parse(example(t, "docs/commands.md", "json")).Value()})
	has(t, result, "calls.#.model", `["anthropic/claude-sonnet-4-6","ollama/qwen3-coder","anthropic/claude-sonnet-4-6"]`)
	contains(t, w.request(1).Body, "Read main.go, and explain it", "reviewer: Reviews a file")
	contains(t, w.request(2).System, "You review code.")
	equal(t, w.request(2).Tools, []string{"read", "glob", "grep"})
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../docs/*.md")
	code, notInAnchor, links := regexp.MustCompile("(?s)```.*?```"), regexp.MustCompile(`[^\w -]`), 0
	for _, page := range append(pages, "../README.md", "../protocol.md", "../tests/sidebyside/README.md") {
		text := code.ReplaceAllString(readRepo(t, page[len("../"):]), "")
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if links++; link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			content, _ := os.ReadFile(target) // it may be a folder
			found := link[2] == ""
			for line := range strings.Lines(string(content)) {
				heading := strings.TrimSpace(notInAnchor.ReplaceAllString(strings.ToLower(line), ""))
				found = found || line[0] == '#' && strings.ReplaceAll(heading, " ", "-") == link[2]
			}
			if err != nil || !found {
				t.Errorf("%s has the dead link %s", page, link[0])
			}
		}
	}
	equal(t, links > 200, true)
}
