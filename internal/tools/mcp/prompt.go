package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/instructions"
	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/llm"
)

const maxPromptArguments = 20

// A Prompt is a server's prompt, as a command.
type Prompt struct {
	protocol.Command
	// Get asks the server for its content.
	Get func(ctx context.Context, arguments string) ([]llm.Block, error)
}

func (c *client) adaptPrompt(prompt *sdk.Prompt) Prompt {
	var parameters []sdk.PromptArgument
	var hint []string
	for _, a := range prompt.Arguments[:min(len(prompt.Arguments), maxPromptArguments)] {
		if a == nil {
			continue
		}
		parameters = append(parameters, sdk.PromptArgument{Name: strings.Clone(text.Head(a.Name, 200)), Required: a.Required})
		if hint = append(hint, "<"+a.Name+">"); !a.Required {
			hint[len(hint)-1] = "[" + a.Name + "]"
		}
	}
	name := strings.Clone(text.Head(prompt.Name, 1000))
	command := protocol.Command{
		Name: instructions.CommandName(c.server.Name) + ":" + instructions.CommandName(name), Source: protocol.SourceMCP,
		Description: text.OneLine(cmp.Or(prompt.Description, prompt.Title), 1000), Hint: text.OneLine(strings.Join(hint, " "), 200),
	}
	return Prompt{command, func(ctx context.Context, arguments string) ([]llm.Block, error) {
		values, err := assign(parameters, arguments)
		if err != nil {
			return nil, fmt.Errorf("%w; write /%s %s", err, command.Name, command.Hint)
		}
		return c.getPrompt(ctx, name, values)
	}}
}

// assign gives each parameter a word, in order. The last one takes all that is left.
func assign(parameters []sdk.PromptArgument, arguments string) (map[string]string, error) {
	words, values := instructions.Words(arguments), map[string]string{}
	if len(parameters) == 0 && len(words) > 0 {
		return nil, errors.New("the prompt takes no arguments")
	}
	for i, parameter := range parameters {
		switch {
		case i >= len(words) && parameter.Required:
			return nil, fmt.Errorf("the prompt needs its argument %s", parameter.Name)
		case i >= len(words):
		case len(parameters) == 1 && len(words) > 1:
			values[parameter.Name] = strings.TrimSpace(arguments) // with its line breaks
		case i == len(parameters)-1:
			values[parameter.Name] = strings.Join(words[i:], " ")
		default:
			values[parameter.Name] = words[i]
		}
	}
	return values, nil
}

func (c *client) getPrompt(ctx context.Context, name string, values map[string]string) ([]llm.Block, error) {
	result, err := request(ctx, c, name, func(ctx context.Context, session *sdk.ClientSession) (*sdk.GetPromptResult, error) {
		return session.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: values})
	})
	if err != nil {
		return nil, errors.New(text.Head(mask(c.server, err.Error()), 1000))
	}
	var p parts
	for _, message := range result.Messages {
		if message == nil {
			continue
		}
		if message.Role == "assistant" {
			p.note("[The prompt has the assistant say:]")
		}
		p.add(message.Content)
	}
	if p.texts == nil {
		return p.images, nil
	}
	return append([]llm.Block{llm.Note(text.Valid(strings.Join(p.texts, "\n\n")))}, p.images...), nil
}
