package auth

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// A grant is one provider's stored sign-in.
type grant struct {
	// HostID names this installation to the issuer, and outlives a sign-out.
	HostID   string `json:"host_id"`
	Issuer   string `json:"issuer,omitzero"`
	ClientID string `json:"client_id,omitzero"`
	Access   string `json:"access_token,omitzero"`
	Refresh  string `json:"refresh_token,omitzero"`
	// Expires is a Unix time, or zero if the issuer did not say.
	Expires int64 `json:"expires_at,omitzero"`
}

func (g *grant) setToken(token *oauth2.Token) {
	g.Access, g.Refresh, g.Expires = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh), max(token.Expiry.Unix(), 0)
}

func (g grant) withoutTokens() grant {
	return grant{HostID: g.HostID, Issuer: g.Issuer, ClientID: g.ClientID}
}

func (g grant) expiresWithin(margin time.Duration) bool {
	return g.Expires != 0 && time.Until(time.Unix(g.Expires, 0)) < margin
}

// A grantSlot is one provider's place in a file of grants.
type grantSlot struct{ file, provider string }

// unsavedGrants maps a grantSlot to the unsavedGrant that its file would not take.
var unsavedGrants sync.Map

// An unsavedGrant counts for as long as the file has the refresh token that it replaces.
type unsavedGrant struct {
	replaces string
	grant    grant
}

func (s grantSlot) readAll() (map[string]grant, error) {
	grants, err := readByProvider[grant](s.file)
	switch {
	case errors.Is(err, errMalformed):
		return nil, failure(`%s is damaged; delete it and run "yoi-server login %s"`, s.file, s.provider)
	case err != nil:
		return nil, failure("cannot read the stored sign-ins: %w; check the file's permissions", err)
	}
	return grants, nil
}

func (s grantSlot) read() (grant, error) {
	value, pending := unsavedGrants.Load(s)
	grants, err := s.readAll()
	if u, _ := value.(unsavedGrant); pending && u.replaces == grants[s.provider].Refresh {
		return u.grant, err
	}
	return grants[s.provider], err
}

// lock makes all processes take turns, at the file and at the token endpoint.
func (s grantSlot) lock() (io.Closer, error) { return lockFile(s.file, 2*exchangeLimit) }

// write needs the lock.
func (s grantSlot) write(g grant) error {
	grants, err := s.readAll()
	if err != nil {
		return err
	}
	if grants[s.provider] != g {
		grants[s.provider] = g
		if err := writeJSON(resolve(s.file), grants); err != nil {
			return cannotSave(s.file, err)
		}
	}
	unsavedGrants.Delete(s)
	return nil
}

// keep is write for the outcome of a refresh, which must not be lost to a full disk.
func (s grantSlot) keep(g grant) {
	if err := s.write(g); err != nil {
		slog.Error("the renewed sign-in is only in this process until it can be saved", "provider", s.provider, "error", err)
		grants, _ := s.readAll()
		unsavedGrants.Store(s, unsavedGrant{grants[s.provider].Refresh, g})
	}
}

func (s grantSlot) update(change func(*grant)) error {
	held, err := s.lock()
	if err != nil {
		return err
	}
	defer held.Close()
	g, err := s.read()
	if err != nil {
		return err
	}
	change(&g)
	return s.write(g)
}

// save tries again to write what keep could not.
func (s grantSlot) save() {
	if err := s.update(func(*grant) {}); err != nil {
		slog.Error("the renewed sign-in still cannot be saved", "provider", s.provider, "error", err)
	}
}

func (s grantSlot) saveSoon() {
	if _, pending := unsavedGrants.Load(s); pending {
		detach(s.save)
	}
}
