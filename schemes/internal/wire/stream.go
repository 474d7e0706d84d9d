package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/tmaxmax/go-sse"

	"yoi/llm"
)

const (
	maxEvent     = llm.MaxEventBytes
	maxErrorBody = 1 << 20
	maxStray     = 64 << 10
)

// A Decoder reads one reply in one format. Its errors are *llm.Error.
type Decoder interface {
	// Event takes one event's data, which it must not keep.
	Event(data []byte) error
	// End is called when the body ends before the reply does. It may still finish the reply.
	End()
}

// Decode does the work of llm.Scheme's Decode.
func Decode(status int, header http.Header, body io.Reader, newDecoder func(*Reply) Decoder) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		if status/100 != 2 {
			yield(nil, httpFailure(status, header, body))
			return
		}
		reply := &Reply{yield: yield}
		if err := readEvents(body, reply, newDecoder(reply)); err != nil {
			reply.fail(err)
		}
	}
}

func readEvents(body io.Reader, reply *Reply, decoder Decoder) error {
	source := &eventReader{lines: bufio.NewReader(body)}
	var data []byte
	// The eventReader enforces the limit, so the parser's own only has to be out of the way.
	for event, err := range sse.Read(source, &sse.ReadConfig{MaxEventSize: 2 * maxEvent}) {
		if err != nil {
			return err
		}
		if data = append(data[:0], strings.TrimSpace(event.Data)...); len(data) == 0 {
			continue
		}
		if event.Type == "error" {
			return Failure(data)
		}
		if err := decoder.Event(data); err != nil || reply.over {
			return err
		}
	}
	if decoder.End(); reply.over {
		return nil
	}
	if len(source.stray) > 0 && !reply.Started() {
		return llm.Errorf(llm.KindStream, "the provider did not answer with an event stream: %s", excerpt(string(source.stray)))
	}
	return llm.Errorf(llm.KindStream, "the stream ended before the reply was complete")
}

// Malformed is the error for an event that could not be read.
func Malformed(data []byte, cause error) error {
	return llm.Errorf(llm.KindStream, "the stream has an event that cannot be read (%w): %s", cause, excerpt(string(data)))
}

// SkipUnknown judges an event that could not be read. One of a type that is not known may have any shape.
func SkipUnknown(data []byte, cause error, known func(typ string) bool) error {
	var event struct {
		Type string `json:"type"`
	}
	if Unmarshal(data, &event) == nil && !known(event.Type) {
		return nil
	}
	return Malformed(data, cause)
}

func readFailure(err error) *llm.Error {
	return llm.Errorf(llm.KindStream, "reading the provider's answer failed: %w", err)
}

// An eventReader stands before the SSE parser for two reasons. The parser drops lines that are not SSE,
// which is how some providers report a failure. And it scans an event anew after each read, which is
// quadratic unless it gets the event all at once.
type eventReader struct {
	lines *bufio.Reader
	event bytes.Buffer
	stray []byte
	begun bool // a data line has come
	err   error
}

func (r *eventReader) Read(p []byte) (int, error) {
	if r.event.Len() == 0 && r.err == nil {
		if r.err = r.gather(); errors.Is(r.err, io.EOF) {
			r.event.WriteString("\n\n") // a last event counts without its blank line
		} else if r.err != nil {
			r.event.Reset()
		}
	}
	if r.event.Len() == 0 {
		return 0, r.err
	}
	return r.event.Read(p)
}

// gather reads up to the next blank line.
func (r *eventReader) gather() error {
	for {
		line, err := r.readLine()
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if failure := r.check(bytes.TrimPrefix(line, []byte("\uFEFF"))); failure != nil {
			return failure
		}
		if len(line) == 0 || err != nil {
			return err
		}
	}
}

// readLine adds a line to the event and returns it without its ending.
func (r *eventReader) readLine() ([]byte, error) {
	start := r.event.Len()
	for {
		piece, err := r.lines.ReadSlice('\n')
		r.event.Write(piece)
		switch {
		case r.event.Len() > maxEvent:
			failure := llm.Errorf(llm.KindStream, "the stream has an event of more than %d MiB, which is the limit", maxEvent>>20)
			failure.Final = true
			return nil, failure
		case err == nil || err == io.EOF:
			return trimEnding(r.event.Bytes()[start:]), err
		case !errors.Is(err, bufio.ErrBufferFull):
			return nil, readFailure(err)
		}
	}
}

func trimEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// check returns the failure that a line amounts to, if any.
func (r *eventReader) check(line []byte) error {
	name, _, _ := bytes.Cut(line, []byte(":"))
	switch string(name) {
	case "":
		return nil
	case "data":
		r.begun = true
		return nil
	case "event", "id", "retry":
	default:
		if failure := r.keepStray(line); failure != nil {
			return failure
		}
	}
	// SSE skips JSON that has lost its field name, and with it a piece of the answer. A body of plain JSON is no stream at all.
	if before, _, found := bytes.Cut(line, []byte(`{"`)); found && (r.begun || len(bytes.Trim(before, " \t[")) > 0) {
		return llm.Errorf(llm.KindStream, "the stream has a garbled line: %s", excerpt(string(line)))
	}
	return nil
}

// keepStray collects lines that are not SSE, and returns the failure once they amount to one.
func (r *eventReader) keepStray(line []byte) error {
	if body, ok := bytes.CutPrefix(line, []byte("error:")); ok {
		return Failure(body)
	}
	if len(r.stray) > maxStray {
		return nil
	}
	r.stray = append(append(r.stray, line[:min(len(line), maxStray)]...), '\n')
	// JSON ends on a line that is not indented, whether it takes one line or many.
	if bytes.ContainsAny(line[:1], "{}[]") {
		if found := errorMember(r.stray); found != nil {
			return Failure(found)
		}
	}
	return nil
}
