package acp

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/llm"
)

const (
	optionModel     = "model"
	optionReasoning = "reasoning"
	optionMode      = "mode"

	// defaultEffort leaves the amount of reasoning to the model.
	defaultEffort llm.Effort = "default"
)

func modes(settings protocol.Settings) *sdk.SessionModeState {
	mode := func(id protocol.PermissionMode, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description}
	}
	return &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(settings.PermissionMode), AvailableModes: []sdk.SessionMode{
		mode(protocol.ModeReadOnly, "Read only", "Reads the project and changes nothing"),
		mode(protocol.ModeAsk, "Ask", "Asks before each edit and command"),
		mode(protocol.ModeWorkspace, "Workspace", "Edits the project and runs sandboxed commands without asking"),
		mode(protocol.ModeFull, "Full access", "Never asks"),
	}}
}

// options returns the editor's pickers. They show the session's settings, and never choose for the user.
func (s *server) options(ctx context.Context, settings protocol.Settings) []sdk.SessionConfigOption {
	listed, _ := s.core.Account.Models(ctx, protocol.ModelsParams{}) // the current model is offered in any case
	var models, permissions sdk.SessionConfigSelectOptionsUngrouped
	var efforts []llm.Effort
	for _, m := range listed.Models {
		if m.ID == settings.Model {
			efforts = m.Capability.Reasoning.Efforts
		}
		if m.Available {
			models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.ID), Name: m.ID, Description: new(billing(m))})
		}
	}
	for _, mode := range modes(settings).AvailableModes {
		permissions = append(permissions, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(mode.Id), Name: mode.Name, Description: mode.Description})
	}
	options := []sdk.SessionConfigOption{
		picker(optionMode, "Permissions", sdk.SessionConfigOptionCategoryMode, string(settings.PermissionMode), permissions),
		picker(optionModel, "Model", sdk.SessionConfigOptionCategoryModel, settings.Model, models),
	}
	if len(efforts) == 0 && settings.Reasoning == nil {
		return options
	}
	var levels sdk.SessionConfigSelectOptionsUngrouped
	for _, effort := range append([]llm.Effort{defaultEffort}, efforts...) {
		levels = append(levels, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(effort), Name: string(effort)})
	}
	effort := cmp.Or(cmp.Or(settings.Reasoning, &llm.ReasoningControl{}).Effort, defaultEffort)
	return append(options, picker(optionReasoning, "Reasoning", sdk.SessionConfigOptionCategoryThoughtLevel, string(effort), levels))
}

// picker adds the current value if the choices lack it, as they do a model that no catalog has.
func picker(id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, choices sdk.SessionConfigSelectOptionsUngrouped) sdk.SessionConfigOption {
	value := sdk.SessionConfigValueId(current)
	if !slices.ContainsFunc(choices, func(c sdk.SessionConfigSelectOption) bool { return c.Value == value }) {
		choices = append(choices, sdk.SessionConfigSelectOption{Value: value, Name: current})
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Id: id, Name: name, Category: &category, CurrentValue: value, Options: sdk.SessionConfigSelectOptions{Ungrouped: &choices},
	}}
}

func billing(m protocol.Model) string {
	if m.Price == nil {
		return string(m.Billing)
	}
	return fmt.Sprintf("%s: $%g in, $%g out per million tokens", m.Billing, m.Price.Input, m.Price.Output)
}

func (s *server) setOption(r *jsonrpc.Request, request sdk.SetSessionConfigOptionRequest) {
	p := request.ValueId
	if p == nil || p.Value == "" {
		reply(r, nil, invalid("value must be one of the option's values"))
		return
	}
	var patch protocol.Settings
	name, order := string(p.ConfigId), queue.Change
	switch p.ConfigId {
	case optionModel:
		patch.Model = string(p.Value)
	case optionReasoning:
		if effort := llm.Effort(p.Value); effort != defaultEffort {
			patch.Reasoning = &llm.ReasoningControl{Effort: effort}
		}
	case optionMode:
		name, order, patch.PermissionMode = "permissionMode", queue.Now, protocol.PermissionMode(p.Value)
	default:
		reply(r, nil, invalid("configId must be %q, %q or %q", optionModel, optionReasoning, optionMode))
		return
	}
	s.enqueue(r, p.SessionId, order, func(ctx context.Context) (any, error) {
		settings, err := s.configure(ctx, p.SessionId, name, patch)
		if err != nil {
			return nil, err
		}
		return sdk.SetSessionConfigOptionResponse{ConfigOptions: s.options(ctx, settings)}, nil
	})
}

// setMode is the older way to set the mode option, which is kept equal to it.
func (s *server) setMode(r *jsonrpc.Request, p sdk.SetSessionModeRequest) {
	s.enqueue(r, p.SessionId, queue.Now, func(ctx context.Context) (any, error) {
		if p.ModeId == "" {
			return nil, invalid("modeId is required")
		}
		settings, err := s.configure(ctx, p.SessionId, "permissionMode", protocol.Settings{PermissionMode: protocol.PermissionMode(p.ModeId)})
		if err != nil {
			return nil, err
		}
		s.view(string(p.SessionId)).send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.options(ctx, settings)}})
		return sdk.SetSessionModeResponse{}, nil
	})
}

func (s *server) configure(ctx context.Context, id sdk.SessionId, name string, patch protocol.Settings) (protocol.Settings, error) {
	return s.core.Sessions.Configure(ctx, protocol.ConfigureParams{SessionParams: named(id), Settings: patch, Named: []string{name}})
}
