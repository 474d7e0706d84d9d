package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"yoi/internal/text"
	"yoi/internal/tools/output"
	"yoi/internal/tools/search"
	"yoi/llm"
	"yoi/worker"
)

const (
	// A model whose window has largeWindow tokens reads largePageBytes at a time, which is about a fifth of it at most.
	largeWindow    = 100_000
	largePageBytes = 70_000
	maxImageBytes  = 32 << 20
)

// The notes that read adds to a file's lines.
const (
	emptyNote    = "[The file is empty.]"
	moreNote     = "[More follows; continue with offset %d.]"
	cutNote      = "[cut; the line has %d bytes, which grep or shell can search]"
	encodingNote = "[The file is not UTF-8. Its invalid bytes are shown as \uFFFD, and edit can add only ASCII.]"
	divergedNote = "[This is the editor's unsaved text. The file has also changed on disk, so it cannot be edited until the user saves or reloads it.]"
	utf16Note    = "[The file is in UTF-16, which edit and write cannot change.]"
)

// Numbers are floats because JSON Schema counts 10.0 as an integer.
type readInput struct {
	Path   string  `json:"path"`
	Offset float64 `json:"offset"`
	Limit  float64 `json:"limit"`
}

func (w *Workspace) read(ctx context.Context, _ worker.ToolCall, in readInput) (Action, error) {
	if content, isStub, err := w.host.Recall(in.Path); isStub {
		return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) { return recalled(content, in, w.pageBytes()) }}, err
	}
	t, note, err := w.locate(in.Path)
	run := func() (worker.ToolResult, error) { return w.readFile(ctx, t, in) }
	return Action{Access: readAccess{t, filepath.Dir(t.Path)}, Run: noting(note, run)}, err
}

// pageBytes returns the most text that one read gives.
func (w *Workspace) pageBytes() int {
	if w.host.Window() >= largeWindow {
		return largePageBytes
	}
	return output.Limit
}

func (w *Workspace) readFile(ctx context.Context, t target, in readInput) (result worker.ToolResult, err error) {
	file, err := w.open(ctx, t)
	if err != nil {
		return result, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return result, err
	}
	whole := io.MultiReader(bytes.NewReader(head), file)
	if isImage(t.Path, head) {
		return readImage(t, whole)
	}
	lines := bufio.NewReaderSize(text.NewReader(whole), output.Limit)
	if start, _ := lines.Peek(output.Limit); search.IsBinary(start) {
		return result, fmt.Errorf("%s: %w", t.shown, search.ErrBinary)
	}
	page, shown, err := numberLines(ctx, lines, int(min(max(in.Offset, 1), 1e9)), int(min(in.Limit, 1e9)), w.pageBytes())
	if err != nil {
		return result, err
	}
	content := string(head)
	w.seen.add(t.Path, content, shown)
	switch {
	case w.buffers.diverged(t.Path):
		page = divergedNote + "\n" + page
	case text.IsUTF16(head):
		page = utf16Note + "\n" + page
	case !utf8.ValidString(text.Head(content, maxFileBytes)):
		page = encodingNote + "\n" + page
	}
	return succeed(page)
}

func readImage(t target, file io.Reader) (result worker.ToolResult, err error) {
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return result, err
	}
	if len(data) > maxImageBytes {
		return result, fmt.Errorf("%s is over the limit of %d MiB for an image; scale it down", t.shown, maxImageBytes>>20)
	}
	image, note, err := llm.FitImage(data)
	result = worker.ToolResult{Status: worker.ToolOK, Content: []llm.Block{image}}
	if note != "" {
		result.Content = append(result.Content, llm.Text(note))
	}
	return result, err
}

// open returns the editor's text, or else the file.
func (w *Workspace) open(ctx context.Context, t target) (io.ReadCloser, error) {
	c, err := w.loadBuffer(ctx, t)
	if err != nil || c.exists {
		return io.NopCloser(strings.NewReader(c.text)), err
	}
	return t.Open()
}

// isImage goes by name or content. Text can start like an image, so content counts only if it is binary.
func isImage(path string, head []byte) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(path))) ||
		search.IsBinary(head) && strings.HasPrefix(http.DetectContentType(head), "image/")
}

// numberLines returns the lines from first on: limit of them if that is positive, and no more than fit.
// The span is those that are shown whole.
func numberLines(ctx context.Context, reader *bufio.Reader, first, limit, pageBytes int) (string, span, error) {
	var page strings.Builder
	whole := first
	for number := 1; ; number++ {
		line, size, err := nextLine(ctx, reader)
		switch {
		case err != nil:
			return "", span{}, err
		case size == 0 && number == 1:
			return emptyNote, span{1, pastTheEnd}, nil
		case size == 0 && number <= first:
			return "", span{}, fmt.Errorf("offset %d is past the end; the file has %d lines", first, number-1)
		case size == 0:
			return page.String(), span{whole, pastTheEnd}, nil
		case number < first:
			continue
		}
		line = fmt.Sprintf("%d\t%s", number, text.Valid(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
		if number > first && (number-first == limit || page.Len()+len(line) > pageBytes) {
			return page.String() + fmt.Sprintf(moreNote, number), span{whole, number}, nil
		}
		if len(line) > output.Limit {
			line = text.Head(line, output.Limit) + fmt.Sprintf(cutNote, size)
			whole = number + 1
		}
		page.WriteString(line + "\n")
	}
}

// nextLine returns as much of a line as the reader's buffer holds, and its whole size: 0 at the end.
func nextLine(ctx context.Context, reader *bufio.Reader) (line string, size int, err error) {
	for ctx.Err() == nil {
		part, err := reader.ReadSlice('\n')
		if size == 0 {
			line = string(part)
		}
		size += len(part)
		if err == io.EOF {
			err = nil
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, size, err
		}
	}
	return "", 0, ctx.Err()
}
