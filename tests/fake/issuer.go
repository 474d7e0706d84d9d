package fake

import (
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// SecretMark is in every code and token that a sign-in is given, so that a test can look for leaks.
const SecretMark = "issued-secret-"

const (
	registration = "dynamic_agent_client"
	planResource = "https://api.openai.com/v1"
	planScopes   = "chatgpt.tokens.use.direct email offline_access openid profile resource.invoke"
)

// IssuerOptions make sign-ins go wrong. With the zero value, the user agrees at once and all is well.
type IssuerOptions struct {
	// Deny has the user refuse.
	Deny bool
	// Life is that of new access tokens, by default an hour. It may be negative.
	Life time.Duration
	// Redirect replaces parameters of the redirect, Claims those of the ID token, and Answer members of the token response.
	Redirect       map[string]string
	Claims, Answer map[string]any
	// Forge signs the ID token with a key that is not published.
	Forge bool
	// Status, if set, answers every request for a token or a revocation, with a body that quotes the request.
	Status int
}

// IssuerState is what the issuer has seen.
type IssuerState struct {
	// Clients counts registrations, Refreshes the attempts to refresh, and Live the refresh tokens that still work.
	Clients, Refreshes, Live int
}

type issuer struct {
	hosts     map[string]string     // by client id
	codes     map[string]url.Values // the request that each was given for
	access    map[string]time.Time
	refresh   map[string]string // the client id of each live token
	refreshes int
}

var (
	signingKey, forgedKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

	hostID       = regexp.MustCompile(`^urn:uuid:[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$`)
	planCallback = regexp.MustCompile(`^http://127\.0\.0\.1:\d+/auth/callback$`)
	segment      = base64.RawURLEncoding.EncodeToString
)

func newKey() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
}

// SignInProviders returns tables for providers.toml that point chatgpt and openrouter at this server.
func (s *Server) SignInProviders() string {
	return fmt.Sprintf("\n[[provider]]\nid = \"chatgpt\"\nbase_url = %q\nissuer = %q\nlogin_port = 0\n\n[[provider]]\nid = \"openrouter\"\nbase_url = %q\n",
		s.URL+PlanPath, s.URL, s.URL+"/v1")
}

// Issuer returns the state of Sign in with ChatGPT.
func (s *Server) Issuer() IssuerState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return IssuerState{len(s.issuer.hosts), s.issuer.refreshes, len(s.issuer.refresh)}
}

func (s *Server) routeIssuer() {
	s.issuer = issuer{hosts: map[string]string{}, codes: map[string]url.Values{}, access: map[string]time.Time{}, refresh: map[string]string{}}
	s.Handle("GET /api/accounts/authorize", s.authorizePage)
	s.Handle("POST /api/accounts/oauth/token", s.form(s.token))
	s.Handle("POST /api/accounts/oauth/revoke", s.form(s.revoke))
	s.Handle("GET /.well-known/jwks.json", func(w http.ResponseWriter, _ *http.Request) {
		key := object{"kty": "RSA", "alg": "RS256", "use": "sig", "kid": "1", "n": segment(signingKey().N.Bytes()), "e": "AQAB"}
		writeJSON(w, http.StatusOK, encode(object{"keys": []object{key}}))
	})
}

func (s *Server) admitToPlan(token string) *Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().Before(s.issuer.access[token]) {
		return nil
	}
	return &Error{Name: Auth, Message: "The token " + token + " is not valid."}
}

func (s *Server) authorizePage(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	first, back := q.Get("client_id") == registration, url.Values{"state": {q.Get("state")}}
	var c checker
	c.require(q.Get("response_type") == "code", "response_type must be code")
	c.require(planCallback.MatchString(q.Get("redirect_uri")), "redirect_uri must be http://127.0.0.1:PORT/auth/callback")
	c.require(strings.Join(slices.Sorted(strings.FieldsSeq(q.Get("scope"))), " ") == planScopes, "scope must be %s", planScopes)
	c.require(q.Get("resource") == planResource, "resource must be %s", planResource)
	c.require(len(q.Get("state")) >= 16 && len(q.Get("nonce")) >= 16 && q.Get("state") != q.Get("nonce"), "state and nonce must be random")
	c.require(hostID.MatchString(q.Get("ext_agent_host_id")), "ext_agent_host_id must be a UUID as a URN")
	c.require(first == (q.Get("agent_name_hint") != ""), "agent_name_hint goes with a registration, and only with one")
	c.requireChallenge(q)
	s.update(func() {
		c.require(first || s.issuer.hosts[q.Get("client_id")] == q.Get("ext_agent_host_id"), "the client is unknown, or on another host")
		if c.refusal == nil && first && !s.options.Issuer.Deny {
			q.Set("client_id", fmt.Sprint("oaiapp_", len(s.issuer.hosts)+1))
			s.issuer.hosts[q.Get("client_id")], back["client_id"] = q.Get("ext_agent_host_id"), q["client_id"]
		}
	})
	s.sendBack(w, r, c.refusal, q, q.Get("redirect_uri"), back)
}

func (c *checker) requireChallenge(q url.Values) {
	c.require(q.Get("code_challenge_method") == "S256" && madeOf(q.Get("code_challenge"), idAlphabet, 43), "an S256 code_challenge is required")
}

// sendBack redirects the browser with the user's answer to a request.
func (s *Server) sendBack(w http.ResponseWriter, r *http.Request, refusal *Error, request url.Values, callback string, back url.Values) {
	if refusal != nil {
		http.Error(w, refusal.Message, http.StatusBadRequest)
		return
	}
	options := s.settings().Issuer
	if options.Deny {
		back.Set("error", "access_denied")
	} else {
		back.Set("code", SecretMark+rand.Text())
		s.update(func() { s.issuer.codes[back.Get("code")] = request })
	}
	for name, value := range options.Redirect {
		back.Set(name, value)
	}
	http.Redirect(w, r, callback+"?"+back.Encode(), http.StatusFound)
}

// redeem spends a code, and returns the request that it was given for, or nil if the verifier does not fit.
func (s *Server) redeem(code, verifier string) (request url.Values) {
	s.update(func() {
		request = s.issuer.codes[code]
		delete(s.issuer.codes, code)
	})
	if sum := sha256.Sum256([]byte(verifier)); len(verifier) < 43 || segment(sum[:]) != request.Get("code_challenge") {
		return nil
	}
	return request
}

// form serves an endpoint for a public client, which posts a form and has no secret.
func (s *Server) form(answer func(url.Values) (int, object)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := http.StatusBadRequest, object{"error": "invalid_request"}
		if r.ParseForm() == nil && r.Header.Get("Authorization") == "" && !r.PostForm.Has("client_secret") && !r.PostForm.Has("scope") {
			if status = s.settings().Issuer.Status; status == 0 {
				status, body = answer(r.PostForm)
			}
		}
		if status != http.StatusOK {
			body["error_description"] = r.PostForm.Encode()
		}
		writeJSON(w, status, encode(body))
	}
}

func (s *Server) token(form url.Values) (int, object) {
	client := form.Get("client_id")
	switch {
	case form.Get("resource") != planResource:
		return http.StatusBadRequest, object{"error": "invalid_target"}
	case form.Get("grant_type") == "refresh_token" && !form.Has("code"):
		return s.rotate(client, form.Get("refresh_token"))
	case form.Get("grant_type") != "authorization_code":
		return http.StatusBadRequest, object{"error": "unsupported_grant_type"}
	}
	request := s.redeem(form.Get("code"), form.Get("code_verifier"))
	if request == nil || request.Get("client_id") != client || request.Get("redirect_uri") != form.Get("redirect_uri") {
		return http.StatusBadRequest, object{"error": "invalid_grant"}
	}
	return http.StatusOK, s.grant(client, request.Get("nonce"))
}

func (s *Server) rotate(client, token string) (int, object) {
	var live bool
	s.update(func() {
		s.issuer.refreshes++
		live = client != "" && s.issuer.refresh[token] == client
		delete(s.issuer.refresh, token)
	})
	if hook := s.settings().OnRefresh; hook != nil {
		hook()
	}
	if !live {
		return http.StatusUnauthorized, object{"error": object{"code": "refresh_token_reused"}}
	}
	return http.StatusOK, s.grant(client, "")
}

func (s *Server) grant(client, nonce string) object {
	options := s.settings().Issuer
	access, refresh, life := SecretMark+rand.Text(), SecretMark+rand.Text(), cmp.Or(options.Life, time.Hour)
	s.update(func() { s.issuer.access[access], s.issuer.refresh[refresh] = time.Now().Add(life), client })

	claims := object{"iss": s.URL, "aud": client, "sub": Account, "email": "user@example.com", "nonce": nonce, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(claims, options.Claims)
	key, signed := signingKey, segment([]byte(`{"alg":"RS256","kid":"1"}`))+"."+segment(encode(claims))
	if options.Forge {
		key = forgedKey
	}
	sum := sha256.Sum256([]byte(signed))
	signature, _ := rsa.SignPKCS1v15(nil, key(), crypto.SHA256, sum[:]) // it fails only for a bad key
	answer := object{
		"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": int(life.Seconds()),
		"scope": planScopes, "id_token": signed + "." + segment(signature),
	}
	maps.Copy(answer, options.Answer)
	return answer
}

func (s *Server) revoke(form url.Values) (int, object) {
	if form.Get("token_type_hint") != "refresh_token" {
		return http.StatusBadRequest, object{"error": "invalid_request"}
	}
	s.update(func() {
		if s.issuer.refresh[form.Get("token")] == form.Get("client_id") {
			delete(s.issuer.refresh, form.Get("token"))
		}
	})
	return http.StatusOK, object{}
}
