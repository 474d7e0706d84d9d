package auth

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxTokenAge is the age at which the Codex CLI refreshes a token too.
const maxTokenAge = 8 * 24 * time.Hour

const signIn = `run "codex login"`

// A login is the content of the Codex CLI's auth.json. What we do not change stays in Rest, as it was written.
type login struct {
	Tokens      tokens                    `json:"tokens"`
	LastRefresh time.Time                 `json:"last_refresh,omitzero"`
	Rest        map[string]jsontext.Value `json:",embed"`
}

type tokens struct {
	ID      string                    `json:"id_token"`
	Access  string                    `json:"access_token"`
	Refresh string                    `json:"refresh_token"`
	Rest    map[string]jsontext.Value `json:",embed"`
}

// member returns a member that is a string, and "" for any other.
func member(object map[string]jsontext.Value, name string) string {
	var s string
	_ = json.Unmarshal(object[name], &s)
	return s
}

func readLogin(path string) (login, error) {
	l, err := decodeLogin(path)
	// Older CLIs rewrite the file in place, so a reader can meet half of it.
	for try := 0; errors.Is(err, errMalformed) && try < 10; try++ {
		time.Sleep(25 * time.Millisecond)
		l, err = decodeLogin(path)
	}
	mode := member(l.Rest, "auth_mode")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return l, failure(`no Codex login at %s; run "yoi-server login chatgpt" to use your plan without the Codex CLI, or %s (if Codex uses the keyring, first set cli_auth_credentials_store = "file" in its config.toml)`, path, signIn)
	case err != nil:
		return l, failure("cannot read the Codex login at %s: %w; %s", path, err, signIn)
	case mode == "apikey", mode == "" && member(l.Rest, "OPENAI_API_KEY") != "":
		return l, failure("Codex has an API key and is not signed in to ChatGPT; %s, or choose the metered provider openai", signIn)
	case mode != "" && mode != "chatgpt" && mode != "chatgptAuthTokens", l.Tokens.Access == "":
		return l, failure("%s holds no ChatGPT sign-in; %s", path, signIn)
	}
	return l, nil
}

func decodeLogin(path string) (login, error) {
	var l login
	data, err := readFile(path)
	if err == nil && json.Unmarshal(data, &l) != nil {
		err = errMalformed
	}
	return l, err
}

func (l login) sameTokens(other login) bool {
	return l.Tokens.Access == other.Tokens.Access && l.Tokens.Refresh == other.Tokens.Refresh
}

// with returns the login after a refresh. A token that the answer lacks keeps its value.
func (l login) with(renewed tokens) login {
	l.Tokens.Access = cmp.Or(renewed.Access, l.Tokens.Access)
	l.Tokens.Refresh = cmp.Or(renewed.Refresh, l.Tokens.Refresh)
	if _, ok := claimsOf(renewed.ID); ok { // the CLI cannot read a file whose id token is not a JWT
		l.Tokens.ID = renewed.ID
	}
	l.LastRefresh = time.Now().UTC()
	return l
}

// expiresWithin judges by the access token's expiry, or by its age if it names none.
func (l login) expiresWithin(margin time.Duration) bool {
	if access, _ := claimsOf(l.Tokens.Access); access.Expiry != 0 {
		return time.Until(time.Unix(int64(access.Expiry), 0)) < margin
	}
	return !l.LastRefresh.IsZero() && time.Until(l.LastRefresh.Add(maxTokenAge)) < margin
}

const accountHeader = "Chatgpt-Account-Id"

func (l login) credential() Credential {
	access, _ := claimsOf(l.Tokens.Access)
	id, _ := claimsOf(l.Tokens.ID)
	header := http.Header{}
	if account := cmp.Or(member(l.Tokens.Rest, "account_id"), access.Auth.Account, id.Auth.Account); account != "" {
		header.Set(accountHeader, account)
	}
	if id.Auth.FedRAMP {
		header.Set("X-Openai-Fedramp", "true")
	}
	return Credential{Key: l.Tokens.Access, Header: header}
}

type claims struct {
	Expiry float64 `json:"exp"`
	Auth   struct {
		Account string `json:"chatgpt_account_id"`
		FedRAMP bool   `json:"chatgpt_account_is_fedramp"`
	} `json:"https://api.openai.com/auth"`
}

// claimsOf reads a JWT without checking its signature, which is the provider's business.
func claimsOf(token string) (c claims, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return c, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	ok = err == nil && json.Unmarshal(payload, &c) == nil
	return c, ok
}
