package providers

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"yoi/auth"
	"yoi/catalog"
	"yoi/llm"
)

const masked = "***"

// A Call is one encoded request.
type Call struct {
	model    *Model
	request  llm.Encoded
	accepted atomic.Bool
}

// NewCall encodes a request that Fit returned.
func (m *Model) NewCall(fitted *llm.Request) (*Call, error) {
	request, err := m.Scheme().Encode(fitted)
	if err != nil {
		return nil, m.provider.own(asError(err, llm.KindUnsupported), "")
	}
	return &Call{model: m, request: request}, nil
}

// Preview returns what Events would send, with secrets masked. It reads no credential.
func (c *Call) Preview() (url string, headers map[string]string, body []byte) {
	p := c.model.provider
	var credential auth.Credential
	if p.source != nil && !p.KeyOptional {
		credential.Key = masked
	}
	if p.Auth == catalog.AuthCodex {
		credential.Header = http.Header{"Chatgpt-Account-Id": {masked}}
	}
	headers = map[string]string{}
	for name, values := range p.header(c.model.Scheme(), c.request, credential) {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name := range p.Headers {
		headers[strings.ToLower(name)] = masked // any of them may be a key
	}
	return p.BaseURL + c.request.Path, headers, c.request.Body
}

// Accepted reports whether the request reached the provider and was not refused, so that it may be billed.
func (c *Call) Accepted() bool { return c.accepted.Load() }

// Events makes the call, once. It keeps the promises of llm.Scheme's Decode; after ctx ends, the error is a
// failure to read.
func (c *Call) Events(ctx context.Context) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		p, scheme := c.model.provider, c.model.Scheme()
		w := newWatchdog(ctx, p.options)
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { c.accepted.Store(true) }}
		x, err := p.do(httptrace.WithClientTrace(w.ctx, trace), scheme, c.request)
		c.request = llm.Encoded{}
		if err != nil {
			if llm.KindOf(err) != llm.KindNetwork && w.ctx.Err() == nil {
				c.accepted.Store(false)
			}
			w.release(nil)
			yield(nil, p.own(asError(w.blame(err), llm.KindNetwork), ""))
			return
		}
		defer w.release(x.Body)
		c.accepted.Store(x.StatusCode < http.StatusMultipleChoices)
		for event, err := range scheme.Decode(x.StatusCode, x.Header, x.Body) {
			if err != nil {
				yield(nil, p.explain(x, w.blame(err)))
				return
			}
			// Time spent on a slow client is not the provider's.
			w.timer.Stop()
			if !yield(event, nil) {
				return
			}
			w.saw(event)
		}
	}
}

// watchdog ends a call that takes too long to begin or goes silent. Pings are no events, so they do not count.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelFunc
	detach   func() bool
	timer    *time.Timer
	options  Options
	begun    bool
	finished bool
	expired  atomic.Bool
}

func newWatchdog(parent context.Context, options Options) *watchdog {
	w := &watchdog{options: options}
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(parent))
	w.detach = context.AfterFunc(parent, w.cancel)
	w.timer = time.AfterFunc(orNever(options.FirstByte), func() {
		w.expired.Store(true)
		w.cancel()
	})
	return w
}

func orNever(limit time.Duration) time.Duration {
	if limit <= 0 {
		return 1 << 62
	}
	return limit
}

func (w *watchdog) saw(event llm.Event) {
	w.begun = true
	_, w.finished = event.(llm.Finish)
	w.timer.Reset(orNever(w.options.Stall))
}

// blame replaces the error that the watchdog itself caused.
func (w *watchdog) blame(err error) error {
	switch {
	case !w.expired.Load():
		return err
	case w.begun:
		return llm.Errorf(llm.KindTimeout, "the reply stalled for %v; timeouts.stall_seconds in config.toml sets that limit", w.options.Stall)
	}
	return llm.Errorf(llm.KindTimeout, "no reply began within %v; timeouts.first_byte_seconds in config.toml sets that limit", w.options.FirstByte)
}

// release ends the call. After a whole reply, the body's end is awaited on the side, so that the
// connection serves the next call.
func (w *watchdog) release(body io.ReadCloser) {
	w.detach()
	end := func() {
		w.timer.Stop()
		w.cancel()
		if body != nil {
			_ = body.Close()
		}
	}
	if !w.finished {
		end()
		return
	}
	w.timer.Reset(time.Second)
	go func() {
		defer end()
		_, _ = io.CopyN(io.Discard, body, 64<<10)
	}()
}
