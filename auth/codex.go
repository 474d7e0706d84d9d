package auth

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"yoi/internal/files"
)

// CodexHome returns the folder in which the Codex CLI keeps its login.
func CodexHome() string {
	if dir := strings.TrimSpace(os.Getenv("CODEX_HOME")); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without one, the login is reported as missing
	return filepath.Join(home, ".codex")
}

// NewCodex returns a Source for the Codex CLI's ChatGPT login, which it renews through client.
// It reads the file for every call, so it follows what the CLI and other processes do.
func NewCodex(client *http.Client) Source {
	return &codex{client: client, home: CodexHome()}
}

// unsaved maps a Codex home to the *rotation that has yet to reach its file.
var unsaved sync.Map

// A rotation is the tokens from a refresh, and the logins that they replace: several, if saving keeps failing.
// An unsavedGrant needs only one, because its file is written under the refresh's own lock. This file is not, so an
// earlier rotation may reach it in the middle of the next refresh.
type rotation struct {
	replaced []login
	renewed  tokens
}

func (r *rotation) replaces(l login) bool { return slices.ContainsFunc(r.replaced, l.sameTokens) }

type codex struct {
	client *http.Client
	home   string
}

func (c *codex) path() string { return filepath.Join(c.home, "auth.json") }

func (c *codex) Check() error {
	_, err := readLogin(c.path())
	return err
}

// Account returns the id of the account that is signed in, or "". It renews nothing.
func (c *codex) Account() string {
	l, err := readLogin(c.path())
	if err != nil {
		return ""
	}
	return l.credential().Header.Get(accountHeader)
}

func (c *codex) Credential(ctx context.Context) (Credential, error) {
	l, err := c.current()
	if err != nil {
		return Credential{}, err
	}
	if !l.expiresWithin(expiryMargin) {
		return l.credential(), nil
	}
	renewed, err := c.refreshDetached(ctx, l)
	switch {
	case err == nil:
		return renewed.credential(), nil
	case ctx.Err() == nil && !l.expiresWithin(0):
		slog.Warn("using the Codex login until it expires", "error", err)
		return l.credential(), nil
	}
	return Credential{}, err
}

func (c *codex) Renew(ctx context.Context, refused Credential) (Credential, error) {
	l, err := c.current()
	if err == nil && (l.Tokens.Access == refused.Key || l.expiresWithin(0)) {
		l, err = c.refreshDetached(ctx, l)
	}
	if err != nil {
		return Credential{}, err
	}
	renewed := l.credential()
	if renewed.Key == refused.Key {
		return Credential{}, failure("the Codex login was refused; %s", signIn)
	}
	if account := refused.Header.Get(accountHeader); account != "" && account != renewed.Header.Get(accountHeader) {
		return Credential{}, failure("Codex is now signed in to another account; send the message again to use it")
	}
	return renewed, nil
}

// current returns the login in force, first saving a refresh that is not saved yet.
func (c *codex) current() (login, error) {
	r := c.pending()
	if r == nil {
		return readLogin(c.path())
	}
	l, err := c.save(r)
	if err == nil {
		unsaved.CompareAndDelete(c.home, r)
		return l, nil
	}
	onDisk, readErr := readLogin(c.path())
	if readErr != nil || !r.replaces(onDisk) {
		return onDisk, readErr
	}
	slog.Error("cannot save the refreshed Codex login; the Codex CLI is signed out until it can be saved", "error", err)
	return onDisk.with(r.renewed), nil
}

func (c *codex) refreshDetached(ctx context.Context, stale login) (login, error) {
	return awaitRefresh(ctx, "the Codex login", func() (login, error) { return c.refresh(stale) })
}

// refresh replaces a stale login, unless another goroutine, process or the CLI does so first.
func (c *codex) refresh(stale login) (login, error) {
	// The CLI's locks cover only the save. This one makes our processes take turns at the token endpoint.
	held, err := files.Lock(resolve(c.path())+".yoi.lock", 2*exchangeLimit)
	if err != nil {
		return login{}, failure("cannot refresh the Codex login: %w; check that its folder is writable", err)
	}
	defer held.Close()

	l, err := c.current()
	if err != nil || !l.sameTokens(stale) && !l.expiresWithin(0) {
		return l, err
	}
	renewed, err := exchange(c.client, l.Tokens.Refresh)
	if err != nil {
		if latest, readErr := c.current(); readErr == nil && !latest.sameTokens(l) {
			return latest, nil
		}
		return login{}, err
	}
	r := &rotation{replaced: []login{l}, renewed: l.with(renewed).Tokens}
	if earlier := c.pending(); earlier != nil {
		r.replaced = append(r.replaced, earlier.replaced...)
	}
	unsaved.Store(c.home, r)
	return c.current()
}

func (c *codex) pending() *rotation {
	value, _ := unsaved.Load(c.home)
	r, _ := value.(*rotation)
	return r
}

// save takes the CLI's two locks in its order. As in the CLI, a login that changed meanwhile wins.
func (c *codex) save(r *rotation) (login, error) {
	target := resolve(c.path())
	for _, path := range []string{filepath.Join(c.home, "auth.lock"), target + ".lock"} {
		held, err := files.Lock(path, saveLockLimit)
		if err != nil {
			return login{}, err
		}
		defer held.Close()
	}
	l, err := readLogin(target)
	if err != nil || !r.replaces(l) {
		return l, err
	}
	l = l.with(r.renewed)
	return l, writeJSON(target, l)
}
