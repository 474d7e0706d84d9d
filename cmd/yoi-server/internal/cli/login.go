package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/catalog"
	"yoi/internal/account"
	"yoi/internal/core"
	"yoi/internal/protocol"
)

func login(ctx context.Context, o *options) error {
	return withCore(o, func(c *core.Core, t *terminal) error {
		if !isTerminal(os.Stdin) {
			t.console = nil // the key or the pasted address comes from stdin
		}
		ctx, stop := t.cancellable(ctx)
		defer stop()
		return signIn(ctx, c.Account, t, o.args, o.browser)
	})
}

func signIn(ctx context.Context, a *account.Account, t *terminal, args []string, inBrowser bool) error {
	toServer := func(servers *account.MCPServers, server protocol.MCPServer) error {
		return loginMCP(ctx, t, servers, server)
	}
	if isServer, err := withMCPServer(a, args, toServer); isServer {
		return err
	}
	p, err := chooseProvider(ctx, a, t, args)
	if err != nil {
		return err
	}
	key, err := chooseKey(ctx, t, p, inBrowser)
	if err != nil {
		return err
	}
	b := newBrowser(ctx, t, p.ID)
	result, err := a.Login(ctx, protocol.LoginParams{Provider: p.ID, APIKey: key}, func(page protocol.AuthOpen) { b.open(page.URL) })
	if b.close(); err != nil {
		return err
	}
	if result.Notice != "" {
		t.note("%s", result.Notice)
	}
	if p.Auth == catalog.AuthKey {
		t.note("The key for %s is in %s, which only you can read.", p.ID, a.Dirs().KeysFile())
	}
	return offerDefault(ctx, t, a, p)
}

func providerList(entries *catalog.Catalog) string {
	var ids []string
	for _, p := range entries.Providers {
		if account.LoginMethods(p) != nil {
			ids = append(ids, p.ID)
		}
	}
	return strings.Join(ids, ", ")
}

func showProviders(t *terminal, entries *catalog.Catalog) {
	t.note("Choose chatgpt to continue with your ChatGPT plan. A local Ollama needs no key.\nProviders: %s", providerList(entries))
}

// chooseProvider returns the provider that the arguments name, or else the user does.
func chooseProvider(ctx context.Context, a *account.Account, t *terminal, args []string) (*catalog.Provider, error) {
	entries, err := a.Catalog()
	if err != nil {
		return nil, err
	}
	id := strings.Join(args, "")
	if id == "" && isTerminal(os.Stdin) {
		showProviders(t, entries)
		if id, err = t.prompt(ctx, "Provider:"); err != nil {
			return nil, err
		}
	}
	if p := entries.Provider(id); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("name an MCP server of your configuration, or one of these providers: %s", providerList(entries))
}

// chooseKey returns the key that the user gives, or nil for a sign-in through the browser.
func chooseKey(ctx context.Context, t *terminal, p *catalog.Provider, inBrowser bool) (*string, error) {
	if inBrowser || p.Auth != catalog.AuthKey {
		return nil, account.CheckLogin(p, protocol.LoginBrowser)
	}
	question, either := "API key for "+p.Name+" (not shown)", p.HasBrowserLogin() && isTerminal(os.Stdin)
	if either {
		question += ", or Enter to get one in the browser"
	}
	key, err := t.promptSecret(ctx, question+":")
	if either && strings.TrimSpace(key) == "" {
		return nil, err
	}
	return &key, err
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
	if strings.HasPrefix(defaultModel(ctx, a), p.ID+"/") {
		return nil
	}
	t.note("Its models include: %s", strings.Join(ids, ", "))
	answer, _ := t.prompt(ctx, fmt.Sprintf("Make %s (%s) the default? y = yes, n = no, or another of its models:", model, p.Billing))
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

// defaultModel returns "" if there is none, or if the configuration cannot be read.
func defaultModel(ctx context.Context, a *account.Account) string {
	var values struct {
		Model string `json:"model"`
	}
	config, _ := a.Config(ctx, protocol.Empty{})
	_ = json.Unmarshal([]byte(config.Values), &values)
	return values.Model
}

func logout(ctx context.Context, o *options) error {
	if len(o.args) == 0 {
		return errors.New("name the provider, as in: yoi-server logout openai")
	}
	return withCore(o, func(c *core.Core, t *terminal) error { return signOut(ctx, c.Account, t, o.args[0]) })
}

func signOut(ctx context.Context, a *account.Account, t *terminal, name string) error {
	ofServer := func(servers *account.MCPServers, server protocol.MCPServer) error {
		return logoutMCP(t, servers, server)
	}
	if isServer, err := withMCPServer(a, []string{name}, ofServer); isServer {
		return err
	}
	id := strings.ToLower(name)
	removed, notices, err := a.SignOut(ctx, id)
	if err != nil {
		return err
	}
	if !removed {
		return fmt.Errorf("no key is stored for %q, and no sign-in; logout does not remove keys from the environment, or the Codex login", id)
	}
	t.note("%s", strings.Join(append([]string{"The key or sign-in for " + id + " is removed."}, notices...), " "))
	return nil
}
