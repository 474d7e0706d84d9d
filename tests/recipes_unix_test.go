//go:build unix

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"yoi/tests/fake"
)

// Each recipe must get its answer after more tool calls than the client has made requests, since Vim 9.0 confuses equal ids.
func TestTheRecipesForOtherJSONRPCLibraries(t *testing.T) {
	t.Parallel()
	const question, file, answer = "Что это?", "富士山 😀", "Это\n富士山 😀"
	for _, c := range []struct {
		language, program, name string
		arguments               []string
	}{
		{"elisp", "YOI_TEST_EMACS", "ask.el", []string{"-Q", "--batch", "-l", "ask.el", "file.txt", "--eval", `(progn (yoi-ask "` + question + `")
			(while (get-process "yoi") (accept-process-output nil 1)) (princ (with-current-buffer "*yoi*" (buffer-string))))`}},
		{"vim", "YOI_TEST_VIM", "ask.vim", []string{"--clean", "-es", "-S", "ask.vim", "-c", "call YoiAsk('" + question + "')",
			"-c", "while ch_status(g:yoi) != 'closed' | sleep 10m | endwhile", "-c", "%print", "-c", "qall!", "file.txt"}},
		{"js", "YOI_TEST_NODE", "ask.mjs", []string{"ask.mjs", question}},
	} {
		t.Run(c.language, func(t *testing.T) {
			w := newWorld(t)
			cmd := exec.CommandContext(w.ctx(), installed(t, c.program), c.arguments...)
			if c.language == "js" {
				must(t, os.Symlink(installed(t, "YOI_TEST_VSCODE_JSONRPC"), w.path("project/node_modules")))
				cmd.Stdin = strings.NewReader(file)
			}
			w.write("project/"+c.name, example(t, "docs/other-clients.md", c.language))
			w.write("project/file.txt", file)
			for range 4 {
				w.script(use("current_buffer", "{}"))
			}
			w.script(fake.Reply{Deltas: strings.SplitAfter(answer, " ")})

			var stderr strings.Builder
			cmd.Dir, cmd.Stderr = w.cwd, &stderr
			w.env = append(w.env, "LANG=C.UTF-8", "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
			cmd.Env = w.env
			out, err := cmd.Output()
			if err != nil {
				t.Fatalf("%v: %s%s", err, out, &stderr)
			}
			equal(t, strings.TrimSpace(string(out)), answer)
			contains(t, w.last().Body, question)
			equal(t, strings.Count(w.last().Body, file), 4)
		})
	}
}
