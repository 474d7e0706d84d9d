package wire

import (
	"bufio"
	"bytes"
	"io"

	"yoi/llm"
)

const (
	maxEvent = llm.MaxEventBytes
	maxStray = 64 << 10
)

// An eventReader parses server-sent events. Unlike the usual parsers, it looks at lines that are not SSE, since
// that is how some providers report a failure, and its time is linear however a long event is split into reads.
type eventReader struct {
	body *bufio.Reader

	// data and isError are the last event's. Data is overwritten by the next.
	data    []byte
	isError bool
	ended   bool

	line    []byte
	size    int  // of the event so far
	afterCR bool // a line feed that comes next belongs to the last line's end
	begun   bool // a data line has come
	stray   []byte
}

// next reads one event, which may have no data. The last one counts without its blank line.
func (r *eventReader) next() error {
	r.data, r.isError, r.size = r.data[:0], false, 0
	for !r.ended {
		line, err := r.readLine()
		if err != nil || len(line) == 0 {
			return err
		}
		if err := r.parseLine(bytes.TrimPrefix(line, []byte("\uFEFF"))); err != nil {
			return err
		}
	}
	return nil
}

// readLine returns a line without its end, which is LF, CRLF or CR.
func (r *eventReader) readLine() ([]byte, error) {
	r.line = r.line[:0]
	for {
		if _, err := r.body.Peek(1); err == io.EOF {
			r.ended = true
			return r.line, nil
		} else if err != nil {
			return nil, readFailure(err)
		}
		chunk, _ := r.body.Peek(r.body.Buffered())
		if r.afterCR && chunk[0] == '\n' {
			r.afterCR = false
			_, _ = r.body.Discard(1) // it is in the buffer
			continue
		}
		text, _, endsInLF := bytes.Cut(chunk, []byte("\n"))
		text, _, r.afterCR = bytes.Cut(text, []byte("\r"))
		r.line = append(r.line, text...)
		used, _ := r.body.Discard(min(len(text)+1, len(chunk)))
		if r.size += used; r.size > maxEvent {
			failure := llm.Errorf(llm.KindStream, "the stream has an event of more than %d MiB, which is the limit", maxEvent>>20)
			failure.Final = true
			return nil, failure
		}
		if endsInLF || r.afterCR {
			return r.line, nil
		}
	}
}

// parseLine adds a line to the event, or returns the failure that it amounts to.
func (r *eventReader) parseLine(line []byte) error {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "":
		return nil
	case "data":
		r.begun, r.data = true, append(append(r.data, value...), '\n')
		return nil
	case "event":
		r.isError = string(value) == "error"
	case "id", "retry":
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
