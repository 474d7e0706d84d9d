package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"yoi/auth/loopback"
	"yoi/internal/protocol"
	"yoi/llm"
)

// directClient follows no redirect, which would take a token or a header elsewhere.
func directClient() *http.Client {
	return &http.Client{Timeout: renewTime, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Login signs in to a remote server, and connects to it anew. Open is given the page for the user's browser.
func (p *Pool) Login(ctx context.Context, server protocol.MCPServer, open func(url string)) error {
	switch {
	case server.URL == "":
		return llm.Errorf(llm.KindAuth, "the MCP server %q is a command, so it has no sign-in; give it its keys in env", server.Name)
	case slices.ContainsFunc(slices.Collect(maps.Keys(server.Headers)), func(name string) bool { return strings.EqualFold(name, "Authorization") }):
		return llm.Errorf(llm.KindAuth, "the MCP server %q is given an Authorization header, which a sign-in would not replace; remove that first", server.Name)
	}
	c := p.client(server)
	err := c.signIn(ctx, open)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return llm.Errorf(llm.KindAuth, "%s", mask(server, fmt.Sprintf("the sign-in to the MCP server %q failed: %.1000v", server.Name, err)))
	}
	_ = c.reconnect().wait(ctx) // its state tells how that went
	return nil
}

// Logout forgets a server's sign-in, and reports whether there was one.
func (p *Pool) Logout(server protocol.MCPServer) (bool, error) { return p.vault.remove(server.URL) }

func (c *client) signIn(ctx context.Context, open func(string)) error {
	address, before := c.server.URL, c.pool.vault.read(c.server.URL)
	header := before.StepUp
	if header == nil {
		header = c.findChallenge(ctx)
	}
	own := cmp.Or(c.server.OAuth, &protocol.MCPOAuth{})
	listener, err := loopback.Listen(own.Port, "/callback")
	if err != nil {
		return err
	}
	defer listener.Close()
	config := registration(*own, listener.URL())
	config.RequestRefreshToken, config.Client = true, &http.Client{Timeout: renewTime} // the SDK has rules of its own for redirects
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		back, err := listener.Await(ctx, args.URL, open)
		if err != nil {
			return nil, err
		}
		return &auth.AuthorizationResult{Code: back.Get("code"), State: back.Get("state"), Iss: back.Get("iss")}, nil
	}
	if before.StepUp != nil { // what the first sign-in was for must keep working
		config.ScopeFilter = func(wanted []string) []string {
			return slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Scopes, wanted))))
		}
	}
	config.NewTokenSource = func(_ context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		_, err := c.pool.vault.change(address, func(_ context.Context, stored *credential) error {
			*stored = credential{
				ClientID: config.ClientID, ClientSecret: config.ClientSecret, TokenURL: config.Endpoint.TokenURL, AuthStyle: config.Endpoint.AuthStyle, Scopes: config.Scopes,
			}
			stored.setToken(token)
			return nil
		})
		return oauth2.StaticTokenSource(token), err
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return err
	}
	return handler.Authorize(ctx, request, &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": header}, Body: http.NoBody})
}

// findChallenge returns the header that says where to sign in. Without one, the SDK looks in the well-known places.
func (c *client) findChallenge(ctx context.Context) []string {
	if failed := c.failure.Load(); failed != nil && failed.challenge != nil {
		return failed.challenge.header
	}
	// A request with no token and no session has no effect, even on a server that lets it in.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, value := range c.server.Headers {
		request.Header.Set(name, value)
	}
	if c.server.Transport() == protocol.MCPSSE {
		request.Method, request.Body, request.ContentLength = http.MethodGet, nil, 0
	}
	response, err := directClient().Do(request)
	if err != nil {
		return nil
	}
	response.Body.Close()
	return response.Header.Values("WWW-Authenticate")
}

// registration says how the authorization server is to know us.
func registration(own protocol.MCPOAuth, redirect string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirect}
	switch {
	case strings.HasPrefix(own.ID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: own.ID}
	case own.ID != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: own.ID}
		if own.Secret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: own.Secret}
		}
	}
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName: "yoi-server", RedirectURIs: []string{redirect}, GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}}
	return config
}
