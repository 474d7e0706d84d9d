package openairesponses

import (
	"bytes"
	"hash/maphash"
	"io"
	"iter"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// A thread leaves out the start of a request if that is, byte for byte, the last request followed by its reply.
// It keeps only a hash of those bytes.
type thread struct {
	opts *Options
	// known has hashed the last request's settings, and then size bytes of input items.
	known maphash.Hash
	size  int
	// previous is the id of the reply with which those items end. It is empty if the provider may remember anything else.
	previous string
	// lastID is the id of the last reply that ended, whatever the provider remembers of it.
	lastID string
	idle   bool
}

// NewThread implements llm.Threader.
func (s *scheme) NewThread() llm.Thread {
	if !s.opts.WebSocket {
		return nil
	}
	return &thread{opts: &s.opts}
}

func (t *thread) Handshake(header http.Header) {
	header.Del("Content-Type")
	header.Del("Accept")
	if t.opts.ChatGPTBackend {
		header.Set("Openai-Beta", "responses_websockets=2026-02-06")
	}
}

func (t *thread) Idle() bool { return t.idle }

func (t *thread) Frame(body []byte, metadata map[string]string) []byte {
	last := t.known.Sum64()
	t.known.Reset()
	frame := []byte(`{"type":"response.create"`)
	settings, input := split(body)
	for _, s := range settings {
		// A budget may lower the limit at each call, and it is no part of what the model reads.
		if s.name != "max_output_tokens" {
			_, _ = t.known.Write(s.text)
		}
		// The API's reference says to leave this out, but the Codex CLI sends it to its backend.
		if s.name != "stream" || t.opts.ChatGPTBackend {
			frame = append(append(frame, ','), s.text...)
		}
	}
	if len(metadata) > 0 {
		frame = append(append(frame, `,"client_metadata":`...), wire.Marshal(metadata)...)
	}
	old := min(t.size, len(input))
	_, _ = t.known.Write(input[:old])
	send := input
	if rest := bytes.TrimPrefix(input[old:], []byte(",")); t.previous != "" && t.known.Sum64() == last && answers(rest) {
		frame, send = append(append(frame, `,"previous_response_id":`...), wire.Marshal(t.previous)...), rest
	}
	_, _ = t.known.Write(input[old:])
	t.size, t.previous, t.idle = len(input), "", false
	return slices.Concat(frame, []byte(`,"input":[`), send, []byte("]}"))
}

// A member is one name and value of a request's body.
type member struct {
	name string
	text []byte
}

// split takes apart a body that Encode wrote. The input is without its brackets.
func split(body []byte) (settings []member, input []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	_, err := decoder.ReadToken()
	for start := int64(1); err == nil; start = decoder.InputOffset() + 1 {
		token, _ := decoder.ReadToken() // a failure repeats below
		name := token.String()
		if name == "input" {
			return settings, body[int(decoder.InputOffset())+len(":[") : len(body)-len("]}")]
		}
		if err = decoder.SkipValue(); err == nil {
			settings = append(settings, member{name, body[start:decoder.InputOffset()]})
		}
	}
	return settings, nil
}

// answers reports whether items are empty, or start with something that the model cannot have written. Otherwise they
// may hold a part of the last reply that never came as a whole item, and the model would see that part twice.
func answers(items []byte) bool {
	starts := func(prefix string) bool { return bytes.HasPrefix(items, []byte(prefix)) }
	return len(items) == 0 || starts(`{"type":"message","role":"user"`) ||
		starts(`{"type":"function_call_output"`) || starts(`{"type":"custom_tool_call_output"`)
}

func (t *thread) Decode(status int, header http.Header, body io.Reader) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		r := &record{lastID: t.lastID, header: header, items: map[int]item{}}
		for event, err := range decode(status, header, body, r) {
			if _, finished := event.(llm.Finish); finished && r.completed {
				t.remember(r)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// remember adds a reply to what the provider is known to have.
func (t *thread) remember(r *record) {
	t.lastID, t.idle = r.id, true
	items, ok := r.asInput()
	if !ok {
		return
	}
	for _, it := range items {
		text := append([]byte(","), wire.Marshal(it)...)
		_, _ = t.known.Write(text)
		t.size += len(text)
	}
	t.previous = r.id
}
