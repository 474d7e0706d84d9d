package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"yoi/internal/account"
	"yoi/internal/protocol"
)

// mcpPrefix tells an MCP server from a provider with the same name.
const mcpPrefix = "mcp:"

// withMCPServer calls f if the argument of login or logout names an MCP server, and reports whether it does.
func withMCPServer(a *account.Account, args []string, f func(*account.MCPServers, protocol.MCPServer) error) (isServer bool, err error) {
	name, explicit := strings.CutPrefix(strings.Join(args, ""), mcpPrefix)
	if entries, err := a.Catalog(); !explicit && (err != nil || name == "" || entries.Provider(name) != nil) {
		return false, nil
	}
	servers, err := a.MCPServers()
	if err != nil {
		return true, err
	}
	defer servers.Close()
	switch server, found, err := servers.Find(name); {
	case err != nil:
		return true, err
	case found:
		return true, f(servers, server)
	case explicit:
		return true, fmt.Errorf("there is no MCP server %q in config.toml or mcp.json; yoi-server doctor lists them", name)
	}
	return false, nil
}

func loginMCP(ctx context.Context, t *terminal, servers *account.MCPServers, server protocol.MCPServer) error {
	name := server.Name
	b := newBrowser(ctx, t, name)
	state, err := servers.Login(ctx, server, b.open)
	b.close()
	switch {
	case err != nil:
		return err
	case state.Status != protocol.MCPReady:
		return errors.New("the sign-in is stored, but: " + state.Message)
	}
	t.note("You are signed in to %s, which has %d tools.", name, state.Tools)
	return nil
}

func logoutMCP(t *terminal, servers *account.MCPServers, server protocol.MCPServer) error {
	name := server.Name
	removed, err := servers.Logout(server)
	if err == nil && !removed {
		return fmt.Errorf("there is no stored sign-in to %s", name)
	} else if err == nil {
		t.note("The sign-in to %s is removed.", name)
	}
	return err
}

// showMCPServers starts each server to see whether it works.
func showMCPServers(ctx context.Context, a *account.Account) error {
	servers, err := a.MCPServers()
	if err != nil || servers.Count() == 0 {
		return err
	}
	defer servers.Close()
	out := newTable(os.Stdout)
	out.row("MCP SERVER", "STATE", "TOOLS", "FIX")
	for _, state := range servers.Check(ctx) {
		out.row(state.Name, strings.ReplaceAll(string(state.Status), "_", " "), state.Tools, strings.Join(strings.Fields(state.Message), " "))
	}
	defer fmt.Println()
	return out.Flush()
}
