package fake

import (
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

// Account is the id of the ChatGPT account that every login belongs to.
const Account = "acct-1"

// logins holds the tokens that the ChatGPT backend has issued.
type logins struct {
	expiry    map[string]time.Time // by access token
	unspent   map[string]bool      // by refresh token
	refreshes int
}

// Login signs in to the ChatGPT backend and returns a Codex auth.json whose access token lasts for life,
// which may be negative. From then on the backend accepts only the tokens that it has issued.
func (s *Server) Login(life time.Duration) []byte {
	var tokens object
	s.update(func() { tokens = s.logins.issue(life) })
	tokens["account_id"] = Account
	return encode(object{"auth_mode": "chatgpt", "OPENAI_API_KEY": nil, "tokens": tokens, "last_refresh": time.Now().UTC()})
}

// RevokeAccess makes every access token so far get a 401. Refresh tokens still work.
func (s *Server) RevokeAccess() {
	s.update(func() {
		clear(s.logins.expiry)
		clear(s.issuer.access)
	})
}

// RevokeRefresh spends every refresh token so far.
func (s *Server) RevokeRefresh() {
	s.update(func() {
		clear(s.issuer.refresh)
		for token := range s.logins.unspent {
			s.logins.unspent[token] = false
		}
	})
}

// Refreshes counts the requests to TokenPath, refused ones too.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins.refreshes
}

func (l *logins) issue(life time.Duration) object {
	if l.unspent == nil {
		l.expiry, l.unspent = map[string]time.Time{}, map[string]bool{}
	}
	serial, expiry := len(l.unspent)+1, time.Now().Add(life)
	claims := object{
		"jti": fmt.Sprint(serial), "exp": expiry.Unix(), "email": "user@example.com",
		"https://api.openai.com/auth": object{"chatgpt_account_id": Account, "chatgpt_plan_type": "plus"},
	}
	jwt := segment([]byte(`{"alg":"none"}`)) + "." + segment(encode(claims)) + "."
	access, refresh := jwt+segment([]byte("access")), fmt.Sprint("refresh-secret-", serial)
	l.expiry[access], l.unspent[refresh] = expiry, true
	return object{"id_token": jwt + segment([]byte("id")), "access_token": access, "refresh_token": refresh}
}

func (s *Server) signedIn(token, account string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins.unspent == nil || account == Account && time.Now().Before(s.logins.expiry[token])
}

func (s *Server) refresh(r Request) (int, any) {
	var form map[string]string
	if json.Unmarshal([]byte(r.Body), &form) != nil || form["grant_type"] != "refresh_token" || form["client_id"] != "app_EMoamEEZ73f0CkXaXp7hrann" {
		return http.StatusBadRequest, object{"error": "invalid_request"}
	}
	var tokens object
	s.update(func() {
		s.logins.refreshes++
		if token := form["refresh_token"]; s.logins.unspent[token] {
			s.logins.unspent[token] = false
			tokens = s.logins.issue(time.Hour)
		}
	})
	if hook := s.settings().OnRefresh; hook != nil {
		hook()
	}
	if tokens == nil {
		return http.StatusUnauthorized, object{"error": object{"code": "refresh_token_reused"}}
	}
	return http.StatusOK, tokens
}
