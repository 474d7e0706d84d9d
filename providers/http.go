package providers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"yoi/auth"
	"yoi/catalog"
	"yoi/llm"
)

const maxListingBytes = 32 << 20

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			IdleConnTimeout:     90 * time.Second,
			MaxIdleConnsPerHost: 16,
			ForceAttemptHTTP2:   true,
			// Without pings, a connection that died in a laptop's sleep would swallow the next call.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if from := via[0].URL; next.URL.Scheme != from.Scheme || next.URL.Host != from.Host || len(via) > 5 {
				return llm.Errorf(llm.KindConfig, "%s redirects to %s://%s, and the server does not send keys or prompts to another address; if that address is right, set it as base_url",
					from.Host, next.URL.Scheme, next.URL.Host)
			}
			return nil
		},
	}
}

// join adds a path to a base URL. Either may have a query.
func join(base, path string) string {
	base, query, ok := strings.Cut(base, "?")
	switch {
	case !ok:
		return base + path
	case strings.Contains(path, "?"):
		return base + path + "&" + query
	}
	return base + path + "?" + query
}

// header completes a request's headers.
func (p *provider) header(scheme llm.Scheme, request llm.Encoded, credential auth.Credential) http.Header {
	header := http.Header{"User-Agent": {p.options.UserAgent}}
	if request.Body != nil {
		header.Set("Content-Type", "application/json")
	}
	maps.Copy(header, request.Header)
	maps.Copy(header, credential.Header)
	if credential.Bearer {
		header.Set("Authorization", "Bearer "+credential.Key)
	} else if credential.Key != "" {
		scheme.Authorize(header, credential.Key)
	}
	for name, value := range p.Headers {
		header.Set(name, value)
	}
	return header
}

// An exchange is a response, with the key that must not be echoed from it.
type exchange struct {
	*http.Response
	key string
}

// credential returns what a request is to be sent with, if there is an address to send it to.
func (p *provider) credential(ctx context.Context) (credential auth.Credential, err error) {
	if err := p.checkAddress(); err != nil {
		return credential, p.attribute(asError(err, llm.KindConfig), "")
	}
	if p.source != nil {
		if credential, err = p.source.Credential(ctx); err != nil {
			return credential, p.attribute(asError(err, llm.KindAuth), "")
		}
	}
	return credential, nil
}

// do sends a request, and once more with a renewed credential if that one is refused.
func (p *provider) do(ctx context.Context, base string, scheme llm.Scheme, request llm.Encoded) (exchange, error) {
	credential, err := p.credential(ctx)
	if err != nil {
		return exchange{}, err
	}
	request = compress(request)
	x, err := p.send(ctx, base, scheme, request, credential)
	// A login may have been renewed by another program, and that token may be refused in its turn.
	for renewals := 0; err == nil && x.StatusCode == http.StatusUnauthorized && p.source != nil && renewals < 2; renewals++ {
		renewed, renewErr := p.source.Renew(ctx, credential)
		if renewErr != nil && p.Auth == catalog.AuthKey {
			break // the provider's own words say more
		}
		_ = x.Body.Close()
		if renewErr != nil {
			return exchange{}, p.attribute(asError(renewErr, llm.KindAuth), "")
		}
		credential = renewed
		x, err = p.send(ctx, base, scheme, request, credential)
	}
	return x, err
}

func (p *provider) send(ctx context.Context, base string, scheme llm.Scheme, request llm.Encoded, credential auth.Credential) (exchange, error) {
	method := http.MethodPost
	if request.Body == nil {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(ctx, method, join(base, request.Path), bytes.NewReader(request.Body))
	if err != nil {
		return exchange{}, p.attribute(asError(err, llm.KindConfig), "")
	}
	r.Header = p.header(scheme, request, credential)
	response, err := p.client.Do(r) //nolint:bodyclose // the caller closes it
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		if e, ok := errors.AsType[*llm.Error](err); ok {
			return exchange{}, p.attribute(e, "")
		}
		return exchange{}, p.attribute(llm.Errorf(llm.KindNetwork, "cannot reach %s: %w", base, wrapped.Err), p.Hint)
	}
	return exchange{response, credential.Key}, err
}

// fetch returns the body of a successful response.
func (p *provider) fetch(ctx context.Context, base string, request llm.Encoded) ([]byte, error) {
	m, err := p.known("")
	if err != nil {
		return nil, err
	}
	x, err := p.do(ctx, base, m.Scheme(), request)
	if err != nil {
		return nil, err
	}
	defer x.Body.Close()
	if x.StatusCode != http.StatusOK {
		for _, err := range m.Scheme().Decode(x.StatusCode, x.Header, x.Body) {
			if err != nil {
				return nil, p.explain(x, err)
			}
		}
	}
	body, err := io.ReadAll(io.LimitReader(x.Body, maxListingBytes))
	if err != nil {
		return nil, p.attribute(asError(err, llm.KindNetwork), "")
	}
	return body, nil
}

// explain adds the fix to a scheme's error.
func (p *provider) explain(x exchange, err error) *llm.Error {
	e := asError(err, llm.KindStream)
	return x.mask(p.attribute(e, p.fixFor(e)))
}

// mask takes the key out of an error's message, since some providers quote it.
func (x exchange) mask(e *llm.Error) *llm.Error {
	const shortestKey = 8 // a placeholder such as "x" is no secret, and is part of many words
	if len(x.key) >= shortestKey {
		e.Message = strings.ReplaceAll(e.Message, x.key, masked)
	}
	return e
}

func (p *provider) fixFor(e *llm.Error) string {
	switch {
	case e.Kind == llm.KindAuth && p.Auth == catalog.AuthCodex:
		return "Run `codex login`."
	case e.Kind == llm.KindAuth && p.Auth == catalog.AuthChatGPT && e.Status == http.StatusUnauthorized:
		return "Run `yoi-server login " + p.ID + "`."
	case e.Kind == llm.KindAuth && p.Auth == catalog.AuthChatGPT:
		return "Check that your plan, workspace and region allow other apps. To use another account, first run `yoi-server logout " + p.ID + "`."
	case e.Kind == llm.KindAuth && p.Discovery == catalog.DiscoverOllama && p.KeyOptional:
		return "Cloud models need `ollama signin`."
	case e.Kind == llm.KindAuth:
		return fmt.Sprintf("Check the key: %s`yoi-server login %s`.", strings.Join(append(p.APIKeyEnv[:len(p.APIKeyEnv):len(p.APIKeyEnv)], ""), " or "), p.ID)
	case e.Kind == llm.KindModelNotFound:
		return "`yoi-server models " + p.ID + "` lists its models."
	case e.Kind == llm.KindQuota && !e.ResetsAt.IsZero():
		return "It resets at " + e.ResetsAt.Local().Format("15:04 on 2 January") + "; until then, choose another model or set a fallback."
	case e.Kind == llm.KindQuota && p.UsagePage != "":
		return "See the limits at " + p.UsagePage + ", or choose another model or set a fallback."
	case e.Kind == llm.KindQuota:
		return "Add credit there, or choose another model or set a fallback."
	}
	return ""
}
