package account

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/config"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/llm"
)

// Config returns the values in force. If a file has a mistake, it still says where the files are.
func (a *Account) Config(context.Context, protocol.Empty) (protocol.ConfigResult, error) {
	result := protocol.ConfigResult{Values: "{}", Paths: a.config.Dirs.Paths()}
	setup, problem := a.config.Current()
	if problem != nil {
		result.Problem = problem.Error()
		return result, nil //nolint:nilerr // a client needs the paths most when a file must be fixed
	}
	if override := a.config.ModelOverride(); override != "" {
		result.Notice = "the default model comes from " + override + ", which overrides the one in config.toml"
	}
	values, err := json.Marshal(setup.Values())
	result.Values = protocol.Object(values)
	return result, err
}

// SetConfig saves values in config.toml, all or none.
func (a *Account) SetConfig(ctx context.Context, p protocol.ConfigParams) (protocol.ConfigResult, error) {
	var checked config.Values
	err := strictjson.Unmarshal([]byte(p.Values), &checked)
	if err == nil {
		err = checked.Check()
	}
	if err != nil {
		return protocol.ConfigResult{}, strictjson.Under(err, "values")
	}
	var values map[string]any
	_ = json.Unmarshal([]byte(p.Values), &values) // it has just been read
	if checked.Model != nil {
		names, err := a.fullNames(ctx, *checked.Model)
		if err != nil {
			return protocol.ConfigResult{}, err
		}
		values["model"] = names[0]
	}
	if checked.Fallback != nil {
		if values["fallback"], err = a.fullNames(ctx, *checked.Fallback...); err != nil {
			return protocol.ConfigResult{}, err
		}
	}
	if err := a.config.Dirs.Save(values); err != nil {
		return protocol.ConfigResult{}, llm.Errorf(llm.KindConfig, "nothing was saved: %w", err)
	}
	return a.Config(ctx, protocol.Empty{})
}

// fullNames adds each model's provider, so that a later login cannot move a saved name to one that charges for it.
func (a *Account) fullNames(ctx context.Context, names ...string) ([]string, error) {
	setup, err := a.config.Current()
	if err != nil {
		// The new values may be what mends the file.
		if slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(name, "/") }) {
			return nil, err
		}
		return names, nil
	}
	full := make([]string, len(names))
	for i, name := range names {
		choice, err := setup.Registry.Choose(ctx, name)
		if err != nil {
			return nil, err
		}
		full[i] = choice.ID
	}
	return full, nil
}

// Mark returns a text that changes with a login, a quota or the configuration.
func (a *Account) Mark() string { return a.config.Mark() + a.store.QuotaMark() }
