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
		p, err := chooseProvider(ctx, c.Account, o.args)
		if err != nil {
			return err
		}
		key, err := chooseKey(ctx, p, o.browser)
		if err != nil {
			return err
		}
		b := newBrowser(t, p.ID)
		result, err := c.Account.Login(ctx, protocol.LoginParams{Provider: p.ID, APIKey: key}, func(page protocol.AuthOpen) { b.open(page.URL) })
		if b.close(); err != nil {
			return err
		}
		if result.Notice != "" {
			t.note("%s", result.Notice)
		}
		if p.Auth == catalog.AuthKey {
			t.note("The key for %s is in %s, which only you can read.", p.ID, c.Account.Dirs().KeysFile())
		}
		return offerDefault(ctx, t, c.Account, p)
	})
}

// chooseProvider returns the provider that the arguments name, or else the user does.
func chooseProvider(ctx context.Context, a *account.Account, args []string) (*catalog.Provider, error) {
	entries, err := a.Catalog()
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, p := range entries.Providers {
		if account.LoginMethods(p) != nil {
			ids = append(ids, p.ID)
		}
	}
	id, list := strings.Join(args, ""), strings.Join(ids, ", ")
	if id == "" && isTerminal(os.Stdin) {
		fmt.Fprintf(os.Stderr, "Choose chatgpt to continue with your ChatGPT plan. A local Ollama needs no key.\nProviders: %s\n", list)
		if id, err = prompt(ctx, "Provider: "); err != nil {
			return nil, err
		}
	}
	if p := entries.Provider(id); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("name an MCP server of your configuration, or one of these providers: %s", list)
}

// chooseKey returns the key that the user gives, or nil for a sign-in through the browser.
func chooseKey(ctx context.Context, p *catalog.Provider, inBrowser bool) (*string, error) {
	if inBrowser || p.Auth != catalog.AuthKey {
		return nil, account.CheckLogin(p, protocol.LoginBrowser)
	}
	question, either := "API key for "+p.Name+" (not shown)", p.HasBrowserLogin() && isTerminal(os.Stdin)
	if either {
		question += ", or Enter to get one in the browser"
	}
	key, err := readKey(ctx, question)
	if either && strings.TrimSpace(key) == "" {
		return nil, err
	}
	return &key, err
}

func readKey(ctx context.Context, question string) (string, error) {
	if !isTerminal(os.Stdin) {
		return readStdin(ctx)
	}
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "%s: ", question)
	key, err := interruptible(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
	fmt.Fprintln(os.Stderr)
	return key, errors.Join(err, term.Restore(fd, state)) // after Ctrl-C, echo is still off
}

// offerDefault asks, because a metered model is used only when the user has named it.
func offerDefault(ctx context.Context, t *terminal, a *account.Account, p *catalog.Provider) error {
	ids := p.ModelIDs()
	if p.Auth == catalog.AuthChatGPT {
		t.note("`yoi-server models %s` lists its models. The first is the default, unless you name a model or have a Codex login.", p.ID)
		return nil
	}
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
	fmt.Fprintf(os.Stderr, "Make %s (%s) the default? y = yes, n = no, or another of its models: ", model, p.Billing)
	answer, _ := nextLine(ctx)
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

func logout(ctx context.Context, o *options) error {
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
		removed, notices, err := c.Account.SignOut(ctx, id)
		if err != nil {
			return err
		}
		if !removed {
			return fmt.Errorf("no key is stored for %q, and no sign-in; logout does not remove keys from the environment, or the Codex login", id)
		}
		t.note("%s", strings.Join(append([]string{"The key or sign-in for " + id + " is removed."}, notices...), " "))
		return nil
	})
}
