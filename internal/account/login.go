package account

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"yoi/auth"
	"yoi/auth/loopback"
	"yoi/catalog"
	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

// LoginMethods lists the ways to sign in to a provider, the easiest first.
func LoginMethods(p *catalog.Provider) (methods []protocol.LoginMethod) {
	if p.HasBrowserLogin() {
		methods = append(methods, protocol.LoginBrowser)
	}
	if p.Auth == catalog.AuthKey {
		methods = append(methods, protocol.LoginAPIKey)
	}
	return methods
}

// CheckLogin says why a way to sign in does not work for a provider, or returns nil.
func CheckLogin(p *catalog.Provider, method protocol.LoginMethod) error {
	switch {
	case slices.Contains(LoginMethods(p), method):
		return nil
	case p.Auth == catalog.AuthCodex:
		return fmt.Errorf("%s uses the Codex CLI's own login; run `codex login`, or use your plan without that CLI by signing in to chatgpt", p.ID)
	case p.Auth == catalog.AuthNone:
		return fmt.Errorf(`%s takes no key; to change that, set auth = "api_key" in providers.toml`, p.ID)
	case method == protocol.LoginAPIKey:
		return fmt.Errorf("%s takes no API key, and signs in through the browser", p.ID)
	}
	return fmt.Errorf("%s has no sign-in through the browser, and needs an API key", p.ID)
}

func (a *Account) loginTo(p protocol.LoginParams) (*config.Setup, *catalog.Provider, error) {
	setup, err := a.config.Current()
	if err != nil {
		return nil, nil, err
	}
	entry, method := setup.Catalog.Provider(strings.TrimSpace(p.Provider)), protocol.LoginBrowser
	if entry == nil {
		return nil, nil, unknownProvider(setup)
	}
	if p.APIKey != nil {
		method = protocol.LoginAPIKey
	}
	if err := CheckLogin(entry, method); err != nil {
		return nil, nil, strictjson.Mistakef("provider", "%v", err)
	}
	return setup, entry, nil
}

// CanLogin reports whether Login would take the params.
func (a *Account) CanLogin(p protocol.LoginParams) bool {
	_, _, err := a.loginTo(p)
	return err == nil
}

// Login stores a key after checking it. Without one it gives open a page for the browser, and waits for the user.
func (a *Account) Login(ctx context.Context, p protocol.LoginParams, open func(protocol.AuthOpen)) (protocol.AuthResult, error) {
	setup, entry, err := a.loginTo(p)
	if err != nil {
		return protocol.AuthResult{}, err
	}
	var notices []string
	if p.APIKey != nil {
		notices, err = saveKey(ctx, setup, entry, *p.APIKey)
	} else {
		notices, err = signIn(ctx, setup, entry, open)
	}
	if err != nil {
		return protocol.AuthResult{}, err
	}
	if source := otherKey(entry); source != "" {
		notices = append(notices, source+" is also set, and is used instead of the stored key.")
	}
	// A new key or account may have a new quota, so the provider is tried again at once.
	if err := a.forgetOutages(entry.ID); err != nil {
		return protocol.AuthResult{}, fmt.Errorf("the sign-in is saved, but %w", err)
	}
	return a.authResult(ctx, setup, entry, notices)
}

func saveKey(ctx context.Context, setup *config.Setup, p *catalog.Provider, key string) (notices []string, err error) {
	unchecked, err := setup.Registry.SaveKey(ctx, p.ID, key)
	if unchecked != "" {
		notices = append(notices, "The key is stored, but could not be checked: "+strings.TrimRight(strings.TrimPrefix(unchecked, p.ID+": "), ". ")+".")
	}
	return notices, err
}

func signIn(ctx context.Context, setup *config.Setup, p *catalog.Provider, open func(protocol.AuthOpen)) (notices []string, err error) {
	who, err := setup.Registry.SignIn(ctx, p.ID, func(url string) { open(protocol.AuthOpen{URL: url, Provider: p.ID}) })
	if who != "" {
		notices = append(notices, "You are signed in as "+who+".")
	}
	if p.Auth == catalog.AuthChatGPT {
		notices = append(notices, "Calls to "+p.ID+" use your ChatGPT plan.")
	}
	if p.UsagePage != "" {
		notices = append(notices, "See and limit what they use at "+p.UsagePage)
	}
	return notices, err
}

// Complete gives a waiting sign-in, to a provider or an MCP server, the address at which the browser ended. It never waits.
func (*Account) Complete(p protocol.CompleteParams) error {
	if err := loopback.Complete(p.URL); err != nil {
		return strictjson.Mistakef("url", "%v", err)
	}
	return nil
}

// Logout is SignOut for a provider of the catalog. It is no failure if nothing was stored.
func (a *Account) Logout(ctx context.Context, p protocol.LogoutParams) (protocol.AuthResult, error) {
	setup, err := a.config.Current()
	if err != nil {
		return protocol.AuthResult{}, err
	}
	entry := setup.Catalog.Provider(strings.TrimSpace(p.Provider))
	if entry == nil {
		return protocol.AuthResult{}, unknownProvider(setup)
	}
	removed, notices, err := a.SignOut(ctx, entry.ID)
	switch source := otherKey(entry); {
	case err != nil:
		return protocol.AuthResult{}, err
	case entry.Auth == catalog.AuthCodex:
		notices = append(notices, "The login belongs to the Codex CLI, and stays until you run `codex logout`.")
	case source != "":
		notices = append(notices, source+" is still set, so its key is still used.")
	case !removed:
		notices = append(notices, "No key or sign-in was stored.")
	}
	return a.authResult(ctx, setup, entry, notices)
}

// SignOut removes a stored key or sign-in. The catalog is not asked, so this works for a provider that has left it.
func (a *Account) SignOut(ctx context.Context, provider string) (removed bool, notices []string, err error) {
	hadKey, keyErr := auth.RemoveKey(a.config.Dirs.KeysFile(), provider)
	hadLogin, err := auth.SignOut(ctx, a.config.Dirs.LoginsFile(), provider)
	if errors.Is(err, auth.ErrNotRevoked) {
		notices, err = []string{fmt.Sprintf("The tokens are gone from this machine, but %v. You can disconnect the app in your account's settings.", err)}, nil
	}
	return hadKey || hadLogin, notices, errors.Join(keyErr, err)
}

// otherKey names the setting that comes before a stored key, or returns "".
func otherKey(p *catalog.Provider) string {
	if p.Auth != catalog.AuthKey {
		return ""
	}
	if i := slices.IndexFunc(p.APIKeyEnv, func(name string) bool { return strings.TrimSpace(os.Getenv(name)) != "" }); i >= 0 {
		return p.APIKeyEnv[i]
	}
	if len(p.APIKeyCommand) > 0 {
		return "api_key_command"
	}
	return ""
}

// unknownProvider does not repeat the name, which may be a key in the wrong place.
func unknownProvider(setup *config.Setup) error {
	var ids []string
	for _, p := range setup.Catalog.Providers {
		ids = append(ids, p.ID)
	}
	return strictjson.Mistakef("provider", "must be one of %s", strings.Join(ids, ", "))
}

func (a *Account) authResult(ctx context.Context, setup *config.Setup, p *catalog.Provider, notices []string) (protocol.AuthResult, error) {
	listing, err := setup.Registry.CheckOne(ctx, p.ID)
	if err != nil {
		return protocol.AuthResult{}, err
	}
	return protocol.AuthResult{Provider: a.states(listing)[0], Notice: strings.Join(notices, " ")}, nil
}
