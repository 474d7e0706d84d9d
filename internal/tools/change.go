package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"unicode/utf8"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/search"
	"yoi/llm"
	"yoi/worker"
)

type writeInput struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type editInput struct {
	Path    string `json:"path"`
	OldText string `json:"old_text"`
	NewText string `json:"new_text"`
	All     bool   `json:"all"`
}

// A rewrite returns a file's next text, and the words that report it.
type rewrite func(t target, old content) (next, report string, err error)

func (w *Workspace) write(ctx context.Context, call worker.ToolCall, in writeInput) (worker.ToolResult, error) {
	return w.change(ctx, call, in.Path, func(t target, old content) (string, string, error) {
		switch {
		case runtime.GOOS == "windows" && files.IsDeviceName(filepath.Base(t.Path)):
			return "", "", fmt.Errorf("the name %s is reserved for a device on Windows", t.shown)
		case !old.exists:
			return in.Content, "Created " + t.shown, nil
		}
		return text.Restyle(in.Content, old.text), "Replaced " + t.shown, w.checkReplace(t, old)
	})
}

func (w *Workspace) edit(ctx context.Context, call worker.ToolCall, in editInput) (worker.ToolResult, error) {
	return w.change(ctx, call, in.Path, func(t target, old content) (string, string, error) {
		if !old.exists {
			return "", "", fmt.Errorf("%s does not exist; use write to create it", t.shown)
		}
		if err := checkText(t, old); err != nil {
			return "", "", err
		}
		next, count, err := text.Replace(old.text, in.OldText, in.NewText, in.All)
		if count > 1 {
			return next, fmt.Sprintf("Edited %s in %d places", t.shown, count), err
		}
		return next, "Edited " + t.shown, err
	})
}

// checkText refuses what read refuses.
func checkText(t target, c content) error {
	if search.IsBinary([]byte(c.text)) {
		return fmt.Errorf("%s: %w", t.shown, search.ErrBinary)
	}
	return nil
}

// checkReplace refuses to replace a file that holds anything that the model has not been shown.
func (w *Workspace) checkReplace(t target, old content) error {
	if err := checkText(t, old); err != nil {
		return err
	}
	if !utf8.ValidString(old.text) {
		return fmt.Errorf("%s has bytes that are not UTF-8, which replacing it would lose; use edit, which keeps them", t.shown)
	}
	switch line := w.seen.firstUnseen(t.Path, old.text); line {
	case pastTheEnd:
		return nil
	case 0:
		return fmt.Errorf("%s exists, and you have not read it as it is now; read it before you replace it", t.shown)
	default:
		return fmt.Errorf("you have read only part of %s, and not all of line %d; read the rest before you replace it, or use edit", t.shown, line)
	}
}

// change works out a file's next text, has it approved, and writes it.
func (w *Workspace) change(ctx context.Context, call worker.ToolCall, path string, rewrite rewrite) (result worker.ToolResult, err error) {
	t, err := w.resolve(path)
	if err != nil {
		return result, err
	}
	if _, name := filepath.Split(path); name == "" || name == "." || name == ".." {
		return result, fmt.Errorf("%s names a folder, not a file; writing a file in a folder creates the folder", path)
	}
	q, err := w.mayWrite(t)
	if err != nil {
		return result, err
	}
	old, err := w.load(ctx, t)
	if err != nil {
		return result, err
	}
	next, report, err := rewrite(t, old)
	if err != nil {
		return result, w.explain(ctx, call, t, err)
	}
	if len(next) > maxFileBytes {
		return result, tooLarge(t)
	}
	diff := &llm.Diff{Path: t.named, NewText: text.Valid(next)}
	if old.exists {
		diff.OldText = new(text.Valid(old.text))
	}
	if q != nil {
		if err := w.ask(ctx, call, t, q, diff); err != nil {
			return result, err
		}
		if now, err := w.load(ctx, t); err != nil || now.exists != old.exists || now.text != old.text {
			return result, fmt.Errorf("%s changed while the user was asked, so nothing was written; read it again", t.shown)
		}
	}
	call.Start()
	if err := w.commit(ctx, t, old, next); err != nil {
		return result, err
	}
	result, err = succeed(report)
	result.Diff = diff
	return result, err
}

// explain returns why a change cannot be made. That tells of the file's content, so it takes the right to read.
func (w *Workspace) explain(ctx context.Context, call worker.ToolCall, t target, failure error) error {
	q, err := w.mayRead(t, filepath.Dir(t.Path))
	if err == nil {
		err = w.ask(ctx, call, t, q, nil)
	}
	if err != nil {
		return err
	}
	return failure
}

func (w *Workspace) commit(ctx context.Context, t target, old content, next string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := w.host.Checkpoint(Change{Path: t.named, Before: []byte(old.text), Existed: old.exists, AfterSum: checksum(next)}); err != nil {
		return fmt.Errorf("nothing was written, because the change could not be recorded: %w", err)
	}
	if err := w.store(ctx, t, old, next); err != nil {
		return err
	}
	// An edit of one part teaches the model nothing about the rest.
	if !old.exists || w.seen.firstUnseen(t.Path, old.text) == pastTheEnd {
		w.seen.add(t.Path, next, span{1, pastTheEnd})
	}
	return nil
}
