// Package auth finds credentials: API keys, a sign-in with ChatGPT, and the login that the Codex CLI keeps.
//
// Its errors are *llm.Error values that name the cause and the fix. They never hold a secret.
package auth

import (
	"context"
	"net/http"
	"strings"

	"yoi/llm"
)

// A Credential is what one request needs to be let in.
type Credential struct {
	Key string
	// Bearer says that the key goes in Authorization, wherever the provider's format would put it.
	Bearer bool
	// Header goes with the key, such as the id of its account.
	Header http.Header
}

// A Source supplies one provider's Credential. It is safe for concurrent use.
type Source interface {
	// Credential returns the credential to use now.
	Credential(ctx context.Context) (Credential, error)
	// Renew replaces a credential that the provider refused. It fails if nothing newer can be had.
	Renew(ctx context.Context, refused Credential) (Credential, error)
	// Check reports whether the source is set up, using no network and no child process.
	Check() error
}

// RefuseSubscriptionToken fails for a key or header value that holds a Claude Pro/Max token.
func RefuseSubscriptionToken(value string) error {
	value = strings.ToLower(value)
	if strings.Contains(value, "sk-ant-oat") || strings.Contains(value, "sk-ant-ort") {
		return failure("a Claude Pro/Max subscription token is only for Anthropic's own apps; use an API key from https://console.anthropic.com")
	}
	return nil
}

func failure(format string, args ...any) error {
	return llm.Errorf(llm.KindAuth, format, args...)
}
