package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"yoi/internal/files"
)

// renewTime bounds the renewal of a token, and the wait for another process's.
const renewTime = 20 * time.Second

// A credential is a stored sign-in. A member may be added; its name and meaning never change afterwards.
type credential struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitzero"`
	TokenURL     string           `json:"tokenUrl"`
	AuthStyle    oauth2.AuthStyle `json:"authStyle,omitzero"`
	Scopes       []string         `json:"scopes,omitzero"`
	AccessToken  string           `json:"accessToken"`
	RefreshToken string           `json:"refreshToken,omitzero"`
	Expiry       time.Time        `json:"expiry,omitzero"`
	// StepUp is the WWW-Authenticate header with which the server asked for more scopes, until the next sign-in.
	StepUp []string `json:"stepUp,omitzero"`
}

func (c *credential) setToken(token *oauth2.Token) {
	c.AccessToken, c.RefreshToken, c.Expiry = token.AccessToken, token.RefreshToken, token.Expiry
}

// A vault keeps the sign-ins, one private file for each URL. All processes share them.
type vault struct {
	dir string
	// mu is held during a change, so that closing can wait for one.
	mu sync.Mutex
}

func (v *vault) path(url string) string {
	sum := sha256.Sum256([]byte(url))
	return filepath.Join(v.dir, fmt.Sprintf("%x.json", sum[:12]))
}

// read returns the zero credential if there is none that can be read. The user is then asked to sign in.
func (v *vault) read(url string) (c credential) {
	if data, err := os.ReadFile(v.path(url)); err != nil || json.Unmarshal(data, &c) != nil {
		return credential{}
	}
	return c
}

// change takes no context: a server may have replaced a refresh token, and then only we have the new one.
func (v *vault) change(url string, change func(context.Context, *credential) error) (credential, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if err := os.MkdirAll(v.dir, 0o700); err != nil {
		return credential{}, err
	}
	lock, err := files.Lock(v.path(url)+".lock", renewTime)
	if err != nil {
		return credential{}, err
	}
	defer lock.Close()
	working, cancel := context.WithTimeout(context.Background(), renewTime)
	defer cancel()
	c := v.read(url)
	if err := change(working, &c); err != nil || c.AccessToken == "" {
		return c, err
	}
	data, err := json.Marshal(c)
	if err != nil {
		return c, err
	}
	return c, files.At(files.RealOrSame(v.path(url))).WritePrivate(data)
}

// renew replaces a token that has expired or was refused, unless another process has done so.
func (v *vault) renew(url, stale string) (credential, error) {
	return v.change(url, func(ctx context.Context, c *credential) error {
		if c.AccessToken != stale || c.RefreshToken == "" {
			return nil
		}
		config := oauth2.Config{ClientID: c.ClientID, ClientSecret: c.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: c.TokenURL, AuthStyle: c.AuthStyle}}
		token, err := config.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, directClient()), &oauth2.Token{RefreshToken: c.RefreshToken}).Token()
		refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			c.setToken(token)
		case answered && (refusal.Response.StatusCode == http.StatusBadRequest || refusal.Response.StatusCode == http.StatusUnauthorized):
			c.RefreshToken = "" // the sign-in has ended, which the server's next answer will show
		case answered: // its body may quote the token
			return fmt.Errorf("its sign-in could not be renewed: %s", refusal.Response.Status)
		default:
			return fmt.Errorf("its sign-in could not be renewed: %w", err)
		}
		return nil
	})
}

// remove reports whether there was a sign-in.
func (v *vault) remove(url string) (bool, error) {
	err := os.Remove(v.path(url))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// wait returns once no change is under way.
func (v *vault) wait() {
	v.mu.Lock()
	defer v.mu.Unlock()
}
