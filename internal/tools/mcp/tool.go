package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/text"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

const (
	maxNameBytes        = 64
	maxDescriptionBytes = 4000
)

// legalName returns a name that every scheme takes. It depends on no other tool, so it never changes. Where
// the plain form would lose something or be ambiguous, a hash keeps it apart from its neighbours.
func legalName(server, tool string) string {
	plain := "mcp__" + server + "__" + tool
	legal := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, plain)
	if legal == plain && len(legal) <= maxNameBytes && !strings.Contains(server+"_", "__") {
		return legal
	}
	sum := sha256.Sum256([]byte(server + "\x00" + tool))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return text.Head(legal, maxNameBytes-len(suffix)) + suffix
}

func (c *client) adapt(tool *sdk.Tool) tools.Tool {
	schema := encode(tool.InputSchema)
	if !strings.HasPrefix(schema, "{") {
		schema = `{"type":"object"}`
	}
	name := tool.Name // Run must not keep the whole decoded tool alive
	declaration := llm.Tool{Name: legalName(c.server.Name, name), Description: text.Head(tool.Description, maxDescriptionBytes), InputSchema: schema}
	return tools.Tool{
		Tool: worker.Tool{Tool: declaration, Parallel: tool.Annotations != nil && tool.Annotations.ReadOnlyHint},
		Plan: func(ctx context.Context, call worker.ToolCall) (tools.Action, error) {
			return tools.Action{
				Access: tools.MCPAccess{Server: c.server.Name, Tool: name},
				Run:    func() (worker.ToolResult, error) { return c.result(ctx, name, call.Input) },
			}, nil
		},
	}
}

func (c *client) result(ctx context.Context, tool, input string) (worker.ToolResult, error) {
	result, err := request(ctx, c, tool, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: rawJSON(input)})
	})
	if err != nil {
		return worker.TextResult(worker.ToolError, c.pool.outputs.Clip(mask(c.server, err.Error()))), ctx.Err()
	}
	return convert(result, c.pool.outputs.Clip), nil
}

// rawJSON passes the model's input on as it is, large numbers included.
type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }
