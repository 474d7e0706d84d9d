package providers

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"yoi/auth"
	"yoi/llm"
)

const keyCheckTimeout = 10 * time.Second

// SignIn gives open a page for the user's browser, waits for the user, and stores the outcome. It returns the name
// of the account, if that is known.
func (r *Registry) SignIn(ctx context.Context, providerID string, open func(url string)) (account string, err error) {
	p := r.provider(providerID)
	if p == nil {
		return "", r.unknownProvider(providerID)
	}
	if source, ok := p.source.(*auth.ChatGPT); ok {
		account, err = source.SignIn(ctx, open)
	} else if p.HasBrowserLogin() {
		err = p.fetchKey(ctx, open)
	} else {
		err = llm.Errorf(llm.KindUnsupported, "it has no sign-in through the browser")
	}
	if err != nil {
		return "", p.attribute(asError(err, llm.KindAuth), "")
	}
	p.forgetListing()
	return account, nil
}

func (p *provider) fetchKey(ctx context.Context, open func(string)) error {
	key, err := auth.KeyPage{URL: p.KeyPageAddress(), ExchangeURL: p.KeyExchangeAddress(), Client: p.client}.Key(ctx, open)
	if err != nil {
		return err
	}
	return auth.SaveKey(p.options.KeysFile, p.ID, key)
}

// SaveKey stores a key, unless the provider refuses it in a free request. If that request settles nothing,
// unchecked says why.
func (r *Registry) SaveKey(ctx context.Context, providerID, key string) (unchecked string, err error) {
	p := r.provider(providerID)
	if p == nil {
		return "", r.unknownProvider(providerID)
	}
	if key, err = auth.CleanKey(p.ID, key); err != nil {
		return "", p.attribute(asError(err, llm.KindAuth), "")
	}
	doubt := p.checkKey(ctx, key)
	if ctx.Err() != nil {
		return "", p.attribute(llm.Errorf(llm.KindAuth, "the check of the key was cancelled, so it was not stored"), "")
	}
	// A 403 may be for a good key that lacks the right to list models, or for the region.
	if e, ok := errors.AsType[*llm.Error](doubt); ok && e.Kind == llm.KindAuth && e.Status != http.StatusForbidden {
		return "", p.attribute(e, "The key was not stored.")
	}
	if err := auth.SaveKey(p.options.KeysFile, p.ID, key); err != nil {
		return "", err
	}
	p.forgetListing()
	if doubt != nil {
		return doubt.Error(), nil
	}
	return "", nil
}

// checkKey returns nil only if the key opens something that is closed without it.
func (p *provider) checkKey(ctx context.Context, key string) error {
	if p.NoKeyCheck {
		return errors.New("no_key_check is set for this provider")
	}
	if err := p.checkAddress(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, keyCheckTimeout)
	defer cancel()
	if err := p.tryKey(ctx, key); err != nil {
		return err
	}
	if p.tryKey(ctx, "") == nil {
		return fmt.Errorf("%s answers the free request without a key too", p.ID)
	}
	return nil
}

func (p *provider) tryKey(ctx context.Context, key string) error {
	m, err := p.known("")
	if err != nil {
		return err
	}
	base, request := p.BaseURL, m.Scheme().ModelsPage("")
	if p.KeyCheckURL != "" {
		base, request.Path = p.KeyCheckAddress(), ""
	}
	x, err := p.send(ctx, base, m.Scheme(), request, auth.Credential{Key: key})
	if err != nil {
		return err
	}
	defer x.Body.Close()
	if x.StatusCode/100 == 2 {
		_, _ = io.Copy(io.Discard, io.LimitReader(x.Body, 64<<10)) // so that the connection can be used again
		return nil
	}
	if x.StatusCode == http.StatusNotFound {
		return fmt.Errorf("%s has no free request at %s", p.ID, join(base, request.Path))
	}
	for _, err := range m.Scheme().Decode(x.StatusCode, x.Header, x.Body) {
		if err != nil {
			return x.mask(p.attribute(asError(err, llm.KindRejected), ""))
		}
	}
	return fmt.Errorf("%s answered with HTTP %d", p.ID, x.StatusCode)
}
