package console

import (
	"context"
	"errors"
	"strings"
)

// A Prompt says how a message is read.
type Prompt struct {
	// Busy hides the line while it is empty, so that output streams freely.
	Busy bool
	// Completions lists what Tab can make of the line's first word.
	Completions func() []string
}

// Message reads what the user says unasked. The terminal must be held. If ctx ends, what was typed stays for the next
// call. Ctrl-D in an empty line is io.EOF.
func (c *Console) Message(ctx context.Context, p Prompt) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if err := c.await(ctx, func() bool { return c.claims == 0 }); err != nil {
			return "", err
		}
		text, err := c.edit(ctx, &line{Prompt: p, isMessage: true}, c.draft)
		c.draft = ""
		switch {
		case errors.Is(err, errGaveWay):
			continue
		case err != nil && !errors.Is(err, ErrInterrupted):
			c.draft = text
		case strings.TrimSpace(text) != "":
			c.history = append(c.history, text)
		}
		return c.pastes.unfold(text), err
	}
}

// GiveBack puts text into the next message's line, before anything that is there. If the next key is a slash, the
// line moves to the history instead: a command typed at its end would be sent along with it.
func (c *Console) GiveBack(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.draft != "" {
		text += "\n"
	}
	c.draft, c.givenBack = c.pastes.fold(text)+c.draft, true
}

// DropKeys discards what was typed and not yet used.
func (c *Console) DropKeys() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keys = nil; !c.reading {
		DropTypeAhead(c.in)
	}
}

// Answer reads the answer to a question, under a Claim. A secret is not shown. Ctrl-D in an empty line is io.EOF.
func (c *Console) Answer(ctx context.Context, question string, secret bool) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The question gets rows of its own, since the editor's one row may be too narrow for it.
	if question != "" {
		c.print([]byte(question + "\n"))
	}
	text, err := c.edit(ctx, &line{secret: secret}, "")
	return c.pastes.unfold(text), err
}

type history []string

func (h history) Len() int        { return len(h) }
func (h history) At(i int) string { return h[i] }
