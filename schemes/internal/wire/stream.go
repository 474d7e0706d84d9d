package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

const maxErrorBody = 1 << 20

// A Decoder reads one reply in one format. Its errors are *llm.Error.
type Decoder interface {
	// Event takes one event's data, which it must not keep.
	Event(data []byte) error
	// End is called when the body ends before the reply does. It may still finish the reply.
	End()
	// Whole takes the JSON of a reply that was not streamed, and finishes it. It does nothing with other JSON.
	Whole(data []byte) error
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
	whole, rest, err := readWhole(bufio.NewReaderSize(body, 16<<10))
	if err != nil {
		return err
	}
	if whole != nil && errorMember(whole) == nil {
		if err := decoder.Whole(whole); err != nil || reply.over {
			return err
		}
	}
	source := &eventReader{body: rest}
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

// readWhole returns the JSON with which a body starts, if it does, and the body from that start.
func readWhole(body *bufio.Reader) (whole []byte, rest *bufio.Reader, err error) {
	// Gateways send white space while they wait for an answer, and some start with a byte order mark.
	first, err := body.ReadByte()
	for err == nil && strings.IndexByte(" \t\r\n\ufeff", first) >= 0 {
		first, err = body.ReadByte()
	}
	if errors.Is(err, io.EOF) {
		return nil, body, nil
	} else if err != nil {
		return nil, nil, readFailure(err)
	}
	if _ = body.UnreadByte(); first != '{' && first != '[' {
		return nil, body, nil
	}
	var seen bytes.Buffer
	whole, err = jsontext.NewDecoder(io.TeeReader(io.LimitReader(body, maxEvent), &seen), lenient).ReadValue()
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); err != nil && !syntax {
		return nil, nil, readFailure(err)
	}
	return whole, bufio.NewReader(io.MultiReader(&seen, body)), nil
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

// WindowFilled is the error for a reply that ran into the end of the context window.
func WindowFilled() error {
	return llm.Errorf(llm.KindContextOverflow, "the model's context window filled up before the reply was complete")
}
