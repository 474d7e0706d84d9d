//go:build unix

package tests

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A guardedServer is an MCP server with its own issuer, which takes each refresh token once.
type guardedServer struct {
	url string

	mu                      sync.Mutex
	verifier                string
	access, refresh         string
	issued, renewed, reused int
	refusing                bool
}

func (g *guardedServer) change(f func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	f()
}

func (w *world) guardedServer(inner http.Handler) *guardedServer {
	g, mux := &guardedServer{}, http.NewServeMux()
	serve := func(path string, answer func(*http.Request) (int, obj)) {
		mux.HandleFunc(path, func(out http.ResponseWriter, r *http.Request) {
			g.change(func() {
				status, body := answer(r)
				out.Header().Set("Content-Type", "application/json")
				out.WriteHeader(status)
				io.WriteString(out, jsonOf(body))
			})
		})
	}
	serve("/resource", func(*http.Request) (int, obj) {
		return 200, obj{"resource": g.url + "/mcp", "authorization_servers": []string{g.url}}
	})
	serve("/.well-known/oauth-authorization-server", func(*http.Request) (int, obj) {
		return 200, obj{
			"issuer": g.url, "authorization_endpoint": g.url + "/authorize", "token_endpoint": g.url + "/token", "registration_endpoint": g.url + "/register",
			"code_challenge_methods_supported": []string{"S256"}, "response_types_supported": []string{"code"},
		}
	})
	serve("/register", func(*http.Request) (int, obj) {
		return 201, obj{"client_id": "client", "token_endpoint_auth_method": "none"}
	})
	serve("/token", func(r *http.Request) (int, obj) {
		proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
		switch renewal := r.FormValue("grant_type") == "refresh_token"; {
		case renewal && r.FormValue("refresh_token") == g.refresh:
			g.renewed++
		case renewal, base64.RawURLEncoding.EncodeToString(proof[:]) != g.verifier:
			g.reused++
			return 400, obj{"error": "invalid_grant"}
		}
		g.issued++
		g.access, g.refresh = fmt.Sprint("secret-access-", g.issued), fmt.Sprint("secret-refresh-", g.issued)
		return 200, obj{"access_token": g.access, "refresh_token": g.refresh, "token_type": "Bearer", "expires_in": 3600}
	})
	mux.HandleFunc("/authorize", func(out http.ResponseWriter, r *http.Request) {
		back := url.Values{"state": {r.FormValue("state")}, "code": {"code"}}
		g.change(func() {
			if g.verifier = r.FormValue("code_challenge"); g.refusing {
				back = url.Values{"state": back["state"], "error": {"access_denied"}}
			}
		})
		http.Redirect(out, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/mcp", func(out http.ResponseWriter, r *http.Request) {
		known := false
		if g.change(func() { known = g.access != "" && r.Header.Get("Authorization") == "Bearer "+g.access }); known {
			inner.ServeHTTP(out, r)
			return
		}
		out.Header().Set("WWW-Authenticate", `Bearer resource_metadata="`+g.url+`/resource"`)
		out.WriteHeader(http.StatusUnauthorized)
	})
	g.change(func() { g.url = w.host(mux) })
	return g
}

var echoCall = []string{"mcp__m__echo", "{}"}

func TestASignInIsSharedAndRenewedOnce(t *testing.T) {
	t.Parallel()
	server := echoServer(&sdk.Tool{Name: "echo"})
	for transport, handler := range map[string]http.Handler{"http": streamable(server), "sse": sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil)} {
		t.Run(transport, func(t *testing.T) {
			w := newWorld(t)
			g := w.guardedServer(handler)
			w.configure(fmt.Sprintf("[[mcp_server]]\nname = \"m\"\ntype = %q\nurl = \"%s/mcp\"\n", transport, g.url))
			s := w.worker("full", deny)
			s.send("Hello")
			equal(t, s.warnings(), `["mcp_needs_login"]`)
			has(t, s.seen("auth/open"), "#", "0")
			has(t, s.login("m"), "result.servers", `[{"name":"m","status":"ready","tools":1}]`)
			s.do("ok", echoCall)

			// Three processes find the token refused at once.
			g.change(func() { g.access = "" })
			var group sync.WaitGroup
			for range 3 {
				group.Go(func() {
					out, _, _ := w.run("", "doctor")
					contains(t, strings.Join(strings.Fields(out), " "), " m ready 1")
				})
			}
			group.Wait()
			s.do("ok", echoCall)
			g.change(func() { equal(t, [2]int{g.renewed, g.reused}, [2]int{1, 0}) })

			g.change(func() { g.access, g.refresh = "", "revoked" })
			contains(t, s.do("error", echoCall), "needs a sign-in")
			has(t, s.call("mcp/list", about()), "servers.0.status", `"needs_login"`)
			for _, m := range s.all() {
				lacks(t, m.Raw, "secret-")
			}
			files, _ := filepath.Glob(w.state + "/mcp-logins/*.json")
			info, err := os.Stat(files[0])
			must(t, err)
			equal(t, info.Mode(), 0o600)
		})
	}
}

func TestTheLoginCommandSignsInForARunningSession(t *testing.T) {
	w := newWorld(t)
	g := w.guardedServer(streamable(echoServer(&sdk.Tool{Name: "echo"})))
	w.write("home/.config/yoi/mcp.json", jsonOf(obj{"mcpServers": obj{"m": obj{"url": g.url + "/mcp"}, "openai": obj{"command": "x"}}}))
	s := w.worker("full", deny)
	s.send("Hello")

	for _, c := range []struct{ argument, shown string }{{"m", "m"}, {g.url + "/mcp", strings.TrimPrefix(g.url, "http://")}} {
		login := w.command("login", c.argument)
		stderr, err := login.StderrPipe()
		must(t, err)
		must(t, login.Start())
		lines := bufio.NewScanner(stderr)
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "http") {
			continue
		}
		browse(t, lines.Text())
		lines.Scan()
		equal(t, lines.Text(), "You are signed in to "+c.shown+", which has 1 tools.")
		must(t, login.Wait())
		s.do("ok", echoCall)
	}

	for _, c := range [][3]string{{"logout", "m", "is removed"}, {"logout", "m", "no stored sign-in"}, {"login", "mcp:openai", "is a command"}, {"login", "mcp:x", "no MCP server"}} {
		_, said, _ := w.run("", c[0], c[1])
		contains(t, said, c[2])
	}
	s.do("error", echoCall)
}

func TestASignInCanBeRefusedOrCancelled(t *testing.T) {
	w := newWorld(t)
	g := w.guardedServer(streamable(echoServer()))
	s := w.open(remoteAt(g.url + "/mcp"))
	s.fail("", "mcp/login", about(obj{"name": "other"}))
	id := s.post("mcp/login", about(obj{"name": "m"}))
	page, err := url.Parse(s.await("auth/open").Get("params.url").Str)
	must(t, err)
	callback := page.Query().Get("redirect_uri")
	browse(t, callback+"?state=other&code=x") // which is not this sign-in's
	s.call("$/cancelRequest", obj{"id": id})
	has(t, s.result(id), "servers.0.status", `"idle"`)

	g.change(func() { g.refusing = true })
	refused := s.login("m")
	has(t, refused, "error.data.kind", `"auth"`)
	contains(t, refused.Raw, "access_denied")
	g.change(func() { equal(t, g.issued, 0) })
}
