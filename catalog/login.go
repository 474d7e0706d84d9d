package catalog

import (
	"cmp"
	"math"

	"yoi/internal/strictjson"
)

// HasBrowserLogin reports whether the user can sign in to the provider through a browser.
func (p *Provider) HasBrowserLogin() bool {
	return p.Auth == AuthChatGPT || p.Auth == AuthKey && p.KeyPageURL != ""
}

// KeyPageAddress returns KeyPageURL in full, or "" if there is none.
func (p *Provider) KeyPageAddress() string { return p.resolve(p.KeyPageURL) }

// KeyExchangeAddress returns KeyExchangeURL in full, or "" if there is none.
func (p *Provider) KeyExchangeAddress() string { return p.resolve(p.KeyExchangeURL) }

// KeyCheckAddress returns KeyCheckURL in full, or "" if there is none.
func (p *Provider) KeyCheckAddress() string { return p.resolve(p.KeyCheckURL) }

func (p *Provider) checkLogin() error {
	switch {
	case p.Auth == AuthChatGPT && checkURL(p.Issuer) != nil:
		return strictjson.Under(checkURL(p.Issuer), "issuer")
	case p.LoginPort < 0 || p.LoginPort > math.MaxUint16:
		return strictjson.Mistakef("login_port", "must be from 1 to 65535, or 0 for any free port")
	case p.KeyPageURL != "" && p.KeyExchangeURL == "":
		return strictjson.Mistakef("key_page_url", "needs key_exchange_url too")
	}
	return cmp.Or(
		strictjson.Under(p.checkReference(p.KeyPageURL), "key_page_url"),
		strictjson.Under(p.checkReference(p.KeyExchangeURL), "key_exchange_url"),
		strictjson.Under(p.checkReference(p.KeyCheckURL), "key_check_url"))
}
