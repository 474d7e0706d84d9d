package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/files"
	"yoi/internal/protocol"
	"yoi/internal/version"
)

// A client is our side of one server, through any number of connections.
type client struct {
	pool   *Pool
	server protocol.MCPServer
	// life ends with the client, and running counts its connections.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// failure is set from a warning until the server next starts.
	failure atomic.Pointer[failure]
	// stale is set when its tools or prompts have changed.
	stale atomic.Bool
	// known outlives a connection, so that a death does not change what the model is offered.
	known atomic.Pointer[Offer]

	mu      sync.Mutex
	current *connection
}

// A failure is why a server cannot be used.
type failure struct {
	message string
	// challenge is set if it wants a sign-in.
	challenge *challenge
}

// A connection is one run of a server. Its context's cause says why it ended.
type connection struct {
	ctx  context.Context
	stop context.CancelCauseFunc
	// ready is closed once session is set.
	ready   chan struct{}
	session *sdk.ClientSession
	// remote is nil for a command.
	remote   *remote
	requests requests
}

func newClient(pool *Pool, server protocol.MCPServer) *client {
	c := &client{pool: pool, server: server}
	c.life, c.end = context.WithCancel(context.Background())
	return c
}

func (c *client) close() {
	c.mu.Lock()
	c.end()
	c.mu.Unlock()
	c.running.Wait()
}

// updateOffer waits only for a server's first start, and for the first after a sign-in. One that failed is otherwise
// tried again in the background.
func (c *client) updateOffer(ctx context.Context) {
	switch failed := c.failure.Load(); {
	case failed != nil && failed.challenge != nil && failed.challenge.token != c.pool.vault.read(c.server.URL).AccessToken:
		_ = c.reconnect().wait(ctx) // a failure has been reported
	case failed != nil && c.known.Load() == nil:
		c.connect()
	case c.known.Load() == nil:
		_ = c.connect().wait(ctx)
	case failed == nil && c.stale.Swap(false):
		c.refresh(ctx)
	}
}

func (c *client) state() protocol.MCPState {
	state := protocol.MCPState{Name: c.server.Name, Status: protocol.MCPIdle}
	if known := c.known.Load(); known != nil {
		state.Status, state.Tools = protocol.MCPReady, len(known.Tools)
	}
	if failed := c.failure.Load(); failed != nil {
		if state.Status, state.Message = protocol.MCPFailed, failed.message; failed.challenge != nil {
			state.Status = protocol.MCPNeedsLogin
		}
	}
	return state
}

func (c *client) refresh(ctx context.Context) {
	conn := c.connect()
	if conn.wait(ctx) != nil {
		return
	}
	limited, cancel := context.WithTimeout(ctx, c.pool.startTimeout)
	defer cancel()
	if err := c.list(limited, conn.session); ctx.Err() != nil {
		c.stale.Store(true)
	} else if err != nil {
		c.fail(conn, err)
	}
}

// connect returns the live connection, or starts one.
func (c *client) connect() *connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.ctx.Err() != nil {
		conn := &connection{ready: make(chan struct{})}
		if address, err := url.Parse(c.server.URL); err == nil && c.server.URL != "" {
			conn.remote = &remote{server: c.server, origin: address, vault: &c.pool.vault}
		}
		conn.ctx, conn.stop = context.WithCancelCause(c.life)
		if c.life.Err() == nil {
			c.running.Go(func() { c.run(conn) })
		}
		c.current = conn
	}
	return c.current
}

// reconnect starts a connection in place of one that may have begun before a sign-in.
func (c *client) reconnect() *connection {
	c.mu.Lock()
	if c.current != nil {
		c.current.stop(errors.New("the connection was replaced after a sign-in"))
	}
	c.mu.Unlock()
	return c.connect()
}

func (conn *connection) wait(ctx context.Context) error {
	select {
	case <-conn.ready:
		return nil
	case <-conn.ctx.Done():
		return context.Cause(conn.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// fail ends a connection, with one warning for any run of failures of one kind.
func (c *client) fail(conn *connection, err error) {
	now, code := &failure{mask(c.server, fmt.Sprintf("MCP server %q failed: %v", c.server.Name, err)), conn.remote.challenge()}, "mcp_failed"
	if now.challenge != nil {
		code, now.message = "mcp_needs_login", fmt.Sprintf("MCP server %q needs a sign-in; run `yoi-server login %q`, with its URL in place of the name if it comes from your editor", c.server.Name, "mcp:"+c.server.Name)
	}
	if conn.ctx.Err() == nil {
		if before := c.failure.Swap(now); before == nil || (before.challenge == nil) != (now.challenge == nil) {
			c.pool.host.Warn(code, now.message)
		}
	}
	conn.stop(errors.New(now.message))
}

// run lasts as long as the connection.
func (c *client) run(conn *connection) {
	timer := time.AfterFunc(c.pool.startTimeout, func() {
		c.fail(conn, fmt.Errorf("it did not start within %v", c.pool.startTimeout))
	})
	defer timer.Stop()
	session, explain, err := c.dial(conn)
	if err == nil {
		context.AfterFunc(conn.ctx, func() { _ = session.Close() })
		err = c.list(conn.ctx, session)
	}
	if err == nil && timer.Stop() {
		conn.session = session
		c.failure.Store(nil)
		close(conn.ready)
		err = errors.Join(errors.New("the connection ended"), session.Wait())
	}
	c.fail(conn, explain(err))
}

// greet opens a session over a transport.
func (c *client) greet(conn *connection, transport sdk.Transport) (*sdk.ClientSession, error) {
	options := &sdk.ClientOptions{
		Capabilities:             &sdk.ClientCapabilities{},
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { c.stale.Store(true) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { c.stale.Store(true) },
	}
	if c.pool.host.CanAsk() {
		options.ElicitationHandler = func(ctx context.Context, r *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return c.elicit(ctx, conn, r.Params)
		}
	}
	// Some servers take the roots in place of the folders that the user gave them, which would change what they can reach.
	cwd := c.pool.cwd
	hasRoot := cwd != "" && !slices.ContainsFunc(c.server.Args, func(argument string) bool { return namesFolder(cwd, argument) })
	if hasRoot {
		options.Capabilities.RootsV2 = &sdk.RootCapabilities{} //nolint:staticcheck // deprecated, but servers still ask for roots
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "yoi-server", Version: version.Number}, options)
	if hasRoot {
		client.AddRoots(&sdk.Root{Name: filepath.Base(cwd), URI: files.URI(cwd)}) //nolint:staticcheck // as above
	}
	return client.Connect(conn.ctx, transport, nil)
}

// namesFolder reports an argument such as "~/notes" or "--allow=src".
func namesFolder(cwd, argument string) bool {
	if strings.HasPrefix(argument, "-") {
		_, argument, _ = strings.Cut(argument, "=")
	}
	info, err := os.Stat(files.Abs(cwd, argument))
	return argument != "" && err == nil && info.IsDir()
}
