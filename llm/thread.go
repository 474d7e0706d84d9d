package llm

import (
	"io"
	"iter"
	"net/http"
)

// A Threader is a Scheme whose provider may take calls over a WebSocket. It then remembers the connection's last call,
// so that the next one need only send what is new.
type Threader interface {
	// NewThread returns the state of a new connection, or nil if the scheme's options do not allow one.
	NewThread() Thread
}

// A Thread knows what a provider remembers on one connection. Like a Scheme, it does no I/O of its own.
// A call uses Frame, Preface and Decode in that order, and calls do not overlap.
type Thread interface {
	// Handshake turns the headers of a POST into those that open the connection.
	Handshake(header http.Header)
	// Frame returns the message that makes a call. The body is from the scheme's Encode, and the provider takes the
	// message to mean exactly that body. Metadata has the headers that differ from call to call.
	Frame(body []byte, metadata map[string]string) []byte
	// Preface reads a message from the start of a reply, and adds what HTTP would have said in headers. It returns
	// the reply's HTTP status if the message begins the body, and zero if the next one must be read too.
	Preface(message []byte, header http.Header) (status int)
	// Decode is the scheme's. The body has each message as a server-sent event, or else the message of a refusal.
	// The header is the one from Preface, and may still be added to.
	Decode(status int, header http.Header, body io.Reader) iter.Seq2[Event, error]
	// Idle reports whether the last reply is known to be over, so that the connection can take another call.
	Idle() bool
}
