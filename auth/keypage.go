package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"yoi/auth/loopback"
)

// A KeyPage is a web page on which the user has an API key made for us, as OpenRouter offers.
type KeyPage struct {
	// URL is the page, and ExchangeURL turns the code that it sends back into the key.
	URL, ExchangeURL string
	Client           *http.Client
}

// Key gives open the page for the user's browser, and waits for the key. Once the browser is back, ctx no longer stops it.
func (k KeyPage) Key(ctx context.Context, open func(url string)) (string, error) {
	key, err := k.key(ctx, open)
	if err != nil {
		return "", signInFailed(err)
	}
	return key, nil
}

func (k KeyPage) key(ctx context.Context, open func(string)) (string, error) {
	page, err := url.Parse(k.URL)
	if err != nil {
		return "", err
	}
	// The flow has no state parameter, so the path does its job.
	listener, err := loopback.Listen(0, "/callback/"+rand.Text())
	if err != nil {
		return "", err
	}
	defer listener.Close()
	verifier, query := oauth2.GenerateVerifier(), page.Query()
	query.Set("callback_url", listener.URL())
	query.Set("code_challenge", oauth2.S256ChallengeFromVerifier(verifier))
	query.Set("code_challenge_method", "S256")
	page.RawQuery = query.Encode()
	back, err := listener.Await(ctx, page.String(), open)
	if err != nil {
		return "", err
	}

	body, err := json.Marshal(map[string]string{"code": back.Get("code"), "code_verifier": verifier, "code_challenge_method": "S256"})
	if err != nil {
		return "", errors.New("the browser came back with a code that is not text")
	}
	if body, err = post(context.WithoutCancel(ctx), k.Client, k.ExchangeURL, "application/json", body); err != nil {
		return "", err
	}
	var answer struct {
		Key string `json:"key"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Key == "" {
		return "", errors.New("the provider's answer has no key")
	}
	return answer.Key, nil
}
