package wire

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"net/http"

	"yoi/llm"
)

const maxErrorBody = 1 << 20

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
	source := &eventReader{body: bufio.NewReader(body)}
	for !source.ended {
		if err := source.next(); err != nil {
			return err
		}
		data := bytes.TrimSpace(source.data)
		if len(data) == 0 {
			continue
		}
		if source.isError {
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
