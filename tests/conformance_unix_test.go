//go:build unix

package tests

import (
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// nonconforming has the scenarios of the MCP conformance suite that do not pass. docs/mcp.md lists them too.
var nonconforming = []string{
	"auth/2025-03-26-oauth-metadata-backcompat", "auth/client-credentials-jwt", "auth/client-credentials-basic", "auth/cross-app-access-complete-flow",
}

// browse follows a sign-in page's redirects, as the browser of a user who agrees does.
func browse(t testing.TB, page string) {
	response, err := http.Get(page)
	must(t, err)
	io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

// login runs mcp/login, and returns its whole response.
func (s *server) login(name string) gjson.Result {
	opened := len(s.seen("auth/open").Array())
	id := s.post("mcp/login", about(obj{"name": name}))
	s.expect("a page or a reply", func() bool {
		count := 0
		for _, m := range s.messages {
			if m.Get("method").Str == "auth/open" {
				count++
			}
		}
		return count > opened || s.replies[jsonOf(id)].Exists()
	})
	if pages := s.seen("auth/open").Array(); len(pages) > opened {
		browse(s.t, pages[opened].Get("url").Str)
	}
	return s.reply(id)
}

func TestTheMCPConformanceSuitesClientScenarios(t *testing.T) {
	t.Parallel()
	node, suite := installed(t, "YOI_TEST_NODE"), installed(t, "YOI_TEST_MCP_CONFORMANCE")
	listed, err := exec.Command(node, suite, "list", "--client").Output()
	must(t, err)
	scenarios := regexp.MustCompile(`(?m)^\s+- (\S+)`).FindAllStringSubmatch(string(listed), -1)
	equal(t, len(scenarios), 26)
	contains(t, readRepo(t, "docs/mcp.md"), nonconforming...)
	for _, scenario := range scenarios {
		t.Run(scenario[1], func(t *testing.T) {
			name, w := scenario[1], newSerialWorld(t) // one at a time, because a scenario measures a delay
			// The suite runs a program, which here hands the server's address to the test and waits for it.
			w.sh("mkfifo address finished")
			w.write("project/client", `printf '{"url":"%s","context":%s}' "$1" "${MCP_CONFORMANCE_CONTEXT:-null}" > address; cat finished`)
			var report strings.Builder
			run := exec.CommandContext(w.ctx(), node, suite, "client", "--scenario", name, "--timeout", "120000", "--command", "sh client")
			run.Dir, run.Stdout, run.Stderr = w.cwd, &report, &report
			must(t, run.Start())
			s := w.useMCPServer(name, gjson.Parse(w.read("project/address")))
			s.finish()
			w.write("project/finished", "")
			if passed := run.Wait() == nil; passed == slices.Contains(nonconforming, name) {
				t.Errorf("passed is %v:\n%s\n%s", passed, s.seen("session/warning").Raw, report.String())
			}
		})
	}
}

// useMCPServer is a user who calls each of a server's tools, and signs in when told to.
func (w *world) useMCPServer(scenario string, given gjson.Result) *server {
	server := obj{"name": "c", "url": given.Get("url").Str}
	switch scenario {
	case "auth/pre-registration":
		server["oauth"] = obj{"id": given.Get("context.client_id").Str, "secret": given.Get("context.client_secret").Str}
	case "auth/basic-cimd":
		server["oauth"] = obj{"id": "https://conformance-test.local/client-metadata.json"}
	}
	s := w.editor(obj{"questions": true}, obj{"permissionMode": "full", "builtinTools": []string{}, "mcpServers": []obj{server}})
	s.on("user/ask", func(p gjson.Result) any { return obj{"answers": make([]string, p.Get("questions.#").Int())} })
	for range 3 {
		s.send("Connect")
		for _, name := range w.last().Tools {
			if name == "mcp__c__add_numbers" {
				s.work(tool(name, obj{"a": 2, "b": 3}))
			} else {
				s.work(tool(name, obj{}))
			}
		}
		if s.call("mcp/list", about()).Get("servers.0.status").Str != "needs_login" || s.login("c").Get("error").Exists() {
			break
		}
	}
	return s
}
