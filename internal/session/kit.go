package session

import (
	"cmp"
	"context"
	"slices"

	"yoi/catalog"
	"yoi/internal/instructions"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/mcp"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// A kit is the tools of one turn, by where they come from.
type kit struct {
	builtin []string
	// chosen says that the session has other built-in tools than the defaults.
	chosen  bool
	servers []mcp.Offer
	// client's tools take the place of any others with their names.
	client []protocol.Tool
}

// gatherKit starts the session's MCP servers.
func (p *prompt) gatherKit(ctx context.Context) kit {
	k := kit{chosen: tools.IsChoice(p.settings.BuiltinTools), servers: p.mcpOffers(ctx), client: p.settings.Tools}
	k.builtin = slices.DeleteFunc(slices.Clone(p.settings.BuiltinTools), func(name string) bool { return !p.has(name) })
	return k.keepingMCP(func(name, _ string) bool { return !hasClientTool(p.settings.Tools, name) })
}

// has reports whether the session can use a built-in tool.
func (p *prompt) has(name string) bool {
	return slices.Contains(p.settings.BuiltinTools, name) && !hasClientTool(p.settings.Tools, name) &&
		(name != "task" || p.setup.Agents.MaxPerTurn > 0) && (name != "question" || p.session.CanAsk())
}

func hasClientTool(client []protocol.Tool, name string) bool {
	return slices.ContainsFunc(client, func(tool protocol.Tool) bool { return tool.Name == name })
}

// narrowed returns the part of the kit that an agent may use.
func (k kit) narrowed(agent instructions.Agent) kit {
	ownEdits := k.hasOwnEdits()
	k.builtin = slices.DeleteFunc(slices.Clone(k.builtin), func(name string) bool { return !tools.Allows(agent, name, "") || name == "apply_patch" && ownEdits })
	// We cannot tell what a client's tool does, so an agent that must only read gets none.
	k.client = slices.DeleteFunc(slices.Clone(k.client), func(tool protocol.Tool) bool { return agent.ReadOnly || !tools.Allows(agent, tool.Name, "") })
	k = k.keepingMCP(func(name, server string) bool { return tools.Allows(agent, name, server) })
	k.servers = slices.DeleteFunc(k.servers, func(offer mcp.Offer) bool { return len(offer.Tools) == 0 })
	return k
}

// unknownNames returns the names in an agent's file that stand for no tool.
func (k kit) unknownNames(agent instructions.Agent) []string {
	return slices.DeleteFunc(slices.Concat(agent.Tools, agent.Denied), func(rule string) bool {
		names := func(offer mcp.Offer) bool {
			return slices.ContainsFunc(offer.Tools, func(tool tools.Tool) bool { return tools.IsAbout(rule, tool.Name, offer.Server) })
		}
		return tools.IsAboutBuiltin(rule) || slices.ContainsFunc(k.servers, names) ||
			slices.ContainsFunc(k.client, func(tool protocol.Tool) bool { return tools.IsAbout(rule, tool.Name, "") })
	})
}

// hasOwnEdits reports a client that brings its own way to edit, which a patch must not bypass.
func (k kit) hasOwnEdits() bool {
	return slices.ContainsFunc([]string{"edit", "write", "apply_patch"}, func(name string) bool { return hasClientTool(k.client, name) })
}

func (k kit) keepingMCP(keep func(name, server string) bool) kit {
	k.servers = slices.Clone(k.servers)
	for i, offer := range k.servers {
		k.servers[i].Tools = slices.DeleteFunc(slices.Clone(offer.Tools), func(tool tools.Tool) bool { return !keep(tool.Name, offer.Server) })
	}
	return k
}

// instructions returns those of the MCP servers, for the system prompt.
func (k kit) instructions() (sections []string) {
	for _, offer := range k.servers {
		if offer.Instructions != "" {
			sections = append(sections, "The MCP server "+offer.Server+" says this about its own tools:\n"+offer.Instructions)
		}
	}
	return sections
}

// A boundKit is a kit that is ready to run for one session.
type boundKit struct {
	kit kit
	// finder stands in for mcp when those are too many.
	builtin, mcp, finder, client []worker.Tool
}

func (k kit) bind(s *session, workspace *tools.Workspace) boundKit {
	b := boundKit{kit: k, builtin: workspace.Tools(k.builtin)}
	var servers []string
	for _, offer := range k.servers {
		for _, tool := range offer.Tools {
			b.mcp = append(b.mcp, workspace.Bind(tool))
		}
		servers = append(servers, offer.Server)
	}
	slices.SortStableFunc(b.mcp, func(a, b worker.Tool) int { return cmp.Compare(a.Name, b.Name) })
	for _, tool := range k.client {
		schema := string(cmp.Or(tool.InputSchema, `{"type":"object","properties":{}}`))
		own := worker.Tool{Tool: llm.Tool{Name: tool.Name, Description: tool.Description, InputSchema: schema}, Parallel: true}
		b.client = append(b.client, workspace.Bind(tools.Tool{Tool: own, Plan: tools.Unrestricted(s.callClient)}))
	}
	if b.mcp != nil {
		b.finder = mcp.Finder(b.mcp, servers)
	}
	if slices.ContainsFunc(b.finder, func(tool worker.Tool) bool { return hasClientTool(k.client, tool.Name) }) {
		b.finder = nil
	}
	return b
}

// runnable returns all that a model can call, even those that it is not told of.
func (b boundKit) runnable() []worker.Tool {
	return slices.Concat(b.builtin, b.mcp, b.finder, b.client)
}

// declared returns the tools in a stable order, before they are suited to a model.
func (b boundKit) declared() []llm.Tool {
	return declarations(slices.Concat(b.builtin, b.mcp, b.client))
}

// suited returns those that a model is told of.
func (b boundKit) suited(model *providers.Model) []llm.Tool {
	names := b.kit.builtin
	if hasClientTool(b.kit.client, "edit") {
		names = append(slices.Clip(names), "edit") // so that apply_patch does not stand in for it
	}
	builtin := tools.Offer(names, b.kit.chosen, tools.Model{Window: model.ContextWindow, Patches: model.EditTool == catalog.EditPatch && !b.kit.hasOwnEdits()})
	builtin = slices.DeleteFunc(builtin, func(tool llm.Tool) bool { return hasClientTool(b.kit.client, tool.Name) })
	remote := declarations(b.mcp)
	if b.finder != nil && mcp.TooMany(remote, model.ContextWindow) {
		remote = declarations(b.finder)
	}
	return slices.Concat(builtin, remote, declarations(b.client))
}

func declarations(bound []worker.Tool) (declared []llm.Tool) {
	for _, tool := range bound {
		declared = append(declared, tool.Tool)
	}
	return declared
}
