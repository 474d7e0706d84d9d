package console

import (
	"context"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny"
	"github.com/nyaosorg/go-readline-ny/keys"
)

var errGaveWay = errors.New("a question needs the keys")

// A line is one run of the editor. It is the editor's keyboard and screen, and is used only under the console's lock.
type line struct {
	Prompt
	isMessage, secret bool

	console *Console
	ctx     context.Context
	editor  *readline.Editor
	// buffer is known from the editor's first drawing on.
	buffer *readline.Buffer
	resize func(width, height int)
	width  int
	shown  bool
	// label is the prompt as it was last drawn.
	label string
}

// edit returns the line's text even with an error.
func (c *Console) edit(ctx context.Context, l *line, text string) (string, error) {
	readline.EnableSurrogatePair(true) // or emoji are shown as numbers
	l.console, l.ctx, l.width = c, ctx, c.width()
	l.editor = &readline.Editor{
		Tty: l, Writer: l, Default: text, Cursor: len(text),
		PromptWriter:   func(w io.Writer) (int, error) { return io.WriteString(w, l.label) },
		LineFeedWriter: func(readline.Result, io.Writer) (int, error) { return 0, nil },
		OnAfterRender:  func(b *readline.Buffer, _ int) { l.buffer = b },
	}
	if l.isMessage {
		l.editor.History = c.history
	}
	l.bindKeys()
	c.line = l
	_, err := l.editor.ReadLine(ctx)
	text, echo := l.text(), ""
	if errors.Is(err, readline.CtrlC) {
		err = ErrInterrupted
	}
	// The row shows only a part of a long line, so the whole is printed in its place.
	if err == nil && (text != "" || !l.Busy) {
		echo = l.sign() + "\n"
		if !l.secret {
			echo = l.sign() + strings.ReplaceAll(c.disarm(c.pastes.unfold(text)), "\n", "\n  ") + "\n"
		}
	}
	l.hide(echo)
	c.line = nil
	c.changed.Broadcast()
	return text, err
}

func (l *line) text() string {
	if l.buffer == nil {
		return l.editor.Default
	}
	return l.buffer.String()
}

func (l *line) sign() string {
	if l.isMessage {
		return "» "
	}
	return "? "
}

// refresh shows or hides the line, as its text and the waiting questions now require.
func (l *line) refresh() {
	c, label := l.console, l.sign()
	if l.isMessage && c.claims > 0 {
		label = "(a question waits) " + label
	}
	switch {
	case l.Busy && l.text() == "":
		l.hide("")
	case !l.shown || label != l.label:
		if c.midLine {
			c.print([]byte("\n"))
		}
		l.shown, l.label = true, label
		l.paint()
	}
}

func (l *line) paint() {
	l.console.put(eraseRow)
	if l.secret {
		l.console.put(l.label)
		return
	}
	l.buffer.RepaintAll()
	l.buffer.RepaintAfterPrompt() // scrolls, in case the label has grown
	_ = l.editor.Out.Flush()
}

func (l *line) hide(echo string) {
	c := l.console
	if l.shown {
		c.put(eraseRow)
	}
	c.print(append([]byte(echo), c.unfinished...))
	l.shown, c.unfinished = false, nil
}

func (l *line) Write(p []byte) (int, error) {
	if l.shown && !l.secret {
		l.console.put(string(p))
	}
	return len(p), nil
}

// GetKey is where the editor waits, and so where other goroutines get the console.
func (l *line) GetKey() (string, error) {
	c := l.console
	for {
		l.refresh()
		claims := c.claims
		if len(c.keys) == 0 {
			if l.isMessage && claims > 0 && l.text() == "" {
				return "", errGaveWay
			}
			c.listen()
		}
		if err := c.await(l.ctx, func() bool { return len(c.keys) > 0 || !c.reading || c.claims != claims }); err != nil {
			return "", err
		}
		if width := c.width(); width != l.width {
			l.width = width
			l.resize(width, 0)
		}
		if len(c.keys) == 0 {
			if c.closed {
				return "", errClosed
			}
			continue
		}
		key := usualName(c.keys[0])
		c.keys = c.keys[1:]
		if l.isMessage && c.givenBack {
			if c.givenBack = false; key == "/" {
				c.history = append(c.history, l.text())
				l.buffer.ReplaceAndRepaint(0, "")
			}
		}
		_, isBound := readline.GlobalKeyMap.Lookup(keys.Code(key))
		if pasted, ok := strings.CutPrefix(key, pasteStart); ok {
			l.buffer.InsertAndRepaint(c.pastes.fold(pasted))
			_ = l.editor.Out.Flush()
		} else if first, _ := utf8.DecodeRuneInString(key); isBound || key == keys.CtrlJ || key == keys.CtrlI || !unicode.IsControl(first) {
			return key, nil
		}
	}
}

func (l *line) Open(resize func(width, height int)) error {
	l.resize = resize
	return nil
}

func (l *line) Size() (width, height int, err error) { return l.width, 0, nil }
func (*line) IsOpen() bool                           { return false }
func (*line) Close() error                           { return nil }
