package jsonrpc

import (
	"bytes"
	"errors"
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Request is a request or a notification from the client. Either gets exactly one Reply.
type Request struct {
	Method string
	// ID is as it was sent, and nil for a notification.
	ID jsontext.Value
	// Params is valid until the handler returns.
	Params jsontext.Value

	conn    *Conn
	batch   *batch
	size    int
	replied sync.Once
}

// Reply answers with the result, or with err if that is not nil. Only the first Reply counts.
func (r *Request) Reply(result any, err error) {
	r.replied.Do(func() {
		defer r.conn.release(r.size)
		if r.ID != nil {
			r.conn.respond(r.batch, encodeReply(r.ID, result, err))
		} else if err != nil {
			slog.Debug("notification failed", "method", r.Method, "error", err)
		}
	})
}

func encodeReply(id jsontext.Value, result any, err error) []byte {
	name := "result"
	if err != nil {
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			failure = &Error{Code: CodeInternal, Message: err.Error()}
		}
		name, result = "error", failure
	}
	if id == nil {
		id = jsontext.Value("null")
	}
	// The id is copied, not encoded, so that 1.0 and "\u0041" come back as they were sent.
	var out bytes.Buffer
	out.WriteString(`{"jsonrpc":"2.0","id":` + string(id) + `,"` + name + `":`)
	start := out.Len()
	if err := json.MarshalWrite(&out, result, output); err != nil {
		return encodeReply(id, nil, Errorf(CodeInternal, "the reply could not be encoded: %v", err))
	}
	out.Truncate(start + len(showNULs(out.Bytes()[start:])))
	return append(out.Bytes(), '}')
}

// batch gathers the replies that go out as one array.
type batch struct {
	mu       sync.Mutex
	expected int
	replies  [][]byte
}

// add returns the array once the last reply is in.
func (b *batch) add(reply []byte) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.replies = append(b.replies, reply); len(b.replies) < b.expected {
		return nil
	}
	return append(append([]byte{'['}, bytes.Join(b.replies, []byte{','})...), ']')
}
