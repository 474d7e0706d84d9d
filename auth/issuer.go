package auth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"yoi/llm"
)

const (
	revokeLimit   = 10 * time.Second
	unknownClient = "invalid_client"
)

// issuerClient names us, and follows no redirect, which would carry the secrets in a body to another address.
func issuerClient(client *http.Client) *http.Client {
	return &http.Client{
		Transport:     named{cmp.Or(cmp.Or(client, http.DefaultClient).Transport, http.DefaultTransport)},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Timeout:       exchangeLimit,
	}
}

type named struct{ next http.RoundTripper }

func (n named) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("User-Agent", "yoi")
	return n.next.RoundTrip(r)
}

// exchangeContext is for spending a code or a token, which works once. It ends by its own limit alone.
func exchangeContext(ctx context.Context, client *http.Client) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, issuerClient(client)), exchangeLimit)
}

// post returns the body of a successful answer.
func post(ctx context.Context, client *http.Client, address, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := issuerClient(client).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, answered(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, 1<<20))
}

func answered(response *http.Response) error {
	return fmt.Errorf("%s answered with HTTP %d", response.Request.URL.Host, response.StatusCode)
}

// refusalCode returns the code with which an issuer said that a grant will never work, or "".
func refusalCode(err error) string {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		// The code may be in OAuth's "error", or in an object there.
		for _, code := range []string{
			"refresh_token_reused", "refresh_token_expired", "refresh_token_invalidated", "invalid_refresh_token", "token_expired", "invalid_grant", unknownClient,
		} {
			if bytes.Contains(refusal.Body, []byte(`"`+code+`"`)) {
				return code
			}
		}
	}
	return ""
}

// refreshKind tells an issuer that says no from one that is down, since only an outage may lead to a paid fallback.
func refreshKind(err error) llm.ErrorKind {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refuses(refusal.Response.StatusCode) {
		return llm.KindAuth
	}
	return llm.KindNetwork
}

func refuses(status int) bool {
	return status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
}

// withoutBody drops the issuer's words from an error, since they may quote a token.
func withoutBody(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return answered(refusal.Response)
	}
	return err
}

func signInFailed(err error) error {
	if errors.Is(err, context.Canceled) {
		return failure("the sign-in was cancelled")
	}
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return llm.Errorf(llm.KindNetwork, "the sign-in failed: %w; check the network and try again", err)
	}
	return failure("the sign-in failed: %w", err)
}
