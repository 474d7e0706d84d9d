package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/term"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// terminal is the session.Client of a person. The answer goes to stdout, and all else to stderr.
type terminal struct {
	// mu keeps a question and its answer together.
	mu      sync.Mutex
	screen  bool
	midLine bool
	// printed is the text of the call so far. After a retry, repeated is what the failed call had printed.
	printed, repeated string
	newParagraph      bool
	unapproved        bool
}

func newTerminal() *terminal { return &terminal{screen: isTerminal(os.Stdout)} }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// printable disarms the characters with which a model or a file could redraw the screen.
func printable(text string) string { return printableExcept(text, "") }

func printableExcept(text, kept string) string {
	return strings.Map(func(r rune) rune {
		if upsetsTerminal(r) && !strings.ContainsRune(kept, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func upsetsTerminal(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

func (t *terminal) Notify(n protocol.Notification) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch n := n.(type) {
	case *protocol.BlockDelta:
		if n.Type == llm.DeltaText {
			t.answer(n.Delta)
		}
	case *protocol.CallEnd:
		if n.FinishReason != llm.FinishError {
			t.printed, t.repeated, t.newParagraph = "", "", true
		}
	case *protocol.CallRetry:
		t.note("%s. Trying %s in %.1f s.", strings.TrimSuffix(n.Message, "."), n.Model, float64(n.DelayMs)/1000)
		t.printed, t.repeated = "", t.printed+t.repeated
	case *protocol.ToolStart:
		t.note("> %s", n.Title)
	case *protocol.ToolOutput:
		fmt.Fprint(os.Stderr, printable(n.Delta))
	case *protocol.ToolEnd:
		if n.Status != worker.ToolOK && len(n.Content) > 0 {
			// A command's output has been shown, and its last line says how it ended.
			lines := strings.Split(strings.TrimSpace(*cmp.Or(n.Content[0].Text, new(""))), "\n")
			t.note("  %s: %.200s", n.Status, strings.TrimPrefix(lines[len(lines)-1], string(n.Status)+": "))
		}
	case *protocol.PlanUpdated:
		marks := map[protocol.StepStatus]string{protocol.StepPending: " ", protocol.StepInProgress: ">", protocol.StepCompleted: "x"}
		for _, step := range n.Steps {
			t.note("  [%s] %s", marks[step.Status], step.Text)
		}
	case *protocol.SessionWarning:
		t.unapproved = t.unapproved || n.Code == "approval_denied"
		t.note("warning: %s", n.Message)
	case *protocol.TurnEnd:
		t.endLine()
	}
}

// answer prints text. Output cannot be taken back, so a retry that says the same carries on from it, and
// one that does not starts again on a new line.
func (t *terminal) answer(delta string) {
	t.printed += delta
	if same := min(len(delta), len(t.repeated)); delta[:same] == t.repeated[:same] {
		delta, t.repeated = delta[same:], t.repeated[same:]
	} else {
		delta, t.repeated, t.newParagraph = t.printed, "", true
	}
	if delta == "" {
		return
	}
	if t.newParagraph {
		t.endLine()
		t.newParagraph = false
	}
	if t.midLine = !strings.HasSuffix(delta, "\n"); t.screen {
		delta = printable(delta)
	}
	fmt.Print(delta)
}

func (t *terminal) endLine() {
	if t.midLine {
		fmt.Println()
		t.midLine = false
	}
}

func (t *terminal) note(format string, args ...any) {
	if t.screen {
		t.endLine()
	}
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

func (*terminal) Capabilities() protocol.Capabilities {
	return protocol.Capabilities{Approvals: isTerminal(os.Stdin), Questions: isTerminal(os.Stdin)}
}

func (t *terminal) Approve(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// What was typed before the question is no answer to it.
	stdin().Reset(os.Stdin)
	dropTypeAhead()
	for _, d := range protocol.DiffsOf(p.Diff, p.Diffs) {
		t.note("%s", diff.Diff(d.Path, []byte(*cmp.Or(d.OldText, new(""))), d.Path, []byte(d.NewText)))
	}
	t.note("%s", p.TitleBesideDiffs())
	for i, option := range p.Options {
		t.note("  %d = %s, for this session; %[1]d! = and save that in config.toml", i+1, option.Label)
	}
	line, err := prompt(ctx, "Allow? y = once, a = for this session, n = no, or say what to do instead: ")
	number, save := strings.CutSuffix(line, "!")
	if n, _ := strconv.Atoi(number); n > 0 && n <= len(p.Options) {
		return protocol.ApproveResult{Decision: protocol.Allow, Option: p.Options[n-1].ID, Save: save}, err
	}
	switch strings.ToLower(line) {
	case "y", "yes":
		return protocol.ApproveResult{Decision: protocol.Allow}, err
	case "a":
		return protocol.ApproveResult{Decision: protocol.AllowSession}, err
	case "", "n", "no":
		return protocol.ApproveResult{Decision: protocol.Deny}, err
	}
	return protocol.ApproveResult{Decision: protocol.Deny, Message: line}, err
}

func (t *terminal) Ask(ctx context.Context, p protocol.AskParams) (result protocol.AskResult, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	stdin().Reset(os.Stdin)
	dropTypeAhead()
	if p.Title != "" {
		t.note("%s", p.Title)
	}
	for _, q := range p.Questions {
		t.note("%s", q.Text)
		for i, option := range q.Options {
			t.note("  %d = %s", i+1, option)
		}
		line, err := prompt(ctx, "Answer (Enter skips, Ctrl-D declines): ")
		if err != nil {
			return protocol.AskResult{}, ctx.Err()
		}
		if n, _ := strconv.Atoi(line); n > 0 && n <= len(q.Options) && !slices.Contains(q.Options, line) {
			line = q.Options[n-1]
		}
		result.Answers = append(result.Answers, line)
	}
	return result, nil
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

var stdin = sync.OnceValue(func() *bufio.Reader { return bufio.NewReader(os.Stdin) })

// prompt asks for one line.
func prompt(ctx context.Context, question string) (string, error) {
	fmt.Fprint(os.Stderr, question)
	line, err := interruptible(ctx, func() ([]byte, error) { return stdin().ReadBytes('\n') })
	if line != "" {
		err = nil
	}
	return strings.TrimSpace(line), err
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
		return "", errors.New("interrupted")
	}
}
