package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

func (c *chat) configure(ctx context.Context, name string, settings protocol.Settings) error {
	_, err := c.core.Sessions.Configure(ctx, protocol.ConfigureParams{SessionParams: c.session.SessionParams, Settings: settings, Named: []string{name}, Now: c.busy})
	if err != nil {
		return err
	}
	return c.showSettings(ctx)
}

func (c *chat) showSettings(ctx context.Context) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	}
	parts := []string{state.Model}
	if r := state.Reasoning; r != nil && r.Effort != "" {
		parts = append(parts, "reasoning "+string(r.Effort))
	} else if r != nil {
		parts = append(parts, fmt.Sprintf("reasoning %d tokens", r.BudgetTokens))
	}
	if b := state.Budget; b != nil && b.MaxUSD != nil {
		parts = append(parts, "session cap "+dollars(b.MaxUSD))
	}
	if state.Cwd == "" {
		parts = append(parts, "no folder, and so no tools")
	} else {
		parts = append(parts, "mode "+string(state.PermissionMode), state.Cwd)
	}
	c.terminal.styled(bold, "%s", strings.Join(parts, " · "))
	return nil
}

func (c *chat) model(ctx context.Context, name string) error {
	if name != "" {
		return c.configure(ctx, "model", protocol.Settings{Model: name})
	}
	return errors.Join(listModels(ctx, c.core.Account, c.terminal, &options{}), c.showSettings(ctx))
}

func (c *chat) mode(ctx context.Context, name string) error {
	if name == "" {
		defer c.terminal.note("The modes are read_only, ask, workspace and full.")
		return c.showSettings(ctx)
	}
	mode := protocol.PermissionMode(name)
	if err := strictjson.OneOf("the mode", mode, protocol.PermissionModes()...); err != nil {
		return err
	}
	return c.configure(ctx, "permissionMode", protocol.Settings{PermissionMode: mode})
}

func (c *chat) reasoning(ctx context.Context, value string) (err error) {
	var settings protocol.Settings
	switch value {
	case "":
		defer c.terminal.note("Give an effort such as none, low or high, a number of tokens, or default.")
		return c.showSettings(ctx)
	case "default":
	default:
		if settings.Reasoning, err = reasoningOf("the effort", value); err != nil {
			return err
		}
	}
	return c.configure(ctx, "reasoning", settings)
}

func (c *chat) save(ctx context.Context, _ string) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	}
	values := map[string]any{"model": state.Model}
	if state.Cwd != "" {
		values["permission_mode"] = state.PermissionMode
	}
	return c.setConfig(ctx, values)
}

func (c *chat) setConfig(ctx context.Context, values map[string]any) error {
	data, err := json.Marshal(values, json.Deterministic(true))
	if err != nil {
		return err
	}
	result, err := c.core.Account.SetConfig(ctx, protocol.ConfigParams{Values: protocol.Object(data)})
	if err == nil {
		c.terminal.note("%s", strings.TrimSpace(fmt.Sprintf("Saved %s in %s. %s", data, result.Paths.Config, result.Notice)))
	}
	return err
}

func (c *chat) budget(ctx context.Context, argument string) error {
	const form = `name day, month or session, and then US dollars or "off", as in: /budget day 5`
	words := strings.Fields(argument)
	if len(words) == 0 {
		defer c.terminal.note("To set a cap, %s", form)
		return c.usage(ctx, "")
	}
	var amount *float64
	if len(words) != 2 {
		return errors.New(form)
	} else if words[1] != "off" {
		usd, err := strconv.ParseFloat(strings.TrimPrefix(words[1], "$"), 64)
		if err != nil || usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) {
			return fmt.Errorf("%q is not an amount; %s", words[1], form)
		}
		amount = &usd
	}
	switch words[0] {
	case "day":
		return c.setConfig(ctx, map[string]any{"budget.daily_usd": amount})
	case "month":
		return c.setConfig(ctx, map[string]any{"budget.monthly_usd": amount})
	case "session":
		return c.capSession(ctx, amount)
	}
	return fmt.Errorf("there is no cap %q; %s", words[0], form)
}

// capSession keeps the session in its pool, which a budget without one would leave.
func (c *chat) capSession(ctx context.Context, amount *float64) error {
	state, err := c.state(ctx)
	if err != nil {
		return err
	}
	budget := &protocol.Budget{MaxUSD: amount}
	if state.Budget != nil {
		budget.Pool = state.Budget.Pool
	}
	if *budget == (protocol.Budget{}) {
		budget = nil
	}
	return c.configure(ctx, "budget", protocol.Settings{Budget: budget})
}
