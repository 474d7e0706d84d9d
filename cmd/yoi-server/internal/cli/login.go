package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"yoi/catalog"
	"yoi/internal/account"
	"yoi/internal/core"
	"yoi/internal/protocol"
)

func login(ctx context.Context, o *options) error {
	return withCore(o, func(c *core.Core, t *terminal) error {
		signIn := func(servers *account.MCPServers, server protocol.MCPServer) error {
			return loginMCP(ctx, t, servers, server)
		}
		if isServer, err := withMCPServer(c.Account, o.args, signIn); isServer {
			return err
		}
		p, err := keyedProvider(ctx, c.Account, o.args)
		if err != nil {
			return err
		}
		key, err := readKey(ctx, p.Name)
		if err != nil {
			return err
		}
		if err := c.Account.SaveKey(p.ID, key); err != nil {
			return err
		}
		t.note("The key for %s is in %s, which only you can read.", p.ID, c.Account.Dirs().KeysFile())
		for _, name := range p.APIKeyEnv {
			if os.Getenv(name) != "" {
				t.note("%s is also set, and is used instead of the stored key.", name)
			}
		}
		return offerDefault(ctx, t, c.Account, p)
	})
}

// keyedProvider returns the provider that the arguments name, or else the user does.
func keyedProvider(ctx context.Context, a *account.Account, args []string) (*catalog.Provider, error) {
	entries, err := a.Catalog()
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, p := range entries.Providers {
		if p.Auth == catalog.AuthKey {
			ids = append(ids, p.ID)
		}
	}
	id, list := strings.Join(args, ""), strings.Join(ids, ", ")
	if id == "" && isTerminal(os.Stdin) {
		fmt.Fprintf(os.Stderr, "A ChatGPT subscription needs `codex login` instead, and a local Ollama needs no key.\nProviders: %s\n", list)
		if id, err = prompt(ctx, "Provider: "); err != nil {
			return nil, err
		}
	}
	switch p := entries.Provider(id); {
	case p == nil:
		return nil, fmt.Errorf("name an MCP server of your configuration, or one of these providers: %s", list)
	case p.Auth == catalog.AuthCodex:
		return nil, fmt.Errorf("%s uses the Codex CLI's own login; run `codex login` or `codex logout`", p.ID)
	case p.Auth == catalog.AuthNone:
		return nil, fmt.Errorf(`%s takes no key; to change that, set auth = "api_key" in providers.toml`, p.ID)
	default:
		return p, nil
	}
}

func readKey(ctx context.Context, name string) (string, error) {
	if !isTerminal(os.Stdin) {
		return readStdin(ctx)
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "API key for %s (not shown): ", name)
	key, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(os.Stderr)
	return key, errors.Join(err, term.Restore(fd, state)) // after Ctrl-C, echo is still off
}

// offerDefault asks, because a metered model is used only when the user has named it.
func offerDefault(ctx context.Context, t *terminal, a *account.Account, p *catalog.Provider) error {
	ids := p.ModelIDs()
	if len(ids) == 0 {
		t.note("`yoi-server models %s` lists its models. To make one the default, set model in %s.", p.ID, a.Dirs().File())
		return nil
	}
	model := p.ID + "/" + ids[0]
	if !isTerminal(os.Stdin) {
		t.note("To make it the default, put this line at the top of %s: model = %q", a.Dirs().File(), model)
		return nil
	}
	t.note("Its models include: %s", strings.Join(ids, ", "))
	answer, _ := prompt(ctx, fmt.Sprintf("Make %s (%s) the default? y = yes, n = no, or another of its models: ", model, p.Billing))
	switch strings.ToLower(answer) {
	case "", "n", "no":
		return nil
	case "y", "yes":
	default:
		id := strings.TrimPrefix(answer, p.ID+"/")
		if !slices.Contains(ids, id) {
			t.note("%q is not among them, so the default stays as it is. To name any model, set model in %s.", id, a.Dirs().File())
			return nil
		}
		model = p.ID + "/" + id
	}
	if err := a.SetDefaultModel(model); err != nil {
		return err
	}
	t.note("The default is %s. To cap what it spends, set budget.daily_usd in %s.", model, a.Dirs().File())
	return nil
}

func logout(_ context.Context, o *options) error {
	if len(o.args) == 0 {
		return errors.New("name the provider, as in: yoi-server logout openai")
	}
	return withCore(o, func(c *core.Core, t *terminal) error {
		signOut := func(servers *account.MCPServers, server protocol.MCPServer) error {
			return logoutMCP(t, servers, server)
		}
		if isServer, err := withMCPServer(c.Account, o.args, signOut); isServer {
			return err
		}
		id := strings.ToLower(o.args[0])
		err := c.Account.RemoveKey(id)
		if err == nil {
			t.note("The key for %s is removed.", id)
		}
		return err
	})
}
