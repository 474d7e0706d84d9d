package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"yoi/internal/account"
	"yoi/internal/core"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/version"
	"yoi/llm"
)

func models(ctx context.Context, o *options) error {
	if o.update {
		return updatePrices(ctx, o)
	}
	if o.window != "" {
		return makeWindow(ctx, o)
	}
	return withCore(o, func(c *core.Core, t *terminal) error { return listModels(ctx, c.Account, t, o) })
}

func listModels(ctx context.Context, a *account.Account, t *terminal, o *options) error {
	result, err := a.Models(ctx, protocol.ModelsParams{Provider: strings.Join(o.args, ""), Refresh: o.refresh})
	if err != nil {
		return err
	}
	if !o.all && len(o.args) == 0 {
		result.Models = slices.DeleteFunc(result.Models, func(m protocol.Model) bool { return !m.Available })
	}
	if o.json {
		return printJSON(result)
	}
	for _, problem := range result.Problems {
		t.note("warning: %s", problem.Message)
	}
	if len(result.Models) == 0 {
		t.note("No model is ready. `yoi-server doctor` says how to set one up, and --all lists the catalog.")
		return nil
	}
	out := newTable(t.out)
	out.row("MODEL", "BILLING", "WINDOW", "$/M IN, OUT", "CAN")
	for _, model := range result.Models {
		out.row(model.ID, model.Billing, window(model), price(model), abilities(model))
	}
	return out.Flush()
}

func window(m protocol.Model) any {
	if m.ContextWindow == 0 {
		return "unknown"
	}
	return m.ContextWindow
}

func price(m protocol.Model) string {
	switch {
	case m.Billing != llm.BillingMetered:
		return "-"
	case m.Price == nil:
		return "unknown"
	}
	return fmt.Sprintf("%.4g, %.4g", m.Price.Input, m.Price.Output)
}

func abilities(m protocol.Model) string {
	var words []string
	add := func(has bool, word string) {
		if has {
			words = append(words, word)
		}
	}
	add(m.Capability.ToolCalling != llm.ToolsNone, "tools")
	add(m.Capability.Vision, "vision")
	add(m.Capability.Reasoning.Kind != llm.ReasoningNone, "reasoning")
	add(!m.Available, "(not set up)")
	return strings.Join(words, " ")
}

// doctor fails unless a session could be created and used now.
func doctor(ctx context.Context, o *options) error {
	return withCore(o, func(c *core.Core, _ *terminal) error {
		storePath, storeErr := c.Account.CheckStore()
		fmt.Printf("yoi-server %s\nconfiguration: %s\nstore: %s\nsandbox: %s\n\n", version.String(), c.Account.Dirs().Config, storePath, tools.DescribeSandbox())
		result, err := c.Account.Providers(ctx, protocol.Empty{})
		if err != nil {
			return err
		}
		out := newTable(os.Stdout)
		out.row("PROVIDER", "BILLING", "STATE", "FIX")
		for _, p := range result.Providers {
			out.row(p.ID, p.Billing, strings.ReplaceAll(string(p.Status), "_", " "), p.Hint)
		}
		if err := out.Flush(); err != nil {
			return err
		}
		fmt.Println()
		if err := showMCPServers(ctx, c.Account); err != nil {
			return err
		}
		usable, err := c.Account.CheckModels(ctx)
		for _, model := range usable {
			fmt.Printf("%s: %s (%s)\n", model.Role, model.ID, model.Billing)
		}
		return errors.Join(storeErr, err)
	})
}
