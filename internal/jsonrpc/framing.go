package jsonrpc

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"

	"yoi/internal/text"
)

// framer cuts the input into messages. The first one decides between lines and LSP's headers.
type framer struct {
	in        *bufio.Reader
	limit     int
	onHeaders func()
	started   bool
	headers   bool
	wide      bool   // the input is UTF-16
	unread    []byte // a header line that was read too early
	skip      int    // the size of a refused body that is still to come
}

// next returns a message; or an *Error for input that it skipped, with what it has of its start; or the error that ended the input.
func (f *framer) next() ([]byte, error) {
	if f.wide {
		// Nothing after it can be read either, and one error says more than one for each line.
		_, err := f.in.WriteTo(io.Discard)
		return nil, cmp.Or(err, io.EOF)
	}
	if f.wide = !f.started && f.startsWide(); f.wide {
		return nil, Errorf(CodeParse, "the input is UTF-16, but the server reads only UTF-8. In PowerShell, set $OutputEncoding = [Text.UTF8Encoding]::new(), and save files with -Encoding utf8")
	}
	for !f.headers {
		line, err := f.line()
		if err != nil {
			return line, err
		}
		if len(line) == 0 {
			continue
		}
		first := !f.started
		f.started = true
		if !first || !hasPrefixFold(line, "content-") {
			return line, nil
		}
		f.headers, f.unread = true, line
		f.onHeaders()
	}
	if _, err := f.in.Discard(f.skip); err != nil {
		return nil, err
	}
	f.skip = 0
	size, err := f.header()
	if err != nil {
		return nil, err
	}
	return f.body(size)
}

// startsWide knows UTF-16 by its BOM, or by the zero bytes beside the first two characters, which are ASCII.
func (f *framer) startsWide() bool {
	_, _ = f.in.Peek(1) // reading the first line reports the failure
	b, _ := f.in.Peek(min(f.in.Buffered(), 4))
	return text.IsUTF16(b) || len(b) == 4 && (b[0] == 0) != (b[1] == 0) && (b[0] == 0) == (b[2] == 0) && (b[1] == 0) == (b[3] == 0)
}

// line returns the next line without the space around it.
func (f *framer) line() ([]byte, error) {
	if line := f.unread; line != nil {
		f.unread = nil
		return line, nil
	}
	var pieces [][]byte
	size, err := 0, bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var piece []byte
		piece, err = f.in.ReadSlice('\n')
		if size += len(piece); size > f.limit+len("\r\n") && len(pieces) > 0 {
			pieces = pieces[:1]
		} else {
			pieces = append(pieces, bytes.Clone(piece))
		}
	}
	if size == 0 {
		return nil, err
	}
	line := bytes.TrimSpace(bytes.TrimPrefix(bytes.Join(pieces, nil), []byte("\uFEFF")))
	if size > f.limit+len("\r\n") || len(line) > f.limit {
		return line[:min(len(line), f.in.Size())], f.tooLarge()
	}
	return line, nil
}

// header reads up to the blank line before a body, and returns the body's size.
func (f *framer) header() (int, error) {
	const name = "content-length:"
	size := -1
	for {
		line, err := f.line()
		switch {
		case err != nil:
			return 0, err
		case len(line) == 0:
			if size >= 0 {
				return size, nil
			}
		case hasPrefixFold(line, name):
			if size, err = strconv.Atoi(string(bytes.TrimSpace(line[len(name):]))); err != nil || size < 0 {
				return 0, Errorf(CodeParse, "the header %.60q does not have a valid length in bytes", line)
			}
		case size < 0 && !hasPrefixFold(line, "content-"):
			// After a wrong length, the next header is glued to the rest of a body.
			for i := len(line) - 1; i > 0 && f.unread == nil; i-- {
				if hasPrefixFold(line[i:], name) {
					f.unread = line[i:]
				}
			}
			return 0, Errorf(CodeParse, "expected a Content-Length header, as on the first message, but got %.60q", line)
		}
	}
}

func (f *framer) body(size int) ([]byte, error) {
	if size > f.limit {
		// The refusal goes out before the body is skipped, since the body may never come.
		f.skip = size
		start, _ := f.in.Peek(f.in.Buffered())
		return start, f.tooLarge()
	}
	body := make([]byte, size)
	if n, err := io.ReadFull(f.in, body); err != nil {
		return nil, Errorf(CodeParse, "the input ended after %d of a message's %d bytes", n, size)
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

func (f *framer) tooLarge() *Error {
	return Errorf(CodeInvalidRequest, "the message is larger than %d MiB and was skipped", f.limit>>20)
}

func hasPrefixFold(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && bytes.EqualFold(line[:len(prefix)], []byte(prefix))
}
