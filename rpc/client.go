package rpc

import (
	"context"
	"errors"
	"fmt"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

// client is the session.Client at the other end of the connection.
type client struct{ *server }

func (c client) Notify(n protocol.Notification) { c.conn.Notify(n.Method(), n) }

func (s *server) announce(a protocol.Announcement) { s.conn.Notify(a.Announces(), a) }

func (c client) Capabilities() protocol.Capabilities { return *c.capabilities.Load() }

func (c client) CallTool(ctx context.Context, p protocol.ToolCallParams) (protocol.ToolCallResult, error) {
	return ask[protocol.ToolCallResult](ctx, c.conn, "tool/call", p)
}

func (c client) Approve(ctx context.Context, p protocol.ApproveParams) (protocol.ApproveResult, error) {
	answer, err := ask[protocol.ApproveResult](ctx, c.conn, "tool/approve", p)
	if err == nil {
		err = strictjson.OneOf("decision", answer.Decision, protocol.Allow, protocol.AllowSession, protocol.Deny)
	}
	return answer, err
}

func (c client) Ask(ctx context.Context, p protocol.AskParams) (protocol.AskResult, error) {
	return ask[protocol.AskResult](ctx, c.conn, "user/ask", p)
}

func (c client) ReadFile(ctx context.Context, p protocol.ReadParams) (protocol.ReadResult, error) {
	return orDisk(ask[protocol.ReadResult](ctx, c.conn, "fs/read", p))
}

func (c client) WriteFile(ctx context.Context, p protocol.WriteParams) (protocol.WriteResult, error) {
	return orDisk(ask[protocol.WriteResult](ctx, c.conn, "fs/write", p))
}

// orDisk lets accepted work finish on the disk after the editor has gone.
func orDisk[R any](answer R, err error) (R, error) {
	if errors.Is(err, jsonrpc.ErrClosed) {
		err = nil
	}
	return answer, err
}

func ask[R any](ctx context.Context, conn *jsonrpc.Conn, method string, params any) (answer R, err error) {
	data, err := conn.Call(ctx, method, params)
	if err != nil {
		return answer, err
	}
	if err := protocol.Decode(data, &answer, true); err != nil {
		return answer, fmt.Errorf("the client's answer to %s is invalid: %w", method, err)
	}
	return answer, nil
}
