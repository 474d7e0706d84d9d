package providers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"

	"yoi/auth"
	"yoi/catalog"
	"yoi/llm"
)

const masked = "***"

// spareBody is the memory of a request that is over, for the next one. A sync.Pool would be emptied by the
// collections between two turns.
var spareBody = make(chan llm.Encoded, 1)

const maxSpareBody = 4 << 20

// A Call is one encoded request.
type Call struct {
	model              *Model
	request            llm.Encoded
	attempts           atomic.Int32 // a renewed login or a redirect makes more than one
	written            atomic.Bool
	accepted, sawQuota bool

	sent sentRequest
	turn *Turn
	// socket is nil if the call goes by HTTP.
	socket *socketCall
	// offersTools is false under a format too, where the model is not free to write a call.
	offersTools bool
	// fitted is kept only for a model whose request may have to be counted again.
	fitted *llm.Request
}

// NewCall encodes a request that Fit returned.
func (m *Model) NewCall(fitted *llm.Request) (*Call, error) {
	r := *fitted
	select {
	case spare := <-spareBody:
		r.Buffer, r.Memo = spare.Body, spare.Memo
	default:
	}
	request, err := m.Scheme().Encode(&r)
	if err != nil {
		return nil, m.provider.attribute(asError(err, llm.KindUnsupported), "")
	}
	c := &Call{model: m, request: request, sent: m.sending(fitted), offersTools: len(fitted.Tools) > 0 && fitted.Format == nil}
	c.socket = m.newSocketCall(fitted)
	if m.isLocalOllama() {
		c.fitted = fitted
	}
	return c, nil
}

// TextCalls reports whether the model is free to call tools, and whether a call that it writes as text is to be run.
func (c *Call) TextCalls() (offered, run bool) {
	return c.offersTools, *cmp.Or(c.model.TextToolCalls, new(c.model.Billing == llm.BillingLocal))
}

// Preview returns the whole request that Events would make, with secrets masked. It may travel compressed, or as only
// its new part. Preview reads no credential.
func (c *Call) Preview() (url string, headers map[string]string, body []byte) {
	p := c.model.provider
	var credential auth.Credential
	if p.source != nil && !p.KeyOptional {
		key, _ := p.source.(*auth.Key)
		credential.Key, credential.Bearer = masked, key != nil && key.IsBearer()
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
	return join(p.BaseURL, c.request.Path), headers, c.request.Body
}

// Accepted reports whether the request reached the provider and was not refused, so that it may be billed.
func (c *Call) Accepted() bool { return c.accepted }

// Events makes the call, once. It keeps the promises of llm.Scheme's Decode; after ctx ends, the error is a
// failure to read.
func (c *Call) Events(ctx context.Context) iter.Seq2[llm.Event, error] {
	return func(yield func(llm.Event, error) bool) {
		p := c.model.provider
		base := p.route(ctx, c.request.Header)
		c.turn.stamp(p, c.request.Header)
		w := newWatchdog(ctx, c.model)
		var body io.ReadCloser
		var failure error
		defer func() {
			if c.socket != nil {
				c.socket.end(failure)
			}
			w.release(body)
		}()
		x, err := c.send(w, base)
		if err == nil {
			body = x.Body
			c.accepted = x.StatusCode < http.StatusMultipleChoices
			c.turn.note(p, x.Response)
			c.dropBody()
			err = c.relay(ctx, w, x, yield)
		} else {
			c.accepted = c.written.Load() && (llm.KindOf(err) == llm.KindNetwork || w.ctx.Err() != nil)
			err = p.attribute(asError(w.blame(err), llm.KindNetwork), "")
		}
		if ctx.Err() == nil {
			failure = err
		}
		if failure == nil && w.finished && !c.sawQuota && c.model.HasPlanUsage() {
			failure = errQuotaUnseen
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// send makes the request over a WebSocket if it can, and otherwise by HTTP.
func (c *Call) send(w *watchdog, base string) (exchange, error) {
	if c.socket != nil {
		x, err := c.socket.do(w, base, c.model.Scheme(), c.request)
		if !errors.Is(err, errUseHTTP) {
			c.written.Store(err == nil)
			return x, err
		}
		c.socket = nil
	}
	trace := &httptrace.ClientTrace{
		GetConn:      func(string) { c.attempts.Add(1) },
		WroteRequest: func(httptrace.WroteRequestInfo) { c.written.Store(true) },
	}
	return c.model.provider.do(httptrace.WithClientTrace(w.ctx, trace), base, c.model.Scheme(), c.request)
}

// relay yields a response's events, and returns the failure that ends them, if any.
func (c *Call) relay(ctx context.Context, w *watchdog, x exchange, yield func(llm.Event, error) bool) error {
	scheme, input := c.model.Scheme(), 0
	decode := scheme.Decode
	if c.socket != nil {
		decode = c.socket.thread.Decode
	}
	for event, err := range decode(x.StatusCode, x.Header, watchedBody{x.Body, w}) {
		if err != nil {
			return c.model.learn(c.sent, c.model.provider.explain(x, w.blame(err)))
		}
		if report, ok := event.(llm.Report); ok {
			if report.Usage != nil {
				input = report.Usage.InputTokens
			}
			if reader, ok := scheme.(llm.QuotaReader); ok && report.Quota != nil {
				report.Quota = reader.QuotaOf(x.Header, c.model.ID)
				c.sawQuota = report.Quota != nil && slices.ContainsFunc(report.Quota.Windows, func(w llm.QuotaWindow) bool { return w.Covers(c.model.ID) })
				event = report
			}
		}
		// Time spent on a slow client is not the provider's.
		w.pause()
		// The answer to a request that was cut is an answer to something else.
		if _, ok := event.(llm.Finish); ok && c.wasCut(ctx, input) {
			return c.model.Overflow(max(input, c.model.ContextWindow))
		}
		if !yield(event, nil) {
			break
		}
		w.saw(event)
	}
	return nil
}

// dropBody frees the request while the reply streams. The transport is done with one that it has written.
func (c *Call) dropBody() {
	if c.accepted && c.attempts.Load() <= 1 && c.written.Load() && cap(c.request.Body) <= maxSpareBody {
		select {
		case spareBody <- c.request:
		default:
		}
	}
	c.request = llm.Encoded{}
}
