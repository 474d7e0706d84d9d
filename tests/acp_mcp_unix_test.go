//go:build unix

package tests

import (
	"context"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestACPOffersMCPPromptsBeforeTheFirstTurn(t *testing.T) {
	w := newWorld(t)
	remote := echoServer()
	remote.AddPrompt(&sdk.Prompt{Name: "greet"}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: "Greet the heron."}}}}, nil
	})
	servers := []obj{{"type": "http", "name": "m", "url": w.host(streamable(remote)), "headers": []obj{}}}
	e := w.acp(nil)
	e.newSession(obj{"mcpServers": servers})
	e.awaitUpdate("available_commands_update")
	has(t, e.awaitUpdate("available_commands_update"), "availableCommands.@reverse.0.name", `"m:greet"`)
	e.prompt("/m:greet")
	contains(t, w.last().Body, "Greet the heron.")
}
