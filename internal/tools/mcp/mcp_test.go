//go:build unix

package mcp

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/toolstest"
	"yoi/llm"
	"yoi/worker"
)

func TestMain(m *testing.M) {
	tools.SandboxMain()
	if os.Getenv("BE_SERVER") != "" {
		newServer(nil).Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	os.Exit(m.Run())
}

// newServer's wait tool sends on events when it starts and when it is cancelled.
func newServer(events chan<- string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	say := func(s string) *sdk.CallToolResult {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: s}}}
	}
	add := func(name string, run func(ctx context.Context, input string) *sdk.CallToolResult) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}},
			func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				if result := run(ctx, string(r.Params.Arguments)); result != nil {
					return result, nil
				}
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "not like that"}
			})
	}
	add("echo", func(_ context.Context, input string) *sdk.CallToolResult { return say(input) })
	add("pid", func(context.Context, string) *sdk.CallToolResult { return say(strconv.Itoa(os.Getpid())) })
	add("env", func(context.Context, string) *sdk.CallToolResult { return say("key=" + os.Getenv("OUR_KEY")) })
	add("long", func(context.Context, string) *sdk.CallToolResult { return say(strings.Repeat("é", 1<<20)) })
	add("refuse", func(context.Context, string) *sdk.CallToolResult { return nil })
	add("die", func(context.Context, string) *sdk.CallToolResult { os.Exit(3); return nil })
	add("fail", func(context.Context, string) *sdk.CallToolResult {
		result := say("broken")
		result.IsError = true
		return result
	})
	add("image", func(context.Context, string) *sdk.CallToolResult {
		var data bytes.Buffer
		png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2)))
		return &sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{Data: data.Bytes(), MIMEType: "image/jpeg"},
			&sdk.ImageContent{Data: []byte("text"), MIMEType: "image/png"},
		}}
	})
	add("wait", func(ctx context.Context, _ string) *sdk.CallToolResult {
		if events != nil {
			events <- "started"
			defer func() { events <- "cancelled" }()
		}
		<-ctx.Done()
		return say("")
	})
	return server
}

func stdioServer(t *testing.T) protocol.MCPServer {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return protocol.MCPServer{Name: "s", Command: self, Env: map[string]string{"BE_SERVER": "1"}}
}

func httpServer(t *testing.T, handler http.Handler) protocol.MCPServer {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Token") != "open sesame" {
			http.Error(w, "who?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return protocol.MCPServer{Name: "s", URL: web.URL, Headers: map[string]string{"X-Token": "open sesame"}}
}

func serve(server *sdk.Server) http.Handler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil)
}

func newPool(t *testing.T) (*Pool, *toolstest.Host) {
	host := &toolstest.Host{Is: protocol.ModeFull}
	cwd, config := t.TempDir(), tools.Config{StateDir: t.TempDir(), SecretEnv: []string{"OUR_KEY"}}
	pool := NewPool(cwd, config, host)
	t.Cleanup(pool.Close)
	return pool, host
}

// toolsOf starts servers, and returns their tools as a turn has them.
func toolsOf(t *testing.T, pool *Pool, servers []protocol.MCPServer) (bound []worker.Tool) {
	workspace := tools.Open(pool.cwd, pool.config, pool.host.(tools.Host))
	for _, offer := range pool.Offers(t.Context(), servers) {
		for _, tool := range offer.Tools {
			bound = append(bound, workspace.Bind(tool))
		}
	}
	return bound
}

func expect(t *testing.T, among []worker.Tool, name, input string, status worker.ToolStatus, want string) string {
	t.Helper()
	result := toolstest.Run(t.Context(), among, "mcp__s__"+name, input, nil)
	got := llm.JoinText(result.Content, "")
	if result.Status != status || !strings.Contains(got, want) {
		t.Fatalf("%s: got %s %.300q, want %s with %q", name, result.Status, got, status, want)
	}
	return got
}

func TestResults(t *testing.T) {
	for name, server := range map[string]protocol.MCPServer{"stdio": stdioServer(t), "http": httpServer(t, serve(newServer(nil)))} {
		t.Run(name, func(t *testing.T) {
			pool, host := newPool(t)
			list := toolsOf(t, pool, []protocol.MCPServer{server})
			if len(list) != 9 || !slices.IsSortedFunc(list, func(a, b worker.Tool) int { return strings.Compare(a.Name, b.Name) }) {
				t.Fatal(list, host.Warnings())
			}
			expect(t, list, "echo", `{"n":12345678901234567890}`, worker.ToolOK, `{"n":12345678901234567890}`)
			expect(t, list, "fail", `{}`, worker.ToolError, "broken")
			expect(t, list, "refuse", `{}`, worker.ToolError, "not like that")
			if long := expect(t, list, "long", `{}`, worker.ToolOK, "bytes left out"); len(long) > 16000 {
				t.Error(len(long))
			}
			content := toolstest.Run(t.Context(), list, "mcp__s__image", `{}`, nil).Content
			if len(content) != 2 || !strings.Contains(content[0].Text, "left out") || content[1].MediaType != "image/png" {
				t.Error(content)
			}
			pool.Close()
			if len(host.Warnings()) != 0 {
				t.Error(host.Warnings())
			}
		})
	}
}

func TestModes(t *testing.T) {
	t.Setenv("OUR_KEY", "secret")
	pool, host := newPool(t)
	list := toolsOf(t, pool, []protocol.MCPServer{stdioServer(t)})
	for mode, asks := range map[protocol.PermissionMode]int{protocol.ModeReadOnly: 0, protocol.ModeAsk: 1, protocol.ModeWorkspace: 1} {
		host.Is, host.Asked = mode, nil
		if expect(t, list, "env", `{}`, worker.ToolDenied, ""); len(host.Asked) != asks {
			t.Errorf("%s asked %d times", mode, len(host.Asked))
		}
	}
	host.Is, host.Answer = protocol.ModeAsk, toolstest.Allow
	if got := expect(t, list, "env", `{}`, worker.ToolOK, ""); got != "key=" {
		t.Error(got)
	}
}

func TestCancelReachesTheServer(t *testing.T) {
	events := make(chan string, 2)
	server := httpServer(t, serve(newServer(events)))
	pool, _ := newPool(t)
	list := toolsOf(t, pool, []protocol.MCPServer{server})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-events; cancel() }()
	if result := toolstest.Run(ctx, list, "mcp__s__wait", `{}`, nil); result.Status != worker.ToolCancelled {
		t.Fatal(result)
	}
	<-events
	expect(t, list, "echo", `{}`, worker.ToolOK, "{}")
}

func TestServerThatDiesOrHangsIsRestarted(t *testing.T) {
	for _, fault := range []string{"die", "wait"} {
		pool, host := newPool(t)
		servers := []protocol.MCPServer{stdioServer(t)}
		list := toolsOf(t, pool, servers)
		before := expect(t, list, "pid", `{}`, worker.ToolOK, "")
		if fault == "wait" {
			pool.callTimeout = 10 * time.Millisecond
		}
		expect(t, list, fault, `{}`, worker.ToolError, `MCP server "s" failed`)
		pool.callTimeout = time.Minute
		list = toolsOf(t, pool, servers)
		after := expect(t, list, "pid", `{}`, worker.ToolOK, "")
		if before == after || len(host.Warnings()) != 1 {
			t.Error(fault, before, after, host.Warnings())
		}
		toolsOf(t, pool, nil)
		for _, id := range []string{before, after} {
			if pid, _ := strconv.Atoi(id); !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
				t.Error("a server that is no longer listed still runs")
			}
		}
	}
}

func TestHTTPServerThatForgetsUsIsReconnected(t *testing.T) {
	var handler atomic.Value
	handler.Store(serve(newServer(nil)))
	server := httpServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().(http.Handler).ServeHTTP(w, r) }))
	pool, _ := newPool(t)
	list := toolsOf(t, pool, []protocol.MCPServer{server})
	handler.Store(serve(newServer(nil)))
	toolstest.Run(t.Context(), list, "mcp__s__echo", `{}`, nil) // finds out
	expect(t, list, "echo", `{}`, worker.ToolOK, "{}")
}

func TestServerThatCannotStartCostsOneWarning(t *testing.T) {
	hang := httpServer(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	for _, c := range []struct {
		server protocol.MCPServer
		want   string
	}{
		{protocol.MCPServer{Name: "s", Command: "no-such-program"}, "not found"},
		{protocol.MCPServer{Name: "s", Command: "sh", Args: []string{"-c", "echo bad token $T >&2; exit 7"}, Env: map[string]string{"T": "0123456789"}}, "exit status 7; it printed: bad token ***"},
		{protocol.MCPServer{Name: "s", URL: hang.URL + "/?key=0123456789"}, "needs a sign-in"},
		{protocol.MCPServer{Name: "s", URL: hang.URL + "/?key=0123456789", Headers: map[string]string{"X-Token": "wrong"}}, "Unauthorized"},
		{protocol.MCPServer{Name: "s", Command: "sleep", Args: []string{"600"}}, "did not start"},
		{hang, "did not start"},
	} {
		pool, host := newPool(t)
		if c.want == "did not start" {
			pool.startTimeout = 50 * time.Millisecond
		}
		for range 3 {
			if list := toolsOf(t, pool, []protocol.MCPServer{c.server}); list != nil {
				t.Error(list)
			}
		}
		pool.Close()
		if got := host.Warnings(); len(got) != 1 || !strings.Contains(got[0], c.want) || strings.Contains(got[0], "0123456789") {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestNamesAreLegalAndDistinct(t *testing.T) {
	legal, seen := regexp.MustCompile(`^[a-z][\w-]{0,63}$`), map[string]bool{}
	long := strings.Repeat("x", 100)
	for _, pair := range [][2]string{{"a", "b.c"}, {"a", "b_c"}, {"a__b", "c"}, {"a", "b__c"}, {"a_", "b"}, {"a", "_b"}, {"日本", "語"}, {"中国", "語"}, {"a", long + "1"}, {"a", long + "2"}} {
		name := legalName(pair[0], pair[1])
		if !legal.MatchString(name) || seen[name] {
			t.Error(pair, name)
		}
		seen[name] = true
	}
}

func TestValidate(t *testing.T) {
	for key, server := range map[string]protocol.MCPServer{
		"name": {Command: "x"}, "command": {Name: "a"}, "url": {Name: "a", URL: "localhost:80"},
		"env":     {Name: "a", Command: "x", Env: map[string]string{"A=B": ""}},
		"headers": {Name: "a", URL: "http://localhost", Headers: map[string]string{"A": "b\r\nC: d"}},
	} {
		if err := server.Validate(); err == nil || !strings.HasPrefix(err.Error(), key+":") {
			t.Error(key, err)
		}
	}
}
