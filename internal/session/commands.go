package session

import (
	"context"
	"slices"
	"strings"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tools/mcp"
	"yoi/llm"
)

// A command is a prompt with a name. Those of files take the same form as those of MCP servers.
type command = mcp.Prompt

// Commands lists what a user can send by name. It starts the session's MCP servers, to learn their prompts.
func (m *Manager) Commands(ctx context.Context, p protocol.SessionParams) (protocol.CommandsResult, error) {
	return m.listCommands(p.SessionID, func(p *prompt) []mcp.Offer { return p.mcpOffers(ctx) })
}

// KnownCommands is like Commands, but has the prompts only of servers that have been started.
func (m *Manager) KnownCommands(id string) (protocol.CommandsResult, error) {
	return m.listCommands(id, (*prompt).knownOffers)
}

func (m *Manager) listCommands(id string, offers func(*prompt) []mcp.Offer) (result protocol.CommandsResult, err error) {
	s, _, done, err := m.peek(id)
	if err != nil {
		return result, err
	}
	defer done()
	p, err := s.newPrompt("")
	if err != nil {
		return result, err
	}
	for _, command := range withPrompts(p.fileCommands(), offers(p)) {
		result.Commands = append(result.Commands, command.Command)
	}
	return result, nil
}

func (p *prompt) knownOffers() []mcp.Offer {
	return p.toolbox.servers.Known(config.UsableMCP(mcpEntries(p.session.cwd, p.settings, p.setup)))
}

func (p *prompt) fileCommands() (commands []command) {
	sources := p.toolbox.workspace.Sources()
	if p.session.cwd == "" {
		sources.Cwd = ""
	}
	for _, file := range sources.Commands() {
		c := command{Command: protocol.Command{Name: file.Name, Description: file.Description, Hint: file.Hint, Source: protocol.SourceCommand}}
		if file.IsSkill {
			c.Source = protocol.SourceSkill
		}
		c.Get = func(_ context.Context, arguments string) ([]llm.Block, error) {
			expanded, err := file.Expand(arguments)
			return []llm.Block{llm.Note(expanded)}, err
		}
		commands = append(commands, c)
	}
	return commands
}

// withPrompts adds the servers' prompts whose names are free.
func withPrompts(commands []command, offers []mcp.Offer) []command {
	for _, offer := range offers {
		for _, prompt := range offer.Prompts {
			if findCommand(commands, prompt.Name) < 0 {
				commands = append(commands, prompt)
			}
		}
	}
	return commands
}

func findCommand(commands []command, name string) int {
	return slices.IndexFunc(commands, func(c command) bool { return strings.EqualFold(c.Name, name) })
}

// expand returns a command as the user would have typed it, and then the prompt that it stands for.
func (p *prompt) expand(ctx context.Context, part protocol.Part, offers func() []mcp.Offer) ([]llm.Block, error) {
	name, commands := strings.TrimPrefix(strings.TrimSpace(part.Name), "/"), p.fileCommands()
	if findCommand(commands, name) < 0 {
		commands = withPrompts(commands, offers())
	}
	i := findCommand(commands, name)
	if i < 0 {
		return nil, strictjson.Mistakef("name", "%.80q is not a command; commands/list shows them", name)
	}
	blocks, err := commands[i].Get(ctx, part.Arguments)
	if err != nil {
		return nil, strictjson.Mistakef("name", "%q cannot be sent: %v", commands[i].Name, err)
	}
	return append([]llm.Block{llm.Text(strings.TrimSpace("/" + commands[i].Name + " " + part.Arguments))}, blocks...), nil
}
