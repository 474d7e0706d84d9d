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

// messageStart matches the start of a message that goes on beyond what is in sight.
var messageStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\[\s*)?\{\s*("(jsonrpc|id|result|error|method|params)"|$)`)
})

// A bannerFilter takes out of a server's stdout the lines that are not messages, such as a greeting or a log.
type bannerFilter struct {
	io.Closer
	lines *bufio.Reader
	// inMessage reports whether what has been read so far ends inside a message, which may have several lines.
	inMessage func() bool
	skipped   io.Writer

	pending           []byte
	midLine, skipping bool
	err               error
}

func (f *bannerFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		piece, err := f.lines.ReadSlice('\n')
		long := errors.Is(err, bufio.ErrBufferFull)
		if !long {
			f.err = err
		}
		if !f.midLine {
			piece = bytes.TrimPrefix(piece, []byte(text.BOM))
			f.skipping = !f.inMessage() && !startsMessage(bytes.TrimSpace(piece), long)
		}
		if f.midLine = long; f.skipping {
			_, _ = f.skipped.Write(piece)
		} else {
			f.pending = piece
		}
	}
	n := copy(p, f.pending)
	f.pending = f.pending[n:]
	return n, nil
}

func startsMessage(line []byte, long bool) bool {
	if !long && (bytes.HasSuffix(line, []byte("}")) || bytes.HasSuffix(line, []byte("]"))) {
		return (line[0] == '{' || bytes.HasPrefix(line, []byte("[{"))) && isMessage(line)
	}
	return messageStart().Match(line)
}

// isMessage tells a message from a log line in JSON, which may quote one.
func isMessage(line []byte) bool {
	var message struct {
		Version string `json:"jsonrpc"`
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(bytes.TrimPrefix(line, []byte("["))), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return json.UnmarshalDecode(decoder, &message) == nil && message.Version != ""
}
