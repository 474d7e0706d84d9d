// Package config reads config.toml, and keeps the whole configuration up to date with its files.
package config

import (
	"cmp"
	"strings"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tomlfile"
	"yoi/internal/tools"
	"yoi/internal/tools/hooks"
	"yoi/internal/tools/permit"
	"yoi/worker"
)

// Config is config.toml.
type Config struct {
	Model          string                  `json:"model"`
	Fallback       []string                `json:"fallback"`
	PermissionMode protocol.PermissionMode `json:"permission_mode"`
	Shell          string                  `json:"shell"`

	Retry struct {
		Attempts     *int     `json:"attempts"`
		Patience     *Seconds `json:"patience_seconds"`
		Delay        Seconds  `json:"delay_seconds"`
		MaxDelay     Seconds  `json:"max_delay_seconds"`
		WaitForReset bool     `json:"wait_for_reset"`
	} `json:"retry"`
	Timeouts struct {
		FirstByte Seconds `json:"first_byte_seconds"`
		Stall     Seconds `json:"stall_seconds"`
		Idle      Seconds `json:"idle_seconds"`
	} `json:"timeouts"`
	Budget  Budget `json:"budget"`
	Context struct {
		Prune bool `json:"prune"`
	} `json:"context"`
	Permissions tools.Rules `json:"permissions"`
	Sandbox     struct {
		Writable   []string `json:"writable"`
		AllowHosts []string `json:"allow_hosts"`
	} `json:"sandbox"`
	MCPServers []protocol.MCPServer `json:"mcp_server"`
	Agents     struct {
		Model      string `json:"model"`
		MaxPerTurn int    `json:"max_per_turn"`
	} `json:"agents"`
	Hooks []hooks.Hook `json:"hook"`
}

// Budget has the caps in US dollars. Nil is no cap.
type Budget struct {
	Daily   *float64 `json:"daily_usd"`
	Monthly *float64 `json:"monthly_usd"`
}

// nameKeys hold ids, names, rules and URLs. Any other string, such as a program's argument, may mean its spaces.
var nameKeys = []string{
	"model", "fallback", "permission_mode", "shell", "permissions", "sandbox",
	"mcp_server.name", "mcp_server.command", "mcp_server.url", "mcp_server.headers", "mcp_server.type", "mcp_server.oauth",
	"agents", "hook.event", "hook.match",
}

// Seconds is a length of time.
type Seconds float64

// Duration converts it.
func (s Seconds) Duration() time.Duration {
	const year = 365 * 24 * 3600
	return time.Duration(min(s, year) * Seconds(time.Second))
}

// Policy returns the rules for retrying.
func (c *Config) Policy() worker.Policy {
	r := c.Retry
	policy := worker.Policy{Attempts: 4, Patience: 2 * time.Minute, Delay: r.Delay.Duration(), MaxDelay: r.MaxDelay.Duration(), WaitForReset: r.WaitForReset}
	if r.Attempts != nil { // a user who counts the attempts gets no more than those
		policy.Attempts, policy.Patience = *r.Attempts, 0
	}
	if r.Patience != nil {
		policy.Patience = r.Patience.Duration()
	}
	return policy
}

func read(path string) (*Config, error) {
	text, err := tomlfile.Text(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func parse(path, text string) (*Config, error) {
	c := &Config{PermissionMode: protocol.ModeAsk}
	c.Retry.Delay, c.Retry.MaxDelay = 0.5, 60
	c.Timeouts.FirstByte, c.Timeouts.Stall, c.Timeouts.Idle = 600, 300, 120
	c.Context.Prune, c.Agents.MaxPerTurn = true, 8
	file, err := tomlfile.Parse(path, text, nameKeys...)
	if err != nil {
		return nil, err
	}
	if err := file.Decode(c); err != nil {
		return nil, err
	}
	c.PermissionMode = lowerCase(c.PermissionMode)
	c.Permissions.AllowHosts = c.Sandbox.AllowHosts
	return c, file.Locate(c.validate())
}

func lowerCase(mode protocol.PermissionMode) protocol.PermissionMode {
	return protocol.PermissionMode(strings.ToLower(string(mode)))
}

func (c *Config) validate() error {
	errs := []error{
		strictjson.OneOf("permission_mode", c.PermissionMode, protocol.PermissionModes()...),
		atLeast("retry/attempts", *cmp.Or(c.Retry.Attempts, new(1)), 1),
		atLeast("retry/patience_seconds", *cmp.Or(c.Retry.Patience, new(Seconds(0))), 0),
		atLeast("retry/delay_seconds", c.Retry.Delay, 0),
		atLeast("retry/max_delay_seconds", c.Retry.MaxDelay, 0),
		atLeast("timeouts/first_byte_seconds", c.Timeouts.FirstByte, 0),
		atLeast("timeouts/stall_seconds", c.Timeouts.Stall, 0),
		atLeast("timeouts/idle_seconds", c.Timeouts.Idle, 0),
		atLeast("budget/daily_usd", *cmp.Or(c.Budget.Daily, new(0.0)), 0),
		atLeast("budget/monthly_usd", *cmp.Or(c.Budget.Monthly, new(0.0)), 0),
		atLeast("agents/max_per_turn", c.Agents.MaxPerTurn, 0),
		strictjson.Under(c.Permissions.Validate(), "permissions"),
	}
	for i, rule := range c.Sandbox.AllowHosts {
		errs = append(errs, strictjson.Under(permit.CheckHostRule(rule), "sandbox", "allow_hosts", i))
	}
	for i, server := range c.MCPServers {
		errs = append(errs, strictjson.Under(server.Validate(), "mcp_server", i))
	}
	for i := range c.Hooks {
		errs = append(errs, strictjson.Under(c.Hooks[i].Check(), "hook", i))
	}
	return cmp.Or(errs...)
}

func atLeast[T cmp.Ordered](path string, value, least T) error {
	if value < least {
		return strictjson.Mistakef(path, "must be at least %v", least)
	}
	return nil
}
