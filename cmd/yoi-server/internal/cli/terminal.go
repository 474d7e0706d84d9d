package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"yoi/cmd/yoi-server/internal/console"
	"yoi/internal/protocol"
)

// terminal is the session.Client of a person. The answer goes to out, and all else to notes.
type terminal struct {
	out, notes io.Writer
	// console is nil where no line can be edited.
	console *console.Console
	// screen says that out is a terminal.
	screen, colours bool
	// chatty adds what would only clutter a single answer.
	chatty bool

	// asking keeps a question and its answer together, by holding up notifications.
	asking sync.Mutex
	// turn is guarded by asking.
	turn turnView

	// mu guards the writers and what follows.
	mu sync.Mutex
	// midLine and midNote say that the last line of out or of notes is not ended.
	midLine, midNote bool
}

func newTerminal() *terminal {
	t := &terminal{out: os.Stdout, notes: os.Stderr, screen: isTerminal(os.Stdout), console: console.Open(printable)}
	if t.console != nil {
		t.notes, t.colours = t.console, os.Getenv("NO_COLOR") == ""
	}
	return t
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// A style is the parameter of the escape sequence that selects it.
type style string

const plain, bold, faint, red, green, yellow style = "", "1", "2", "31", "32", "33"

func (t *terminal) note(format string, args ...any) { t.styled(plain, format, args...) }

// styled prints on lines of its own.
func (t *terminal) styled(s style, format string, args ...any) {
	text := printable(fmt.Sprintf(format, args...))
	if t.colours && s != plain {
		text = "\x1b[" + string(s) + "m" + text + "\x1b[m"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endNote()
	t.writeNote(text + "\n")
}

// stream prints a tool's output as it comes.
func (t *terminal) stream(delta string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writeNote(printable(delta))
}

func (t *terminal) writeNote(text string) {
	if t.screen {
		t.endAnswer()
	}
	t.midNote = !strings.HasSuffix(text, "\n")
	fmt.Fprint(t.notes, text)
}

// say prints a piece of the answer. Only a screen needs protecting, so a file gets the exact text.
func (t *terminal) say(text string, onNewLine bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.endNote(); onNewLine {
		t.endAnswer()
	}
	if t.midLine = !strings.HasSuffix(text, "\n"); t.screen {
		text = printable(text)
	}
	fmt.Fprint(t.out, text)
}

func (t *terminal) endLines() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endNote()
	t.endAnswer()
}

func (t *terminal) endAnswer() {
	if t.midLine {
		fmt.Fprintln(t.out)
		t.midLine = false
	}
}

func (t *terminal) endNote() {
	if t.midNote {
		fmt.Fprintln(t.notes)
		t.midNote = false
	}
}

func (t *terminal) Capabilities() protocol.Capabilities {
	// A script that pipes into full mode expects to be asked nothing.
	return protocol.Capabilities{Approvals: t.console != nil || isTerminal(os.Stdin), Questions: isTerminal(os.Stdin)}
}

func (*terminal) CallTool(context.Context, protocol.ToolCallParams) (protocol.ToolCallResult, error) {
	return protocol.ToolCallResult{}, errors.New("this tool belongs to another client, and cannot be run from the command line")
}

func (*terminal) ReadFile(context.Context, protocol.ReadParams) (protocol.ReadResult, error) {
	return protocol.ReadResult{}, nil
}

func (*terminal) WriteFile(context.Context, protocol.WriteParams) (protocol.WriteResult, error) {
	return protocol.WriteResult{}, nil
}
