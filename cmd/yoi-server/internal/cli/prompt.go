package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"yoi/cmd/yoi-server/internal/console"
)

// cancellable returns a context that Ctrl-C ends, even while a line is edited.
func (t *terminal) cancellable(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.console == nil {
		return context.WithCancel(ctx)
	}
	return t.console.Cancellable(ctx)
}

// claim gives the caller the user's attention, until release is called. Only then may it call read.
func (t *terminal) claim(ctx context.Context) (release func(), err error) {
	releaseKeys := func() {}
	if t.console != nil {
		if releaseKeys, err = t.console.Claim(ctx); err != nil {
			return nil, err
		}
	}
	t.asking.Lock()
	return func() { releaseKeys(); t.asking.Unlock() }, nil
}

// dropTypeAhead is for a question that the user did not expect: what was typed before it is no answer to it.
func (t *terminal) dropTypeAhead() {
	if t.console != nil {
		t.console.DropKeys()
	} else if stdin.pending == nil {
		stdin.reader().Reset(os.Stdin)
		console.DropTypeAhead(os.Stdin)
	}
}

// prompt asks for one line. Ctrl-D is io.EOF.
func (t *terminal) prompt(ctx context.Context, question string) (string, error) {
	return t.claimAndRead(ctx, question, false)
}

// promptSecret takes all of stdin, unless that is a terminal.
func (t *terminal) promptSecret(ctx context.Context, question string) (string, error) {
	if !isTerminal(os.Stdin) {
		return readStdin(ctx)
	}
	return t.claimAndRead(ctx, question, true)
}

func (t *terminal) claimAndRead(ctx context.Context, question string, secret bool) (string, error) {
	release, err := t.claim(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	return t.read(ctx, question, secret)
}

func (t *terminal) read(ctx context.Context, question string, secret bool) (line string, err error) {
	if question = printable(question); t.console != nil {
		line, err = t.console.Answer(ctx, question, secret)
	} else {
		line, err = readPlainly(ctx, question, secret)
	}
	if ctx.Err() != nil {
		err = console.ErrInterrupted
	}
	return strings.TrimSpace(line), err
}

// readPlainly is for a pipe, and for a terminal on which nothing can be drawn.
func readPlainly(ctx context.Context, question string, secret bool) (string, error) {
	if question != "" {
		fmt.Fprint(os.Stderr, question, " ")
	}
	if !secret {
		return stdin.next(ctx)
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	key, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(os.Stderr)
	return key, errors.Join(err, term.Restore(fd, state)) // after Ctrl-C, echo is still off
}

// A lineReader keeps a read that its caller gave up, which would otherwise swallow the answer to the next question.
type lineReader struct {
	reader  func() *bufio.Reader
	pending chan string
}

var stdin = lineReader{reader: sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })}

func (r *lineReader) next(ctx context.Context) (string, error) {
	if r.pending == nil {
		r.pending = make(chan string, 1)
		go func(done chan<- string) {
			line, _ := r.reader().ReadString('\n')
			done <- line
		}(r.pending)
	}
	select {
	case line := <-r.pending:
		if r.pending = nil; line == "" {
			return "", io.EOF
		}
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// interruptible lets Ctrl-C end a read, which the caught signal would not.
func interruptible(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return string(data), err
	case <-ctx.Done():
		return "", console.ErrInterrupted
	}
}
