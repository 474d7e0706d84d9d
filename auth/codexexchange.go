package auth

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/llm"
)

const (
	tokenURL      = "https://auth.openai.com/oauth/token"
	codexClientID = "app_EMoamEEZ73f0CkXaXp7hrann"
)

// exchange spends a refresh token. It takes no context: once the request is out, its answer is the only valid login.
func exchange(client *http.Client, refreshToken string) (tokens, error) {
	if refreshToken == "" {
		return tokens{}, failure("the Codex login has expired and has no refresh token; %s", signIn)
	}
	status, body, err := postToken(client, refreshToken)
	if err != nil {
		return tokens{}, llm.Errorf(llm.KindNetwork, "cannot refresh the Codex login: %w; check the network and try again", err)
	}
	var renewed tokens
	if status == http.StatusOK && json.Unmarshal(body, &renewed) == nil && renewed.Access+renewed.Refresh != "" {
		return renewed, nil
	}
	// Only known codes are repeated, since the body may quote the token.
	for _, code := range []string{"refresh_token_reused", "refresh_token_expired", "refresh_token_invalidated", "invalid_grant"} {
		if bytes.Contains(body, []byte(code)) {
			return tokens{}, failure("the Codex login is no longer valid (%s); %s", code, signIn)
		}
	}
	if refuses(status) {
		return tokens{}, failure("the Codex login is no longer valid (HTTP %d); %s", status, signIn)
	}
	return tokens{}, llm.Errorf(llm.KindNetwork, "cannot refresh the Codex login: got HTTP %d and no token; try again, or %s", status, signIn)
}

func postToken(client *http.Client, refreshToken string) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), exchangeLimit)
	defer cancel()
	form, err := json.Marshal(map[string]string{"client_id": codexClientID, "grant_type": "refresh_token", "refresh_token": refreshToken})
	if err != nil {
		return 0, nil, err
	}
	url := cmp.Or(strings.TrimSpace(os.Getenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE")), tokenURL)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(form))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "yoi")

	// A redirect would carry the token in the body to another address.
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := direct.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return response.StatusCode, body, err
}
