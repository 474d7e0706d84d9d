package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"yoi/cmd/yoi-server/internal/console"
	"yoi/internal/core"
	"yoi/internal/protocol"
	"yoi/llm"
)

// A chat is a conversation in the terminal. Its methods run on one goroutine.
type chat struct {
	core     *core.Core
	terminal *terminal
	// settings are those of the flags, which each new session gets.
	settings protocol.ConfigureParams
	session  openedSession
	// userCommands are kept for Tab, which must not wait for anything.
	userCommands []protocol.Command
	// busy says that a turn is running.
	busy, done bool
}

func startChat(ctx context.Context, o *options) error {
	settings, err := settingsOf(o)
	if err != nil {
		return err
	}
	return withCore(o, func(server *core.Core, t *terminal) error {
		if t.console == nil || !t.screen || !isTerminal(os.Stdin) {
			return errors.New("chat needs a terminal that can edit a line; in a script or a pipe, use yoi-server ask")
		}
		release, err := t.console.Hold()
		if err != nil {
			return err
		}
		defer release()
		t.out, t.chatty = t.console, true
		if err := startLog(o, t.console); err != nil {
			return err
		}
		c := &chat{core: server, terminal: t, settings: settings}
		if err := c.begin(ctx, o); err != nil {
			return err
		}
		defer c.end()
		return c.converse(ctx)
	})
}

func (c *chat) begin(ctx context.Context, o *options) error {
	ctx, stop := c.terminal.cancellable(ctx)
	defer stop()
	if !o.resume && (o.session == "" || c.core.Sessions.Find(o.session) != nil) {
		if err := c.setUp(ctx); err != nil {
			return err
		}
	}
	s, err := openSession(ctx, c.core.Sessions, c.terminal, o, c.settings, true)
	if err != nil {
		return err
	}
	defer c.terminal.styled(faint, "/help lists the commands. Ctrl-D ends the chat.")
	return c.enter(ctx, s)
}

func (c *chat) end() {
	if c.session.leave(c.core.Sessions); !c.session.unused {
		c.terminal.styled(faint, "To continue, run: yoi-server chat --session %s", c.session.SessionID)
	}
}

func (c *chat) converse(ctx context.Context) error {
	for !c.done {
		line, err := c.read(ctx)
		switch {
		case ctx.Err() != nil || errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, console.ErrInterrupted):
			if line == "" {
				c.terminal.styled(faint, "Ctrl-D or /quit ends the chat.")
			}
		case err != nil:
			return err
		default:
			work, stop := c.terminal.cancellable(ctx)
			c.handle(work, line)
			stop()
		}
	}
	return nil
}

func (c *chat) read(ctx context.Context) (string, error) {
	return c.terminal.console.Message(ctx, console.Prompt{Busy: c.busy, Completions: c.commandNames})
}

// An unsent error says that the line did nothing, so the user gets it back.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

func (c *chat) handle(ctx context.Context, line string) {
	var err error
	switch {
	case strings.TrimSpace(line) == "":
	case line[0] == '/':
		err = c.runCommand(ctx, line)
	default:
		err = c.say(ctx, protocol.TextPart(strings.TrimPrefix(line, " ")))
	}
	if _, ok := errors.AsType[unsent](err); ok {
		c.terminal.console.GiveBack(line)
	}
	switch {
	case err == nil:
	case errors.Is(err, console.ErrInterrupted) || errors.Is(err, context.Canceled) || errors.Is(err, io.EOF):
		c.terminal.note("Cancelled.")
	default:
		c.terminal.styled(red, "error: %v", forPeople(err))
	}
}

// giveBack puts messages into the input, as the user typed them.
func (c *chat) giveBack(messages ...protocol.Content) {
	var texts []string
	for _, content := range messages {
		texts = append(texts, textOf(content))
	}
	text := strings.Join(texts, "\n")
	if strings.HasPrefix(text, "/") { // which without the space would be a command
		text = " " + text
	}
	c.terminal.console.GiveBack(text)
}

func textOf(content protocol.Content) string {
	var texts []string
	for _, part := range content {
		if part.Type == protocol.PartText && !part.Synthetic {
			texts = append(texts, *part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// setUp walks through the sign-in until there is a model to talk to.
func (c *chat) setUp(ctx context.Context) error {
	t, a := c.terminal, c.core.Account
	for first := true; ; first = false {
		usable, problem := a.CheckModels(ctx)
		if kind := llm.KindOf(problem); len(usable) > 0 || kind != llm.KindAuth && (kind != llm.KindModelNotFound || c.settings.Model != "") {
			return nil // opening the session reports any other problem
		}
		entries, err := a.Catalog()
		if err != nil {
			return err
		}
		t.note("No model is ready yet: %v", problem)
		if first {
			showProviders(t, entries)
		}
		answer, err := t.prompt(ctx, "Name a provider to sign in to, or a model that is ready as provider/id:")
		if err != nil || answer == "" {
			return errors.New("no model is ready; yoi-server doctor says how to set one up")
		}
		if provider, _, isModel := strings.Cut(answer, "/"); isModel && entries.Provider(provider) != nil {
			c.settings.Model = answer
			return nil
		}
		if err := signIn(ctx, a, t, []string{answer}, false); ctx.Err() != nil {
			return cmp.Or(err, console.ErrInterrupted)
		} else if err != nil {
			t.styled(red, "error: %v", forPeople(err))
		}
	}
}
