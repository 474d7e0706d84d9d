package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"yoi/internal/core"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/worker"
)

func ask(ctx context.Context, o *options) error {
	readsStdin := len(o.args) == 0 || slices.Contains(o.args, "-")
	settings, err := settingsOf(o)
	var content protocol.Content
	if err == nil {
		content, err = readMessage(ctx, o)
	}
	if err != nil && o.json {
		return errors.Join(err, printOutcome("", protocol.SendResult{}, err))
	} else if err != nil {
		return err
	}
	return withCore(o, func(c *core.Core, t *terminal) error {
		ctx, stop := t.cancellable(ctx)
		defer stop()
		if o.json {
			t.out, t.screen = io.Discard, false
		}
		// A slow program may fill the pipe only during the turn.
		if !readsStdin && !warnOfStdin(t) {
			defer warnOfStdin(t)
		}
		s, err := openSession(ctx, c.Sessions, t, o, settings, o.mode != "")
		var result protocol.SendResult
		if err == nil {
			result, err = c.Sessions.Send(whileRead(ctx), protocol.SendParams{SessionParams: s.SessionParams, Content: content})
			if err != nil && s.unused && !t.lastTurn().began {
				s.leave(c.Sessions)
				s = openedSession{}
			}
		}
		err = forPeople(err)
		if o.json {
			err = errors.Join(err, printOutcome(s.SessionID, result, err))
		}
		return cmp.Or(err, incomplete(s.SessionID, result, t.lastTurn()))
	})
}

// incomplete says why a turn that did not fail is still no success.
func incomplete(id string, result protocol.SendResult, turn turnView) error {
	switch {
	case result.StopReason != worker.StopDone:
		return fmt.Errorf("the answer is incomplete (stop reason: %s); to continue, run: yoi-server ask --session %s", result.StopReason, id)
	case turn.unapproved:
		return errors.New("a tool call needed approval, but stdin is not a terminal; run the command in a terminal, or choose another --mode")
	case strings.TrimSpace(result.Text) == "":
		return fmt.Errorf("the model gave no answer; to continue, run: yoi-server ask --session %s", id)
	}
	return nil
}

func printOutcome(id string, result protocol.SendResult, err error) error {
	outcome := struct {
		SessionID string `json:"sessionId,omitzero"`
		*protocol.SendResult
		Error *protocol.Error `json:"error,omitzero"`
	}{SessionID: id}
	if result.StopReason != "" {
		outcome.SendResult = &result
	}
	if err != nil {
		outcome.Error = protocol.ErrorOf(err)
	}
	return printJSON(outcome)
}

// warnOfStdin reads nothing, since scripts rely on that. An empty pipe is what many programs give their children, so
// one is mentioned only to a person.
func warnOfStdin(t *terminal) (warned bool) {
	info, err := os.Stdin.Stat()
	if err != nil {
		return false
	}
	isPipe := info.Mode()&os.ModeNamedPipe != 0
	if warned = info.Size() > 0 || isPipe && (isTerminal(os.Stderr) || pipeHasData()); warned {
		t.styled(yellow, `warning: stdin is not sent to the model; to attach it, add "-" after the prompt`)
	}
	return warned
}

func readMessage(ctx context.Context, o *options) (protocol.Content, error) {
	text, err := readPrompt(ctx, o.args)
	if err != nil {
		return nil, err
	}
	content := protocol.Content{protocol.TextPart(text)}
	for _, path := range o.files {
		if path == "" {
			return nil, errors.New("--file needs a path")
		}
		// The session may work in another folder than the one in which the path was typed.
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		content = append(content, protocol.Part{Type: protocol.PartFile, Path: path})
	}
	return content, nil
}

func readPrompt(ctx context.Context, args []string) (string, error) {
	if len(args) == 0 {
		args = []string{"-"}
	}
	if i := slices.Index(args, "-"); i >= 0 {
		if isTerminal(os.Stdin) {
			fmt.Fprintln(os.Stderr, "Type the prompt, and end it with Ctrl-D.")
		}
		text, err := readStdin(ctx)
		if err != nil {
			return "", err
		}
		args[i] = "\n" + text
	}
	switch text := strings.Trim(strings.Join(args, " "), "\r\n"); {
	case strings.TrimSpace(text) == "":
		return "", errors.New("the prompt is empty")
	case !utf8.ValidString(text):
		return "", errors.New("the prompt is not UTF-8")
	default:
		return text, nil
	}
}

func readStdin(ctx context.Context) (string, error) {
	text, err := interruptible(ctx, func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)), jsonrpc.MaxMessageBytes+1))
	})
	if len(text) > jsonrpc.MaxMessageBytes {
		return "", fmt.Errorf("stdin is larger than the limit of %d MiB", jsonrpc.MaxMessageBytes>>20)
	}
	return text, err
}
