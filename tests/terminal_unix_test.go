//go:build unix

package tests

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"

	"yoi/tests/fake"
)

const ctrlC, ctrlD, ctrlU, up, left = "\x03", "\x04", "\x15", "\x1b[A", "\x1b[D"

// A person sits at a pseudo-terminal, which is the program's controlling terminal.
type person struct {
	t        testing.TB
	cmd      *exec.Cmd
	terminal *os.File
	// raw is all that the program wrote, and seen is how much of its text has been awaited.
	raw  string
	seen int
}

func (w *world) sit(cmd *exec.Cmd) *person {
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 40})
	must(w.t, err)
	w.t.Cleanup(func() {
		terminal.Close()
		cmd.Wait()
	})
	return &person{t: w.t, cmd: cmd, terminal: terminal}
}

// shell runs a command line in which $0 is the program.
func (w *world) shell(line string) *person {
	cmd := exec.CommandContext(w.ctx(), "sh", "-c", line, binary)
	cmd.Env, cmd.Dir = w.env, w.cwd
	return w.sit(cmd)
}

func (w *world) chat(args ...string) *person {
	p := w.sit(w.command(append([]string{"chat"}, args...)...))
	p.sees("/help lists", "» ")
	return p
}

// escapes also matches one that is cut off by the end of a read.
var escapes = regexp.MustCompile(`\x1b(\[[0-9;?]*([a-zA-Z]|$)|$)|\r`)

func (p *person) text() string { return escapes.ReplaceAllString(p.raw, "") }

func (p *person) readMore() bool {
	data := make([]byte, 1<<16)
	n, err := p.terminal.Read(data)
	p.raw += string(data[:n])
	return err == nil
}

// sees waits for the texts in order, and returns all up to the last. The program's deadline ends a wait in vain.
func (p *person) sees(texts ...string) string {
	p.t.Helper()
	start := p.seen
	for _, text := range texts {
		for !strings.Contains(p.text()[p.seen:], text) {
			if !p.readMore() {
				p.t.Fatalf("%q never came after:\n%s", text, p.text()[start:])
			}
		}
		p.seen += strings.Index(p.text()[p.seen:], text) + len(text)
	}
	return p.text()[start:p.seen]
}

func (p *person) types(keys string) {
	p.t.Helper()
	_, err := p.terminal.WriteString(keys)
	must(p.t, err)
}

// enters sends a line, waits for its echo and then for the texts.
func (p *person) enters(line string, texts ...string) string {
	p.t.Helper()
	p.types(line + "\r")
	p.sees("\n")
	return p.sees(texts...)
}

// ends waits for the exit, and checks that the terminal is as it was found.
func (p *person) ends(status int) string {
	p.t.Helper()
	for p.readMore() {
		continue
	}
	p.cmd.Wait()
	equal(p.t, p.cmd.ProcessState.ExitCode(), status)
	equal(p.t, strings.Count(p.raw, "\x1b[?2004l"), strings.Count(p.raw, "\x1b[?2004h"))
	fresh, other, err := pty.Open()
	must(p.t, err)
	defer fresh.Close()
	defer other.Close()
	got, _ := term.GetState(int(p.terminal.Fd()))
	want, _ := term.GetState(int(fresh.Fd()))
	equal(p.t, got, want)
	return p.text()
}

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

// lastSaid returns the newest message of the latest call.
func (w *world) lastSaid() string {
	messages := w.last().Messages
	return messages[len(messages)-1].Text()
}

func writes(path, content string) fake.Reply {
	return use("write", jsonOf(obj{"path": path, "content": content}))
}

func TestAskSaysThatAPipeIsNotAttached(t *testing.T) {
	w := newWorld(t)
	// What follows ask finds the pipe unread.
	shown := w.shell(`echo the-diff | { "$0" ask Review; echo "left: $(cat)"; }`).ends(0)
	contains(t, shown, `add "-"`, "left: the-diff")
	equal(t, strings.Count(shown, "warning"), 1)
	lacks(t, w.last().Body, "the-diff")

	lacks(t, w.shell(`echo the-diff | "$0" ask Review -`).ends(0), "warning")
	contains(t, w.last().Body, "the-diff")
	lacks(t, w.shell(`"$0" ask Review; "$0" ask Review </dev/null`).ends(0), "warning")

	_, stderr, _ := w.run("the-diff", "ask", "Review")
	contains(t, stderr, `add "-"`)
}

func TestAskApprovesOnTheTerminalWhenStdinIsAPipe(t *testing.T) {
	w := newWorld(t)
	w.script(writes("a.txt", "new\n"), say("Written"), writes("b.txt", "new\n"), writes("c.txt", "new\n"))
	p := w.shell(`echo y | "$0" ask --mode ask Write - >answer`)
	p.sees("+new", "Allow?", "\n? ")
	equal(t, w.exists("project/a.txt"), false)
	p.enters("y")
	p.ends(0)
	equal(t, []string{w.read("project/a.txt"), w.read("project/answer")}, []string{"new\n", "Written\n"})

	p = w.shell(`echo y | "$0" ask --mode ask Write -`)
	p.sees("Allow?", "\n? ")
	p.types(ctrlC)
	contains(t, p.ends(1), "stop reason: cancelled")
	contains(t, w.shell(`"$0" ask --mode ask Write </dev/null`).ends(1), "needed approval")
	equal(t, w.exists("project/b.txt") || w.exists("project/c.txt"), false)
}

func TestAScriptThatPipesIntoAskIsNotKeptWaiting(t *testing.T) {
	w := newWorld(t)
	w.script(writes("a.txt", "new\n"))
	// With -m, a job in the background has a process group of its own, as under timeout.
	contains(t, w.shell(`set -m; echo Write | "$0" ask --mode ask - & wait $!`).ends(1), "needed approval")
	w.shell(`echo Hello | "$0" ask --mode full -`).ends(0)
	equal(t, slices.Contains(w.last().Tools, "question"), false)
}

func TestTwoAsksOnOneTerminalTakeTurns(t *testing.T) {
	w := newWorld(t)
	w.script(writes("a.txt", "new\n"), writes("b.txt", "new\n"))
	p := w.shell(`for i in 1 2; do echo Write | "$0" ask --mode ask - >/dev/null & done; wait; stty`)
	p.sees("Allow?", "\n? ")
	w.request(2)
	p.enters("y", "Allow?", "\n? ")
	p.enters("n")
	lacks(t, p.ends(0), "-icanon")
	equal(t, w.exists("project/a.txt"), !w.exists("project/b.txt"))
}

func TestAskStillAsksOnATerminalThatCannotDraw(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "TERM=dumb")
	w.script(writes("a.txt", "new\n"), say("Written"))
	p := w.shell(`"$0" ask --mode ask Write && "$0" chat`)
	p.sees("what to do instead: ")
	p.enters("y", "Written", "chat needs a terminal")
	p.ends(1)
	lacks(t, p.raw, "\x1b")
	equal(t, w.read("project/a.txt"), "new\n")
}

func TestAResumedSessionNamesItsFolderAndFullMode(t *testing.T) {
	w := newWorld(t)
	w.run("", "ask", "--session", "s", "--mode", "full", "Hello")
	elsewhere := "works in " + w.cwd
	contains(t, w.shell(`cd .. && "$0" ask --session s Again`).ends(0), elsewhere, "full mode")
	lacks(t, w.shell(`"$0" ask --session s --mode full Again`).ends(0), "warning")

	w.cwd = w.path("tmp")
	p := w.chat()
	p.enters("/resume hello", "1 = Hello", "\n? ")
	p.enters("1", elsewhere, "full mode", "» Again", "Again\n")
}

func TestARefusedCallHasItsOwnHeading(t *testing.T) {
	w := newWorld(t)
	w.write("project/a.txt", "text\n")
	w.script(use("read", `{"path":"a.txt"}`), writes("b.txt", "new\n"), say("Done"))
	contains(t, w.shell(`"$0" ask --mode read_only Go`).ends(0), "> read a.txt\n> write b.txt\n  denied: ")
}

func TestLoginHidesTheKeyAndLeavesOnCtrlC(t *testing.T) {
	w := newSignInWorld(t)
	p := w.shell(`"$0" login openai && "$0" login openai`)
	p.sees("not shown", "\n? ")
	p.enters("sk-typed-key", "the default?", "\n? ")
	p.enters("n", "not shown", "\n? ")
	p.types("sk-other" + ctrlC)
	lacks(t, p.ends(1), "sk-")
	w.run("", "ask", "-m", "openai/gpt-5.4", "Hello")
	equal(t, w.last().Header.Get("Authorization"), "Bearer sk-typed-key")
}

func TestAskAttachesAnImageAndSetsTheReasoning(t *testing.T) {
	w := newWorld(t)
	w.builtin("openai")
	w.write("project/shot.png", string(pngData(8)))
	w.shell(`"$0" ask -m openai/gpt-5.4 --file shot.png --reasoning high Look`).ends(0)
	contains(t, w.last().Body, "data:image/png", `"effort":"high"`)
}
