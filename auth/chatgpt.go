package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"yoi/llm"
)

// The issuer's paths.
const (
	authorizePath = "/api/accounts/authorize"
	tokenPath     = "/api/accounts/oauth/token"
	revokePath    = "/api/accounts/oauth/revoke"
	keySetPath    = "/.well-known/jwks.json"
)

// planResource names the API that the tokens are for, whatever gateway the calls go through.
const planResource = "https://api.openai.com/v1"

// ErrSignedOut says that the user has never signed in, or has signed out. After any other error, they may still count on their plan.
var ErrSignedOut = errors.New("you are not signed in")

// ChatGPT is a Source for OpenAI's Sign in with ChatGPT. It reads its file for every call, so it follows what
// other processes do.
type ChatGPT struct {
	Provider string
	// File holds the sign-ins of all providers.
	File string
	// Issuer is the address of the authorization server, without a final slash.
	Issuer string
	// Port is where the browser is sent back to. If it is taken, or zero, any free port is used.
	Port   int
	Client *http.Client
}

func (c *ChatGPT) slot() grantSlot { return grantSlot{c.File, c.Provider} }

func (c *ChatGPT) fix() string { return fmt.Sprintf(`run "yoi-server login %s"`, c.Provider) }

// usable keeps tokens from going to an issuer other than the one that gave them.
func (c *ChatGPT) usable(g grant) error {
	switch {
	case g.Issuer == c.Issuer && g.Refresh != "":
		return nil
	case g.Issuer == c.Issuer:
		return failure("the sign-in has expired or was revoked; %s", c.fix())
	case g.Issuer != "":
		return failure("you are not signed in at %s; %s", c.Issuer, c.fix())
	}
	return failure("%w; %s", ErrSignedOut, c.fix())
}

func (c *ChatGPT) current() (grant, error) {
	g, err := c.slot().read()
	if err != nil {
		return g, err
	}
	return g, c.usable(g)
}

// Check implements Source.
func (c *ChatGPT) Check() error {
	_, err := c.current()
	return err
}

// Credential implements Source.
func (c *ChatGPT) Credential(ctx context.Context) (Credential, error) {
	g, err := c.current()
	if err != nil {
		return Credential{}, err
	}
	if !g.expiresWithin(expiryMargin) {
		c.slot().saveSoon()
		return Credential{Key: g.Access}, nil
	}
	renewed, err := c.Renew(ctx, Credential{Key: g.Access})
	if err != nil && ctx.Err() == nil && !g.expiresWithin(0) && c.Check() == nil {
		slog.Warn("using the sign-in until it expires", "provider", c.Provider, "error", err)
		return Credential{Key: g.Access}, nil
	}
	return renewed, err
}

// Renew implements Source. The caller may leave, but the refresh goes on until it is saved.
func (c *ChatGPT) Renew(ctx context.Context, refused Credential) (Credential, error) {
	renewed, err := awaitRefresh(ctx, "the sign-in to be renewed", func() (grant, error) { return c.refresh(refused.Key) })
	if err != nil {
		return Credential{}, err
	}
	return Credential{Key: renewed.Access}, nil
}

// refresh replaces a stale access token, unless another goroutine or process does so first.
func (c *ChatGPT) refresh(stale string) (grant, error) {
	held, err := c.slot().lock()
	if err != nil {
		return grant{}, err
	}
	defer held.Close()
	g, err := c.current()
	if err != nil || g.Access != stale && !g.expiresWithin(0) {
		return g, err
	}
	// No caller's context applies: once the request is out, its answer is the only valid sign-in.
	ctx, cancel := exchangeContext(context.Background(), c.Client)
	defer cancel()
	// oauth2.Config cannot add the resource to a refresh. This one sends any grant that it is given.
	request := clientcredentials.Config{
		ClientID: g.ClientID, TokenURL: c.Issuer + tokenPath, AuthStyle: oauth2.AuthStyleInParams,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Refresh}, "resource": {planResource}},
	}
	token, err := request.Token(ctx)
	if err == nil {
		g.setToken(token)
		c.slot().keep(g)
		return g, nil
	}
	switch code := refusalCode(err); code {
	case "":
		return grant{}, llm.Errorf(refreshKind(err), "cannot renew the sign-in: %w; try again, or %s", withoutBody(err), c.fix())
	case unknownClient:
		g.ClientID = ""
		fallthrough
	default:
		c.slot().keep(g.withoutTokens())
		return grant{}, failure("the sign-in is no longer valid (%s); %s", code, c.fix())
	}
}

// SignOut removes a provider's sign-in from a file, and reports whether there was one. It also asks the issuer to
// revoke it. If only that fails, the error is ErrNotRevoked.
func SignOut(ctx context.Context, file, provider string) (removed bool, err error) {
	slot := grantSlot{file, provider}
	if g, err := slot.read(); err != nil || g.Issuer == "" {
		return false, err
	}
	var old grant
	// The client id is bound to the account, so it goes too, and the next sign-in may be anyone's.
	if err := slot.update(func(g *grant) { old, *g = *g, grant{HostID: g.HostID} }); err != nil {
		return false, err
	}
	if old.Refresh == "" {
		return true, nil
	}
	if err := revoke(ctx, old); err != nil {
		return true, fmt.Errorf("%w: %w", ErrNotRevoked, err)
	}
	return true, nil
}

// ErrNotRevoked says that a sign-in is gone from this machine, but may still be valid.
var ErrNotRevoked = errors.New("the issuer did not confirm that the sign-in is revoked")

func revoke(ctx context.Context, g grant) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeLimit) // the token is gone from here, so there is no second try
	defer cancel()
	form := url.Values{"token": {g.Refresh}, "token_type_hint": {"refresh_token"}, "client_id": {g.ClientID}}
	_, err := post(ctx, http.DefaultClient, g.Issuer+revokePath, "application/x-www-form-urlencoded", []byte(form.Encode()))
	return err
}
