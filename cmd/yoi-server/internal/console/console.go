// Package console shares a terminal between output that may come at any time and one line that the user edits below it.
package console

import (
	"bytes"
	"context"
	"errors"
	"os"
	"sync"

	"golang.org/x/term"
)

// ErrInterrupted says that the user pressed Ctrl-C, while no work was there to be cancelled.
var ErrInterrupted = errors.New("interrupted")

const (
	eraseRow = "\r\x1b[K"
	// The terminal marks a paste only when asked to. Without the marks, each of its lines looks like Enter.
	pasteMarksOn, pasteMarksOff = "\x1b[?2004h", "\x1b[?2004l"
)

// A Console is safe for concurrent use. It touches the terminal only from Hold or Claim on.
type Console struct {
	in, out *os.File
	// disarm makes typed text safe to echo.
	disarm func(string) string

	// mu guards all below. The editor has it except while it waits for a key, so it is never drawn half way.
	mu      sync.Mutex
	changed *sync.Cond

	// restore is set while the terminal is raw.
	restore func()
	held    bool
	cancel  context.CancelFunc
	keyboard

	line    *line
	claims  int
	claimed bool
	// midLine says that the output's last line is not ended. While a line is shown, it waits in unfinished instead.
	midLine    bool
	unfinished []byte

	draft string
	// givenBack says that the draft was put there, and no key has been pressed since.
	givenBack bool
	history   history
	pastes    pastes
}

// Open returns the user's terminal, or nil if there is none that can edit a line. It is drawn on stderr. If stdin is a
// pipe or a file, that is left alone and the keys come from the controlling terminal.
func Open(disarm func(string) string) *Console {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	in := os.Stdin
	if !term.IsTerminal(int(in.Fd())) {
		// A script that gives the null device wants no questions.
		info, err := in.Stat()
		if err != nil || info.Mode()&os.ModeDevice != 0 {
			return nil
		}
		if in, err = os.OpenFile(controllingTerminal, os.O_RDWR, 0); err != nil {
			return nil
		}
		// The system would stop a job in the background, such as one under timeout, as soon as it asked anything.
		if !inForeground(in) {
			_ = in.Close()
			return nil
		}
	}
	if !understandsEscapes(os.Stderr) {
		return nil
	}
	c := &Console{in: in, out: os.Stderr, disarm: disarm}
	c.changed = sync.NewCond(&c.mu)
	return c
}

// Hold takes every key from now until release is called.
func (c *Console) Hold() (release func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.makeRaw(); err != nil {
		return nil, err
	}
	c.held = true
	c.listen()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.held = false
		c.restore()
	}, nil
}

func (c *Console) makeRaw() error {
	fd := int(c.in.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return err
	}
	c.put(pasteMarksOn)
	c.restore = func() {
		c.put(pasteMarksOff)
		_ = term.Restore(fd, state) // it fails only if the terminal is gone
		c.restore = nil
	}
	return nil
}

// Cancellable returns a context that Ctrl-C ends, since a raw terminal sends no signal.
func (c *Console) Cancellable(ctx context.Context) (context.Context, context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	outer := c.cancel
	c.cancel = cancel
	return ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cancel = outer
		cancel()
	}
}

// Claim reserves the keys for a question until release is called. It waits for a message that is being typed, so that
// the rest of a sentence is never taken for an answer.
func (c *Console) Claim(ctx context.Context) (release func(), err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.claims++
	c.changed.Broadcast()
	err = c.await(ctx, func() bool { return c.line == nil && !c.claimed })
	if err == nil && !c.held {
		if err = takeTurn(ctx, c.out); err == nil {
			if err = c.makeRaw(); err != nil {
				endTurn(c.out)
			}
		}
	}
	if err != nil {
		c.claims--
		c.changed.Broadcast()
		return nil, err
	}
	c.claimed = true
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.held {
			c.restore()
			endTurn(c.out)
		}
		c.claims--
		c.claimed = false
		c.changed.Broadcast()
	}, nil
}

// await lets go of the lock until ready is true or ctx has ended.
func (c *Console) await(ctx context.Context, ready func() bool) error {
	defer context.AfterFunc(ctx, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed.Broadcast()
	})()
	for ctx.Err() == nil && !ready() {
		c.changed.Wait()
	}
	return ctx.Err()
}

// Write prints above the line that is being edited. While one is shown, output appears a whole line at a time, which
// needs no guess at where the terminal has wrapped it.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.line == nil || !c.line.shown {
		c.print(p)
		return len(p), nil
	}
	c.unfinished = append(c.unfinished, p...)
	if bytes.IndexByte(p, '\n') >= 0 {
		end := bytes.LastIndexByte(c.unfinished, '\n') + 1
		c.put(eraseRow)
		c.print(c.unfinished[:end])
		c.unfinished = c.unfinished[end:]
		c.line.paint()
	}
	return len(p), nil
}

func (c *Console) print(p []byte) {
	if len(p) == 0 {
		return
	}
	c.midLine = p[len(p)-1] != '\n'
	if c.restore != nil {
		p = bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))
	}
	c.put(string(p))
}

// put ignores a failure, because a terminal that is gone also ends the input.
func (c *Console) put(text string) { _, _ = c.out.WriteString(text) }

func (c *Console) width() int {
	if width, _, err := term.GetSize(int(c.out.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
