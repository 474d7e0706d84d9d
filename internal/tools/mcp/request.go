package mcp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// requests are ours that are under way on one connection.
type requests struct {
	mu    sync.Mutex
	count int
	// busy ends when the count falls to 0.
	busy context.Context
	idle context.CancelFunc
	// questions counts those that the user has yet to answer, and answered is when the last one was.
	questions int
	answered  time.Time
}

func (r *requests) begin() (end func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count++; r.count == 1 {
		r.busy, r.idle = context.WithCancel(context.Background())
	}
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.count--; r.count == 0 {
			r.idle()
		}
	}
}

// asking returns a context for a question to the user, which ends once no request is under way.
func (r *requests) asking(ctx context.Context) (_ context.Context, done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	if r.count == 0 {
		cancel()
		return ctx, cancel
	}
	r.questions++
	stop := context.AfterFunc(r.busy, cancel)
	return ctx, func() {
		stop()
		cancel()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.questions, r.answered = r.questions-1, time.Now()
	}
}

// waitedForUser reports whether a question was open at any time since.
func (r *requests) waitedForUser(since time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.questions > 0 || r.answered.After(since)
}

// request starts the server again if it has died. It never repeats a request, which may have had its effect.
func request[R any](ctx context.Context, c *client, what string, send func(context.Context, *sdk.ClientSession) (*R, error)) (*R, error) {
	conn := c.connect()
	if err := conn.wait(ctx); err != nil {
		return nil, err
	}
	defer conn.requests.begin()()

	// The SDK ignores the context while it writes to a server that has stopped reading.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var result *R
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = send(ctx, conn.session)
		done <- err
	}()
	for {
		began := time.Now()
		select {
		case <-time.After(c.pool.callTimeout):
			if !conn.requests.waitedForUser(began) {
				c.fail(conn, fmt.Errorf("%s did not answer within %v", what, c.pool.callTimeout))
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-conn.ctx.Done():
			return nil, context.Cause(conn.ctx)
		case err := <-done:
			if err != nil && ctx.Err() == nil && (!isAnswer(err) || conn.remote.challenge() != nil) {
				c.fail(conn, fmt.Errorf("during %s: %w", what, err))
				return nil, context.Cause(conn.ctx)
			}
			return result, err
		}
	}
}

// isAnswer tells a server's own refusal from a broken connection. The SDK reports the latter too as a
// JSON-RPC error, with a code from -32003 to -32005.
func isAnswer(err error) bool {
	wire, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (wire.Code < -32005 || wire.Code > -32003)
}
