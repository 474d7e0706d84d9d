package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"yoi/auth/loopback"
	"yoi/internal/text"
)

const (
	// newClient asks the issuer to register this installation. The redirect then brings a client id of our own.
	newClient    = "dynamic_agent_client"
	appName      = "Yoi"
	callbackPath = "/auth/callback"
	planScope    = "chatgpt.tokens.use.direct"
)

// SignIn gives open a page for the user's browser, waits for the user, and stores the sign-in. It returns the
// account's email address, if the issuer names one. Once the browser is back, ctx no longer stops it.
func (c *ChatGPT) SignIn(ctx context.Context, open func(url string)) (email string, err error) {
	var before grant
	err = c.slot().update(func(g *grant) {
		g.HostID = cmp.Or(g.HostID, uuid.New().URN())
		before = *g
	})
	if err != nil {
		return "", err
	}
	if before.Issuer != c.Issuer {
		before.ClientID = ""
	}
	g, email, err := c.authorize(ctx, before, open)
	if err != nil {
		return "", signInFailed(err)
	}
	return email, c.slot().update(func(stored *grant) { *stored = g })
}

func (c *ChatGPT) authorize(ctx context.Context, before grant, open func(string)) (g grant, email string, err error) {
	listener, err := loopback.Listen(c.Port, callbackPath)
	if err != nil {
		if listener, err = loopback.Listen(0, callbackPath); err != nil {
			return g, "", err
		}
	}
	defer listener.Close()
	config := oauth2.Config{
		ClientID: cmp.Or(before.ClientID, newClient), RedirectURL: listener.URL(),
		Endpoint: oauth2.Endpoint{AuthURL: c.Issuer + authorizePath, TokenURL: c.Issuer + tokenPath, AuthStyle: oauth2.AuthStyleInParams},
		Scopes:   []string{"openid", "profile", "email", "offline_access", "resource.invoke", planScope},
	}
	verifier, nonce, resource := oauth2.GenerateVerifier(), rand.Text(), oauth2.SetAuthURLParam("resource", planResource)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oidc.Nonce(nonce), resource, oauth2.SetAuthURLParam("ext_agent_host_id", before.HostID)}
	if before.ClientID == "" {
		options = append(options, oauth2.SetAuthURLParam("agent_name_hint", appName))
	}
	back, err := listener.Await(ctx, config.AuthCodeURL(rand.Text(), options...), open)
	if err != nil {
		return g, "", err
	}
	switch config.ClientID = cmp.Or(back.Get("client_id"), config.ClientID); {
	case config.ClientID == newClient:
		return g, "", errors.New("the browser came back without a client id")
	case before.ClientID != "" && config.ClientID != before.ClientID:
		return g, "", fmt.Errorf(`the browser came back with another client id; to change accounts, first run "yoi-server logout %s"`, c.Provider)
	}

	ctx, cancel := exchangeContext(ctx, c.Client)
	defer cancel()
	token, err := config.Exchange(ctx, back.Get("code"), oauth2.VerifierOption(verifier), resource)
	if refusalCode(err) == "invalid_grant" {
		return g, "", errors.New("the issuer refused it (invalid_grant), as it does for an account without a paid ChatGPT plan")
	} else if err != nil {
		return g, "", withoutBody(err)
	}
	if email, err = c.verify(ctx, token, config.ClientID, nonce); err != nil {
		return g, "", err
	}
	g = grant{HostID: before.HostID, Issuer: c.Issuer, ClientID: config.ClientID}
	g.setToken(token)
	return g, email, nil
}

// verify checks that the tokens answer this sign-in, and that they may use the plan.
func (c *ChatGPT) verify(ctx context.Context, token *oauth2.Token, clientID, nonce string) (email string, err error) {
	raw, _ := token.Extra("id_token").(string)
	scope, _ := token.Extra("scope").(string)
	id, err := oidc.NewVerifier(c.Issuer, oidc.NewRemoteKeySet(ctx, c.Issuer+keySetPath), &oidc.Config{ClientID: clientID}).Verify(ctx, raw)
	switch {
	case err != nil:
		return "", errors.New("its ID token cannot be verified: " + text.OneLine(err.Error(), 300))
	case id.Nonce != nonce:
		return "", errors.New("its ID token has the nonce of another sign-in")
	case !slices.Contains(strings.Fields(scope), planScope):
		return "", errors.New("the use of your ChatGPT plan was not allowed; sign in again, and allow it")
	case token.RefreshToken == "":
		return "", errors.New("the issuer gave no refresh token")
	}
	var who struct {
		Email string `json:"email"`
	}
	_ = id.Claims(&who) // it is only shown
	return text.OneLine(who.Email, 100), nil
}
