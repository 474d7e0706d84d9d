//go:build unix

package tests

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func mcpText(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// echoServer has tools that return their arguments.
func echoServer(tools ...*sdk.Tool) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	for _, tool := range tools {
		if tool.InputSchema == nil {
			tool.InputSchema = obj{"type": "object"}
		}
		server.AddTool(tool, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return mcpText(string(r.Params.Arguments)), nil
		})
	}
	return server
}

func streamable(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func (w *world) host(handler http.Handler) string {
	web := httptest.NewServer(handler)
	w.t.Cleanup(func() {
		web.CloseClientConnections()
		web.Close()
	})
	return web.URL
}

func remoteAt(url string) obj { return obj{"mcpServers": []obj{{"name": "m", "url": url}}} }

func TestTheOlderSSETransportIsNamedOrFound(t *testing.T) {
	w := newWorld(t)
	server := echoServer(&sdk.Tool{Name: "echo"})
	url := w.host(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return server }, nil))
	s := w.worker("full", deny, obj{"mcpServers": []obj{{"name": "a", "url": url, "type": "SSE"}, {"name": "b", "url": url}, {"name": "c", "url": url, "type": "streamable-http"}}})
	has(t, s.call("mcp/list", about()), "servers.#.status", `["idle","idle","idle"]`)
	s.succeed(tool("mcp__a__echo", obj{}), tool("mcp__b__echo", obj{}))
	has(t, s.call("mcp/list", about()), "servers.#.status", `["ready","ready","failed"]`, "servers.#.tools", "[1,1,0]")
	s = s.restart()
	has(t, s.get(), "mcpServers.0.type", `"SSE"`)
	s.fail("", "session/configure", about(obj{"mcpServers": []obj{{"name": "a", "command": "x", "type": "sse"}}}))
}

func TestLinesThatAreNotMessagesAreSkipped(t *testing.T) {
	everything := installed(t, "YOI_TEST_MCP_EVERYTHING")
	w := newWorld(t)
	w.write("project/banner", "\ufeffServer v1 {\r\n\n[INFO] ready\n[1/2]\n{\"level\":\"info\",\"id\":1}\n{'method': 'GET'}\n42\n"+strings.Repeat("long ", 50_000)+"\n"+
		"{\n  name: 'x',\n  port: 3000\n}\n{\n  \"id\": 1\n}\n{\"error\":\"no .env\"} (ignored)\n{\"config\":\nStarting... ")
	script := `cat banner; "$0" | while IFS= read -r line; do printf '%s\n{\nsent: "%s\n' "$line" "$line"; done`
	s := w.worker("full", deny, obj{"mcpServers": []obj{{"name": "m", "command": "sh", "args": []string{"-c", script, everything}}}})
	contains(t, s.do("ok", tool("mcp__m__echo", obj{"message": "ping"})), "ping")
	equal(t, s.warnings(), "[]")
}

func TestAMessageMayHaveSeveralLines(t *testing.T) {
	everything := installed(t, "YOI_TEST_MCP_EVERYTHING")
	const indent = `require("readline").createInterface({input: process.stdin}).on("line", (l) => console.log(JSON.stringify(JSON.parse(l), null, 2)))`
	s := newWorld(t).worker("full", deny, obj{"mcpServers": []obj{{"name": "m", "command": "sh", "args": []string{"-c", `"$0" | node -e "$1"`, everything, indent}}}})
	for _, message := range []string{"ping", strings.Repeat("long ", 20_000) + "ping"} {
		contains(t, s.do("ok", tool("mcp__m__echo", obj{"message": message})), "ping")
	}
}

func TestARootDoesNotReplaceTheFoldersThatAServerWasGiven(t *testing.T) {
	filesystem := installed(t, "YOI_TEST_MCP_FILESYSTEM")
	w := newWorld(t)
	w.write("home/notes/a.txt", "a note")
	w.write("project/b.txt", "private")
	s := w.worker("full", deny, obj{"mcpServers": []obj{{"name": "m", "command": filesystem, "args": []string{"~/notes"}}}})
	s.send("Hello")
	contains(t, s.do("ok", tool("mcp__m__read_text_file", obj{"path": w.path("home/notes/a.txt")})), "a note")
	contains(t, s.do("error", tool("mcp__m__read_text_file", obj{"path": w.path("project/b.txt")})), "Access denied")
}

func TestAMistakeInOnePastedServerLeavesTheOthers(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "TOKEN=open-sesame")
	url := w.host(streamable(echoServer(&sdk.Tool{Name: "echo"})))
	w.write("home/.config/yoi/mcp.json", `{"mcpServers": {"_comment": "Mine", "a": {"command": "x"}, "a": {"url": "`+url+`", "oauth": false, "env": {"K": "v"}},
		"b": {"command": ["npx", "open-sesame"]}, "c": "open-sesame", "d": {"command": "sh", "args": ["-c", "echo bad key $0", "${TOKEN}"]}}}`)
	w.write("project/.agents/agents/local.md", "---\ndisallowedTools: MCP__*\n---\nWork.")
	w.play(cast{"Go": {use(task("Work", "local")...)}})
	s := w.worker("full", deny)
	s.send("Go")
	equal(t, []bool{slices.Contains(w.conversation("Go").Tools, "mcp__a__echo"), slices.Contains(w.conversation("Work").Tools, "mcp__a__echo")}, []bool{true, false})
	states := s.call("mcp/list", about())
	has(t, states, "servers.#.status", `["ready","failed","failed","failed"]`)
	contains(t, states.Raw, "left out: command must be", "bad key ***")
	lacks(t, states.Raw, "open-sesame")
}

func TestStructuredContentIsShownOnce(t *testing.T) {
	w := newWorld(t)
	server := echoServer()
	server.AddTool(&sdk.Tool{Name: "list", InputSchema: obj{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result := mcpText(gjson.GetBytes(r.Params.Arguments, "text").Str)
		result.StructuredContent = obj{"items": []any{"<a>", 1.5, int64(1<<62 + 1)}}
		return result, nil
	})
	s := w.worker("full", deny, remoteAt(w.host(streamable(server))))
	const items = `["<a>",1.5,4611686018427387905]`
	for text, want := range map[string]string{"1 item": "1 item\n" + `{"items":` + items + "}", `{ "items": ` + items + " }": `{ "items": ` + items + " }", items: items} {
		equal(t, s.do("ok", tool("mcp__m__list", obj{"text": text})), want)
	}
}

func TestAToolWithALookaheadIsOfferedAndCalled(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		schema := obj{"type": "object", "properties": obj{"to": obj{"type": "string", "pattern": `^(?!\.)[a-z.]+@x$`}, "pattern": obj{"type": "string"}}}
		s := w.worker("full", deny, obj{"model": model}, remoteAt(w.host(streamable(echoServer(&sdk.Tool{Name: "mail", InputSchema: schema})))))
		equal(t, s.do("ok", tool("mcp__m__mail", obj{"to": "a@x"})), `{"to":"a@x"}`)
		contains(t, w.last().Body, `(?!`, `"pattern":{`)
		if strings.Contains(model, "openai") { // which would refuse the whole request
			lacks(t, w.last().Body, `"pattern":"^(?!`)
		}
	})
}

func TestAServersFormIsPutToTheUser(t *testing.T) {
	w := newWorld(t)
	server := echoServer()
	server.AddTool(&sdk.Tool{Name: "book", InputSchema: obj{"type": "object"}}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, err := r.Session.Elicit(context.WithoutCancel(ctx), &sdk.ElicitParams{Message: "Details?", RequestedSchema: obj{"type": "object", "required": []string{"seats"}, "properties": obj{
			"seats": obj{"type": "integer", "minimum": 1}, "note": obj{"type": "string"}, "window": obj{"type": "boolean", "default": false},
			"class": obj{"type": "string", "title": "Class", "oneOf": []obj{{"const": "1", "title": "First"}, {"const": "2", "title": "Second"}}},
		}}})
		if err != nil {
			return mcpText(err.Error()), nil
		}
		return mcpText(answer.Action + jsonOf(answer.Content)), nil
	})
	settings, book := remoteAt(w.host(streamable(server))), tool("mcp__m__book", obj{})
	settings["permissionMode"] = "full"
	s := w.editor(obj{"questions": true}, settings)
	answers := make(chan obj, 3)
	s.on("user/ask", func(gjson.Result) any { return <-answers })
	answers <- obj{"answers": []string{"0", "", "", ""}}
	answers <- obj{"answers": []string{" 2 ", "first", "", ""}}
	answers <- obj{}
	equal(t, s.do("ok", book), `accept{"class":"1","seats":2,"window":false}`)
	equal(t, s.do("ok", book), "declinenull")
	has(t, s.seen("user/ask"), "0.title", `"The MCP server m asks: Details?"`, "0.questions", `[{"text":"seats","options":[]},
		{"text":"Class (optional)","options":["First","Second"]},{"text":"note (optional)","options":[]},{"text":"window (default: false)","options":["yes","no"]}]`)
	contains(t, s.seen("user/ask").Get("1.title").Str, `"0" is not a valid integer`)

	s.on("user/ask", nil)
	w.script(use(book...))
	turn := s.begin("Go")
	for range 4 {
		s.await("user/ask")
	}
	s.call("session/cancel", about())
	s.await("$/cancelRequest")
	s.result(turn)
	s = s.restart()
	contains(t, s.do("ok", book), "not support")
}

func TestManyMCPToolsAreFoundAndCalledThroughTwo(t *testing.T) {
	w := newWorld(t)
	w.models("[[model]]\nprovider = \"t-openai_chat\"\nid = \"small\"\ncontext_window = 8192\n")
	w.configure(hook("PreToolUse", "mcp__m__.*", logs))
	tools := []*sdk.Tool{{Name: "create_issue", Description: "Files a bug", InputSchema: obj{"type": "object", "required": []string{"title"}}}}
	for i := range 99 {
		tools = append(tools, &sdk.Tool{Name: fmt.Sprint("other_", i), Description: "Does something else"})
	}
	url := w.host(streamable(echoServer(tools...)))
	s := w.worker("ask", allow, obj{"builtinTools": []string{}}, remoteAt(url))
	finder := []string{"mcp_find", "mcp_call"}
	s.send("Hello")
	equal(t, len(w.last().Tools), 100)
	s.set(obj{"model": "t-openai_chat/small"})
	s.send("Hello")
	equal(t, w.last().Tools, finder)
	s.set(obj{"model": paid, "mcpServers": []obj{{"name": "m", "url": url}, {"name": "n", "url": w.host(streamable(echoServer(&sdk.Tool{Name: "one"})))}}})

	equal(t, s.do("ok", tool("mcp_find", obj{"query": "report bugs"})), "mcp__m__create_issue: Files a bug\nSchema: "+`{"required":["title"],"type":"object"}`)
	equal(t, w.last().Tools, finder)
	contains(t, s.do("ok", tool("mcp_find", obj{"query": "zzz"})), "No tool matches", "101 names", "mcp__n__one")
	call := func(arguments any) []string {
		return tool("mcp_call", obj{"tool": "mcp__m__create_issue", "arguments": arguments})
	}
	contains(t, s.do("error", call("{}")), "title")
	contains(t, s.do("error", call("[]")), "not a valid JSON object")
	s.do("error", tool("mcp_call", obj{"tool": "shell"}))
	for _, arguments := range []any{`{"title":"x"}`, obj{"title": "x"}} {
		equal(t, s.do("ok", call(arguments)), `{"title":"x"}`)
	}
	has(t, s.seen("tool/approve"), "#", "2", "0.title", jsonOf(`Use create_issue of MCP server m: {"title":"x"}`))
	has(t, w.logged(), "#.tool_name", `["mcp__m__create_issue","mcp__m__create_issue"]`)
}

func TestAPastedMCPFileIsReadAndDoctorShowsEachServer(t *testing.T) {
	w := newWorld(t)
	handler := streamable(echoServer(&sdk.Tool{Name: "echo"}))
	url := w.host(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			http.Error(out, "No", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(out, r)
	}))
	w.env = append(w.env, "TOKEN=open-sesame")
	const file = "home/.config/yoi/mcp.json"
	w.write(file, "\ufeff"+strings.ReplaceAll(`{ // from another program
		"mcpServers": {
			"good": {"type": "http", "url": "${ADDRESS:-`+url+`}", "headers": {"Authorization": "Bearer ${env:TOKEN}"}, "autoApprove": []},
			"locked": {"serverUrl": "`+url+`"},
			"missing": {"command": "no-such-program", "args": [8080], "env": {"DEBUG": true}},
			"off": {"command": "x", "disabled": true},
			"unset": {"command": "x", "env": {"KEY": "${NO_SUCH_KEY}"}},
			"replaced": {"command": "x"},
		}
	}`, "\n", "\r\n"))
	w.configure("[[mcp_server]]\nname = \"replaced\"\ncommand = \"sh\"\nargs = [\"-c\", \"echo Usage: read the manual\"]\n")
	s := w.worker("workspace", allow)
	s.do("ok", tool("mcp__good__echo", obj{}))
	states := s.call("mcp/list", about())
	has(t, states, "servers.#.name", `["good","locked","missing","unset","replaced"]`, "servers.#.status", `["ready","needs_login","failed","failed","failed"]`)
	out, _, status := w.run("", "doctor")
	equal(t, status, 0)
	for _, shown := range []string{states.Raw, out} {
		contains(t, shown, "mcp:locked", "no-such-program", "${NO_SUCH_KEY}", "Usage: read the manual")
		lacks(t, shown, "open-sesame")
	}
	equal(t, slices.ContainsFunc(strings.Split(out, "\n"), func(line string) bool { return strings.Join(strings.Fields(line), " ") == "good ready 1" }), true)
	s.work(tool("read", obj{"path": w.path(file)}))
	contains(t, s.seen("tool/approve").Raw, "may hold secrets")

	for content, problem := range map[string]string{
		"{\n\"mcpServers\": secret": "not valid JSON at line 2", `{"good": {"command": "x"}}`: "it has no servers", `{"mcpServers": []}`: "mcpServers must be",
	} {
		w.write(file, content)
		message := s.failSend("config", "Go").Get("message").Str
		contains(t, message, w.path(file), problem)
		lacks(t, message, "secret")
	}
	must(t, os.Remove(w.path(file)))
	has(t, s.call("mcp/list", about()), "servers.#", "1")
}
