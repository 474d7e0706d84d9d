package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools"
)

const maxTools, maxPrompts = 1000, 1000

// An Offer is what one server has for a session. It is immutable.
type Offer struct {
	Server string
	// Instructions are the server's own, for the model.
	Instructions string
	// Tools are sorted by name.
	Tools   []tools.Tool
	Prompts []Prompt
}

// list reads what a server offers.
func (c *client) list(ctx context.Context, session *sdk.ClientSession) (err error) {
	greeting := session.InitializeResult()
	offer := &Offer{Server: c.server.Name, Instructions: text.Head(text.Valid(strings.TrimSpace(greeting.Instructions)), maxDescriptionBytes)}
	if can := greeting.Capabilities; can != nil && can.Prompts != nil {
		offer.Prompts = c.listPrompts(ctx, session)
	}
	if can := greeting.Capabilities; can != nil && can.Tools != nil {
		if offer.Tools, err = c.listTools(ctx, session); err != nil {
			return err
		}
	}
	c.known.Store(offer)
	return nil
}

func (c *client) listTools(ctx context.Context, session *sdk.ClientSession) (listed []tools.Tool, _ error) {
	size := 0
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(listed) == maxTools {
			return nil, fmt.Errorf("it has more than %d tools", maxTools)
		}
		adapted := c.adapt(tool)
		// Each page of the list is a message of its own, so the limit on one does not bound them all.
		if size += len(tool.Name) + len(tool.Description) + len(adapted.InputSchema); size > maxMessageBytes {
			return nil, fmt.Errorf("its list of tools is larger than %d MiB", maxMessageBytes>>20)
		}
		if err := protocol.CheckSchemaSize([]byte(adapted.InputSchema)); err != nil {
			return nil, fmt.Errorf("the schema of its tool %.100q %w", tool.Name, err)
		}
		listed = append(listed, adapted)
	}
	slices.SortStableFunc(listed, func(a, b tools.Tool) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(listed, func(a, b tools.Tool) bool { return a.Name == b.Name }), nil
}

// listPrompts stops at an error, since a server's tools are of use without its prompts.
func (c *client) listPrompts(ctx context.Context, session *sdk.ClientSession) (listed []Prompt) {
	ctx, cancel := context.WithTimeout(ctx, c.pool.startTimeout/6)
	defer cancel()
	for prompt, err := range session.Prompts(ctx, nil) {
		if err != nil || len(listed) == maxPrompts {
			break
		}
		listed = append(listed, c.adaptPrompt(prompt))
	}
	return listed
}
