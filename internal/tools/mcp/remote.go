package mcp

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"yoi/internal/protocol"
)

// expiryMargin renews a token that might expire on its way.
const expiryMargin = 10 * time.Second

// A challenge is a server's demand for a sign-in.
type challenge struct {
	header []string
	// token is the one that it refused, if any.
	token string
}

// A remote is the HTTP side of one connection. It adds the user's headers and token, but not after a redirect to
// another origin.
type remote struct {
	server protocol.MCPServer
	origin *url.URL
	vault  *vault
	// challenged is set while the latest answer is a challenge, and status is that answer's.
	challenged atomic.Pointer[challenge]
	status     atomic.Int32
}

// challenge may be called on nil, which is the remote of a command.
func (r *remote) challenge() *challenge {
	if r == nil {
		return nil
	}
	return r.challenged.Load()
}

// mayBeOlder reports whether the server refused a message as one does that speaks only the older SSE transport.
func (r *remote) mayBeOlder() bool {
	return r != nil && r.server.Type == "" && slices.Contains([]int32{400, 404, 405}, r.status.Load())
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete {
		// Saying goodbye to a server that hangs must not hold up our exit. The answer has no body to read.
		ctx, cancel := context.WithTimeout(request.Context(), exitTime)
		defer cancel()
		request = request.WithContext(ctx)
	}
	if request.URL.Scheme != r.origin.Scheme || request.URL.Host != r.origin.Host {
		return http.DefaultTransport.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	for name, value := range r.server.Headers {
		request.Header.Set(name, value)
	}
	if request.Header.Get("Authorization") != "" || request.Method == http.MethodDelete {
		return r.send(request, r.vault.read(r.server.URL).AccessToken)
	}
	return r.sendSignedIn(request)
}

// sendSignedIn renews the token if it is old or is refused. A refused request has had no effect, so it is sent again.
func (r *remote) sendSignedIn(request *http.Request) (_ *http.Response, err error) {
	login := r.vault.read(r.server.URL)
	expired := login.RefreshToken != "" && !login.Expiry.IsZero() && time.Until(login.Expiry) < expiryMargin
	if expired {
		if login, err = r.vault.renew(r.server.URL, login.AccessToken); err != nil {
			return nil, err
		}
	}
	response, err := r.send(request, login.AccessToken)
	if err == nil && response.StatusCode == http.StatusUnauthorized && login.RefreshToken != "" && !expired {
		response.Body.Close()
		if login, err = r.vault.renew(r.server.URL, login.AccessToken); err == nil && request.GetBody != nil {
			request.Body, err = request.GetBody()
		}
		if err == nil {
			response, err = r.send(request, login.AccessToken)
		}
	}
	if err != nil {
		return nil, err
	}
	r.noteChallenge(request, response, login.AccessToken)
	return response, nil
}

func (r *remote) send(request *http.Request, token string) (*http.Response, error) {
	if token != "" && request.Header.Get("Authorization") == "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && request.Method == http.MethodPost {
		r.status.Store(int32(response.StatusCode))
	}
	return response, err
}

func (r *remote) noteChallenge(request *http.Request, response *http.Response, token string) {
	header := response.Header.Values("WWW-Authenticate")
	switch stepUp := response.StatusCode == http.StatusForbidden && strings.Contains(strings.Join(header, ","), "insufficient_scope"); {
	case stepUp:
		_, _ = r.vault.change(r.server.URL, func(_ context.Context, c *credential) error { // only a sign-in by another process needs it
			c.StepUp = header
			return nil
		})
		fallthrough
	// Without that header, a server that was given headers is more likely refusing a key among them.
	case response.StatusCode == http.StatusUnauthorized && (header != nil || len(r.server.Headers) == 0):
		r.challenged.Store(&challenge{header, token})
	case request.Method == http.MethodPost && response.StatusCode < 300:
		r.challenged.Store(nil)
	}
}
