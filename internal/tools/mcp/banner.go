package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/text"
)

// maxHeldBytes is how much of a value is read before deciding whether it is a message. A longer one is judged by its start.
const maxHeldBytes = 64 << 10

// messageStart matches the start of what may be a message.
var messageStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\[\s*)?\{\s*"(jsonrpc|id|result|error|method|params)"`)
})

// A bannerFilter takes out of a server's stdout all that is not a message, such as a greeting or a log.
type bannerFilter struct {
	io.Closer
	lines *bufio.Reader
	// inMessage reports whether what has been read so far ends inside a message, which may have several lines.
	inMessage func() bool
	skipped   io.Writer

	// held is the start of a JSON value of several lines, and pending is what Read has yet to return.
	held, pending              []byte
	midLine, skipping, greeted bool
	err                        error
}

func (f *bannerFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if f.err != nil {
			f.skip(f.held)
			return 0, f.err
		}
		piece, err := f.lines.ReadSlice('\n')
		long := errors.Is(err, bufio.ErrBufferFull)
		if !long {
			f.err = err
		}
		switch {
		case f.midLine && f.skipping:
			f.skip(piece)
		case f.midLine || f.inMessage():
			f.pending = piece
		default:
			f.pending = f.sift(bytes.TrimPrefix(piece, []byte(text.BOM)), long)
			f.skipping = f.pending == nil
		}
		f.midLine = long
	}
	f.greeted = true
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func (f *bannerFilter) skip(data []byte) {
	_, _ = f.skipped.Write(data)
	f.held = nil
}

// sift takes a line, or the start of a long one, and returns the message that it completes, if any.
func (f *bannerFilter) sift(line []byte, long bool) (message []byte) {
	if f.held != nil && bytes.HasPrefix(line, []byte("{")) && (long || parseHead(line).Version != "") {
		f.skip(f.held) // a greeting opened a bracket and never closed it
	}
	value := line
	if f.held != nil {
		f.held = append(f.held, line...)
		value = f.held
	}
	if long || len(value) > maxHeldBytes {
		if at := messageStart().FindIndex(bytes.TrimSpace(value)); at != nil && at[0] == 0 {
			f.held = nil
			return value
		}
	} else if f.held != nil && bytes.IndexAny(line, " \t") == 0 && bytes.IndexAny(f.held, " \t") != 0 {
		return nil // an indented line does not close it
	} else if head := parseHead(value); head.Version != "" {
		f.held = nil
		return value
	} else if head.unfinished {
		f.held = bytes.Clone(value)
		return nil
	}
	// A greeting without a line end has the first answer behind it. Later, such a line is a log that quotes a message.
	if at := messageStart().FindIndex(line); at != nil && !f.greeted {
		if head := parseHead(line[at[0]:]); head.Version != "" && head.Method == "" {
			value, message = value[:len(value)-len(line)+at[0]], line[at[0]:]
		}
	}
	f.skip(value)
	return message
}

// A head tells a message from a log in JSON, which may quote one.
type head struct {
	Version string `json:"jsonrpc"`
	Method  string `json:"method"`
	// unfinished says that more lines may make it a message.
	unfinished bool
}

// parseHead reads a message, or the first of a batch.
func parseHead(data []byte) head {
	lenient := json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	batch := make([]head, 1)
	var err error
	switch jsontext.Value(data).Kind() {
	case '{':
		err = json.Unmarshal(data, &batch[0], lenient)
	case '[':
		err = json.Unmarshal(data, &batch, lenient)
	}
	if err != nil || len(batch) == 0 {
		return head{unfinished: errors.Is(err, io.ErrUnexpectedEOF)}
	}
	return batch[0]
}
