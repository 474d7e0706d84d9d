package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tools"
	"yoi/llm"
)

const (
	defaultMaxSteps = 100
	maxTitleBytes   = 1000
	// hidden stands for a value that may be a secret.
	hidden = "***"
)

// Configure changes the settings that the params name, and returns all those that now apply.
func (m *Manager) Configure(ctx context.Context, p protocol.ConfigureParams) (protocol.Settings, error) {
	setup, err := m.config.Current()
	if err != nil {
		return protocol.Settings{}, err
	}
	for _, name := range p.Named {
		if p.Now && !slices.Contains([]string{"sessionId", "now", "permissionMode", "budget", "title"}, name) {
			return protocol.Settings{}, strictjson.Mistakef(name, "cannot change during a turn; only permissionMode, budget and title can be set with now")
		}
	}
	s, err := m.hold(p.SessionID)
	if err != nil {
		return protocol.Settings{}, err
	}
	merged, _ := s.chosen().With(p.Settings, p.Named)
	if err := checkSettings(merged, s.cwd); err != nil {
		return protocol.Settings{}, err
	}
	if slices.Contains(p.Named, "model") {
		choice, err := setup.Registry.Choose(ctx, cmp.Or(p.Model, setup.Model))
		if err != nil {
			return protocol.Settings{}, err
		}
		p.Model = choice.ID
	}
	if err := nameFallbacks(ctx, setup, p.Fallback); err != nil {
		return protocol.Settings{}, err
	}
	settings, err := s.change(setup, p.Settings, p.Named)
	if errors.Is(err, errClosed) { // a change with now may overlap a close
		return m.Configure(ctx, p)
	}
	return settings, err
}

var errClosed = errors.New("the session was closed meanwhile")

// change stores the named settings and announces those that differ.
func (s *session) change(setup *config.Setup, patch protocol.Settings, names []string) (protocol.Settings, error) {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	if s.journal.Closed() {
		return protocol.Settings{}, errClosed
	}
	settings, changed := s.chosen().With(patch, names)
	shown := withDefaults(redact(settings), s.cwd, setup)
	if len(changed) == 0 {
		return shown, nil
	}
	if err := s.store.SaveSettings(s.key, redact(settings)); err != nil {
		return protocol.Settings{}, err
	}
	s.settings.Store(&settings)
	updated := &protocol.SessionUpdated{Changed: changed}
	updated.Settings, _ = updated.With(shown, changed)
	s.journal.Notify(updated)
	return shown, nil
}

// nameFallbacks completes the names in place, so that a wrong one fails now and not when it is needed.
func nameFallbacks(ctx context.Context, setup *config.Setup, names []string) error {
	for i, name := range names {
		choice, err := setup.Registry.Choose(ctx, name)
		if err != nil {
			return err
		}
		names[i] = choice.ID
	}
	return nil
}

// withDefaults fills in what a session leaves to the configuration and the defaults.
func withDefaults(s protocol.Settings, cwd string, setup *config.Setup) protocol.Settings {
	if s.Fallback == nil {
		s.Fallback = setup.Fallback
	}
	if s.BuiltinTools == nil && cwd != "" {
		s.BuiltinTools = tools.Defaults()
	}
	s.PermissionMode = cmp.Or(s.PermissionMode, setup.PermissionMode)
	s.MaxSteps = cmp.Or(s.MaxSteps, defaultMaxSteps)
	return s
}

// redact hides what MCP servers are given, which is often a token.
func redact(s protocol.Settings) protocol.Settings {
	hide := func(values map[string]string) map[string]string {
		values = maps.Clone(values)
		for name := range values {
			values[name] = hidden
		}
		return values
	}
	s.MCPServers = slices.Clone(s.MCPServers)
	for i := range s.MCPServers {
		server := &s.MCPServers[i]
		server.Env, server.Headers = hide(server.Env), hide(server.Headers)
		if o := server.OAuth; o != nil && o.Secret != "" {
			server.OAuth = &protocol.MCPOAuth{ID: o.ID, Secret: hidden, Port: o.Port}
		}
	}
	return s
}

func checkSettings(s protocol.Settings, cwd string) error {
	reasoning, budget := cmp.Or(s.Reasoning, &llm.ReasoningControl{}), cmp.Or(s.Budget, &protocol.Budget{})
	temperature := *cmp.Or(s.Temperature, new(0.0))
	errs := []error{
		strictjson.OneOf("permissionMode", cmp.Or(s.PermissionMode, protocol.ModeAsk), protocol.PermissionModes()...),
		strictjson.OneOf("reasoning/effort", cmp.Or(reasoning.Effort, llm.EffortNone), llm.Efforts()...),
		require(reasoning.BudgetTokens >= 0 && reasoning.BudgetTokens < 1<<30, "reasoning/budgetTokens", "must be a count of tokens"),
		require(temperature >= 0 && temperature <= 2, "temperature", "must be from 0 to 2"),
		require(s.MaxTokens >= 0 && s.MaxTokens < 1<<30, "maxTokens", "must be a count of tokens"),
		require(s.MaxSteps >= 0, "maxSteps", "must not be negative"),
		require(*cmp.Or(budget.MaxUSD, new(0.0)) >= 0, "budget/maxUsd", "must not be negative"),
		checkID("budget/pool", budget.Pool),
		require(budget.Pool == "" || budget.MaxUSD != nil, "budget/maxUsd", "is required with a pool; give each of its sessions the same"),
		require(len(s.Title) <= maxTitleBytes, "title", "may have 1000 bytes at most"),
		require(!slices.Contains(s.Fallback, ""), "fallback", "must not have an empty name"),
		require(cwd != "" || len(s.BuiltinTools) == 0, "builtinTools", "needs a session with a cwd"),
	}
	for _, name := range s.BuiltinTools {
		errs = append(errs, strictjson.OneOf("builtinTools", name, tools.Names()...))
	}
	seen := map[string]bool{}
	for i, tool := range s.Tools {
		errs = append(errs, strictjson.Under(checkTool(tool, seen), "tools", i))
	}
	for i, server := range s.MCPServers {
		errs = append(errs, strictjson.Under(server.Validate(), "mcpServers", i))
	}
	return cmp.Or(errs...)
}

func checkTool(tool protocol.Tool, seen map[string]bool) error {
	var schema struct {
		Type any `json:"type"`
	}
	_ = json.Unmarshal([]byte(tool.InputSchema), &schema) // it is an object, or absent
	again := seen[tool.Name]
	seen[tool.Name] = true
	return cmp.Or(
		require(llm.IsToolName(tool.Name), "name", "must have 1 to 64 letters, digits, underscores and dashes, and start with a letter or an underscore"),
		require(!again, "name", "is already used by an earlier tool"),
		require(schema.Type == nil || schema.Type == "object", "inputSchema/type", `must be "object"`))
}

func require(ok bool, path, problem string) error {
	if ok {
		return nil
	}
	return strictjson.Mistakef(path, "%s", problem)
}
