package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"yoi/internal/text"
	"yoi/internal/tools/search"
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

func (w *Workspace) write(ctx context.Context, _ worker.ToolCall, in writeInput) (Action, error) {
	return w.planChange(ctx, in.Path, func(t target, old content) (string, string, error) {
		if !old.exists {
			return in.Content, "Created " + t.shown, w.checkPasted(t, old, in.Content)
		}
		return text.Restyle(in.Content, old.text), "Replaced " + t.shown, cmp.Or(w.checkReplace(t, old), w.checkPasted(t, old, in.Content))
	})
}

func (w *Workspace) edit(ctx context.Context, _ worker.ToolCall, in editInput) (Action, error) {
	return w.planChange(ctx, w.respell(in.Path), func(t target, old content) (string, string, error) {
		if !old.exists {
			return "", "", fmt.Errorf("%s does not exist; use write to create it", t.shown)
		}
		if err := checkText(t, old); err != nil {
			return "", "", err
		}
		next, count, err := text.Replace(old.text, in.OldText, in.NewText, in.All, maxFileBytes)
		if errors.Is(err, text.ErrTooLong) {
			return "", "", fmt.Errorf("after this edit, %w", tooLarge(t))
		}
		if err == nil {
			err = cmp.Or(checkEncoding(t, old, in), w.checkPasted(t, old, in.NewText), checkOwnNumber(t, old, in))
		}
		if count > 1 {
			return next, fmt.Sprintf("Edited %s in %d places", t.shown, count), err
		}
		return next, "Edited " + t.shown, err
	})
}

// checkText refuses a file that the tools cannot change.
func checkText(t target, c content) error {
	switch data := []byte(c.text); {
	case text.IsUTF16(data):
		return fmt.Errorf("%s is in UTF-16, and this tool cannot change a file that is binary, or text in UTF-16; use a command that keeps the encoding", t.shown)
	case search.IsBinary(data):
		return fmt.Errorf("%s: %w", t.shown, search.ErrBinary)
	}
	return nil
}

// checkEncoding refuses an edit that could damage a file whose encoding is unknown.
func checkEncoding(t target, old content, in editInput) error {
	if utf8.ValidString(old.text) {
		return nil
	}
	if strings.ContainsFunc(in.NewText, func(r rune) bool { return r >= utf8.RuneSelf && !strings.Contains(in.OldText, string(r)) }) {
		return fmt.Errorf("%s is not UTF-8, so adding characters outside ASCII would mix two encodings; "+
			"use only ASCII, or find out the encoding and use a command such as iconv", t.shown)
	}
	// In Shift-JIS, GBK and Big5, the second byte of a character can equal one of ASCII's from @ on.
	wanted := text.Plain(in.OldText)
	for before, after, found := strings.Cut(text.Plain(old.text), wanted); found && wanted[0] >= '@'; before, after, found = strings.Cut(after, wanted) {
		if before != "" && before[len(before)-1] >= utf8.RuneSelf {
			return fmt.Errorf("%s is not UTF-8, and old_text matches where it may be the second half of a character; start it somewhere else", t.shown)
		}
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
	if strings.Contains(old.text, "\x00") {
		return fmt.Errorf("%s has NUL bytes, shown as %s, which replacing it would lose; use edit, which keeps them", t.shown, text.VisibleNUL)
	}
	switch line, _ := w.seen.firstUnseen(t.Path, old.text); line {
	case pastTheEnd:
		return nil
	case 0:
		return fmt.Errorf("%s exists, and you have not read it as it is now, or no longer see what you read; read it before you replace it", t.shown)
	default:
		return fmt.Errorf("you have read only part of %s, and not all of line %d; read the rest before you replace it, or use edit", t.shown, line)
	}
}
