package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/session"
	"yoi/internal/store"
	"yoi/internal/version"
	"yoi/llm"
)

func models(ctx context.Context, o *options) error {
	return withSessions(o, func(m *session.Manager, t *terminal, _ *config.Loader) error {
		result, err := m.Models(ctx, protocol.ModelsParams{Provider: strings.Join(o.args, ""), Refresh: o.refresh})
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
		out := newTable()
		out.row("MODEL", "BILLING", "WINDOW", "$/M IN, OUT", "CAN")
		for _, model := range result.Models {
			out.row(model.ID, model.Billing, window(model), price(model), abilities(model))
		}
		return out.Flush()
	})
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

// doctor fails if a session could not be had as things are.
func doctor(ctx context.Context, o *options) error {
	return withSessions(o, func(m *session.Manager, _ *terminal, loader *config.Loader) error {
		disk := store.New(loader.Dirs.State)
		storeErr := disk.Check()
		disk.Close()
		fmt.Printf("yoi-server %s\nconfiguration: %s\nstore: %s\n\n", version.String(), loader.Dirs.Config, disk.Path())
		result, err := m.Providers(ctx, protocol.Empty{})
		if err != nil {
			return err
		}
		out := newTable()
		out.row("PROVIDER", "BILLING", "STATE", "CURE")
		for _, p := range result.Providers {
			out.row(p.ID, p.Billing, strings.ReplaceAll(string(p.Status), "_", " "), p.Hint)
		}
		if err := out.Flush(); err != nil {
			return err
		}
		fmt.Println()
		return errors.Join(storeErr, checkModels(ctx, loader))
	})
}

func checkModels(ctx context.Context, loader *config.Loader) error {
	setup, err := loader.Current()
	if err != nil {
		return err
	}
	role := "default model"
	var errs []error
	for _, name := range append([]string{setup.Model}, setup.Fallback...) {
		choice, err := setup.Registry.Choose(ctx, name)
		if err == nil {
			err = setup.Registry.Ready(choice.Provider)
		}
		if err == nil {
			_, err = setup.Registry.Model(ctx, choice.ID, false)
		}
		if errs = append(errs, err); err == nil {
			fmt.Printf("%s: %s (%s)\n", role, choice.ID, choice.Billing)
		}
		role = "fallback"
	}
	return errors.Join(errs...)
}
