package fake

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// routeKeyPage serves OpenRouter's way to make a key in the browser, and to check one.
func (s *Server) routeKeyPage() {
	s.Handle("GET /auth", func(w http.ResponseWriter, r *http.Request) {
		q := r.URL.Query()
		var c checker
		c.require(strings.HasPrefix(q.Get("callback_url"), "http://127.0.0.1:"), "callback_url must be on loopback")
		c.requireChallenge(q)
		s.sendBack(w, r, c.refusal, q, q.Get("callback_url"), url.Values{})
	})
	s.route("POST /v1/auth/keys", "", s.other(func(r Request) (int, any) {
		var body map[string]string
		if json.Unmarshal([]byte(r.Body), &body) != nil || r.Header.Get("Content-Type") != "application/json" ||
			body["code_challenge_method"] != "S256" || !s.redeem(body["code"], body["code_verifier"]).Has("callback_url") {
			return http.StatusForbidden, object{"error": object{"code": http.StatusForbidden, "message": "Invalid code or code_verifier: " + r.Body}}
		}
		return http.StatusOK, object{"key": cmp.Or(s.settings().Key, SecretMark+"key")}
	}))
	s.route("GET /v1/key", Chat, s.other(func(Request) (int, any) { return http.StatusOK, object{"data": object{"limit": nil, "usage": 0}} }))
}
