package fake

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const pingInterval = 50 * time.Millisecond

type object = map[string]any

// An encoder writes the steps of a reply in one format.
type encoder interface {
	start()
	open(*block)
	delta(*block, string)
	stop(*block)
	finish()
	fail(wireError)
	ping()
}

// A stream plays one Reply.
type stream struct {
	w       http.ResponseWriter
	request *Request
	reply   Reply
	blocks  []*block
	usage   Usage
	model   string

	gone, closing <-chan struct{}
	sent          int  // deltas
	struck        bool // the fault has happened
	left          bool // the client has gone
}

func newStream(ctx context.Context, w http.ResponseWriter, r *Request, reply Reply, closing <-chan struct{}) *stream {
	// The ChatGPT backend reports an overflow after a 200.
	if r.codex() && reply.Error != nil && reply.Error.Name == Overflow && reply.Fault == "" {
		reply.Fault = StreamError
		reply.Usage = &Usage{}
	}
	blocks := reply.blocks(r)
	return &stream{
		w: w, request: r, reply: reply, blocks: blocks, usage: reply.usage(r, blocks),
		model: cmp.Or(reply.Model, r.Model), gone: ctx.Done(), closing: closing,
	}
}

func (s *stream) refused() bool { return s.reply.Error != nil && s.reply.Fault != StreamError }

func (s *stream) run() {
	if s.reply.Fault == Silence && !s.hold(func() {}) {
		return
	}
	s.w.Header().Set("Content-Type", "text/event-stream")
	if s.request.plan() {
		s.w.Header()["Content-Type"] = nil // the real one sends none
	}
	for name, value := range s.reply.Header {
		s.w.Header().Set(name, value)
	}
	if s.refused() {
		s.reply.Error.write(s.w, s.request)
		return
	}
	if s.reply.Unstreamed {
		writeJSON(s.w, http.StatusOK, encode(s.document()))
		return
	}
	out := map[string]encoder{
		Anthropic: anthropicStream{s}, Chat: &chatStream{stream: s}, Responses: &responsesStream{stream: s},
		Gemini: &geminiStream{stream: s}, Ollama: ollamaStream{s},
	}[s.request.Format]
	s.write("")
	out.start()
	if s.reply.After == 0 && !s.strike(out) {
		return
	}
	for _, b := range s.blocks {
		if !s.play(out, b) {
			return
		}
	}
	if s.strike(out) {
		out.finish()
	}
}

// play streams one block. Like strike and hold, it reports whether the reply goes on.
func (s *stream) play(out encoder, b *block) bool {
	out.open(b)
	for i := range len(b.deltas) * b.repeat {
		if s.reply.PaceMs > 0 {
			select {
			case <-time.After(time.Duration(s.reply.PaceMs) * time.Millisecond):
			case <-s.closing:
				return false
			case <-s.gone:
				s.left = true
			}
		}
		out.delta(b, b.deltas[i%len(b.deltas)])
		if s.sent++; s.left || s.sent == s.reply.After && !s.strike(out) {
			return false
		}
	}
	out.stop(b)
	return true
}

func (s *stream) strike(out encoder) bool {
	if s.struck {
		return true
	}
	s.struck = true
	switch s.reply.Fault {
	case StreamError:
		out.fail(cmp.Or(s.reply.Error, &Error{Name: Overloaded}).wire(s.request))
		return false
	case Cut:
		return false
	case Drop:
		panic(http.ErrAbortHandler)
	case Hang:
		return s.hold(out.ping)
	default:
		return true
	}
}

func (s *stream) hold(ping func()) bool {
	for {
		select {
		case <-time.After(pingInterval):
			ping()
		case <-s.reply.Release:
			return true
		case <-s.closing:
			return false
		case <-s.gone:
			s.left = true
			return false
		}
	}
}

func (s *stream) write(format string, args ...any) {
	_, err := fmt.Fprintf(s.w, format, args...)
	if err != nil || http.NewResponseController(s.w).Flush() != nil {
		s.left = true
	}
}

// event writes an event whose name is also its JSON's type.
func (s *stream) event(name string, fields object) {
	fields["type"] = name
	s.write("event: %s\ndata: %s\n\n", name, encode(fields))
}

func encode(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left needs no answer
}
