package tools

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"unicode/utf8"

	"yoi/internal/text"
)

// maxFileBytes is the largest file that is held whole: to change, or to attach.
const maxFileBytes = 8 << 20

// content is a file as the user sees it.
type content struct {
	text   string
	exists bool
	// buffer is the path under which the editor has the file open, if it has.
	buffer string
}

func checksum(s string) [32]byte { return sha256.Sum256([]byte(s)) }

// loadBuffer asks the editor, which may know a linked file by either name.
func (w *Workspace) loadBuffer(ctx context.Context, t target) (content, error) {
	for _, path := range slices.Compact([]string{t.named, t.Path}) {
		buffer, ok, err := w.host.ReadBuffer(ctx, path)
		if err != nil {
			return content{}, fmt.Errorf("the editor could not read %s: %w", t.shown, err)
		}
		if ok {
			return w.buffers.reconcile(t, content{text: buffer, exists: true, buffer: path}), nil
		}
	}
	w.buffers.forget(t.Path)
	return content{}, nil
}

// load returns a whole file, from the editor or else the disk. A missing file is no error.
func (w *Workspace) load(ctx context.Context, t target) (content, error) {
	c, err := w.loadBuffer(ctx, t)
	if err == nil && !c.exists {
		var data []byte
		if data, err = t.Head(maxFileBytes + 1); errors.Is(err, fs.ErrNotExist) {
			return content{}, nil
		}
		c = content{text: string(data), exists: true}
	}
	if err == nil && len(c.text) > maxFileBytes {
		err = tooLarge(t)
	}
	return c, err
}

func tooLarge(t target) error {
	return fmt.Errorf("%s is over the limit of %d MiB", t.shown, maxFileBytes>>20)
}

// store replaces old with next, through the editor if it is willing.
func (w *Workspace) store(ctx context.Context, t target, old content, next string) error {
	// The protocol carries only UTF-8, so other bytes would not survive the editor.
	if utf8.ValidString(next) {
		path := t.named
		if old.buffer != "" {
			path = old.buffer
		}
		written, err := w.host.WriteBuffer(ctx, path, next)
		if err != nil {
			return fmt.Errorf("the editor could not write %s: %w", t.shown, err)
		}
		if written {
			w.buffers.written(t, next)
			return nil
		}
	}
	if old.buffer != "" {
		// Editors hand over their text without the file's BOM and line ends.
		disk, _ := t.Head(maxFileBytes)
		if !utf8.ValidString(text.Head(string(disk), maxFileBytes-utf8.UTFMax)) {
			return fmt.Errorf("the editor declined the change, and writing it to %s would turn that file into UTF-8", t.shown)
		}
		next = text.Restyle(next, string(disk))
	}
	if err := t.Write([]byte(next)); err != nil {
		return err
	}
	w.buffers.outdate(t, old)
	return nil
}
