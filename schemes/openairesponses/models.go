package openairesponses

import (
	"cmp"
	"net/url"
	"slices"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// An accountModel is an entry in the list of a ChatGPT account.
type accountModel struct {
	Slug       string     `json:"slug"`
	Name       string     `json:"display_name"`
	Visibility string     `json:"visibility"`
	Priority   int        `json:"priority"`
	Window     int        `json:"context_window"`
	Modalities []string   `json:"input_modalities"`
	Effort     llm.Effort `json:"default_reasoning_level"`
	Verbosity  string     `json:"default_verbosity"`
	Levels     []struct {
		Effort llm.Effort `json:"effort"`
	} `json:"supported_reasoning_levels"`
}

func (s *scheme) ModelsPage(cursor string) llm.Encoded {
	if s.opts.ClientVersion != "" {
		return wire.Get("/models?client_version=" + url.QueryEscape(s.opts.ClientVersion))
	}
	return wire.OpenAIModelsPage(cursor)
}

func (s *scheme) DecodeModels(body []byte) (models []llm.Listed, next string, err error) {
	if !s.opts.ChatGPTBackend && !s.opts.AccountModels {
		return wire.DecodeOpenAIModels(body)
	}
	var page struct {
		Models []accountModel `json:"models"`
	}
	if err := wire.UnmarshalModels(body, &page); err != nil {
		return nil, "", err
	}
	if s.opts.ChatGPTBackend {
		slices.SortStableFunc(page.Models, func(a, b accountModel) int { return cmp.Compare(a.Priority, b.Priority) })
	}
	for _, m := range page.Models {
		if m.Slug != "" && cmp.Or(m.Visibility, "list") == "list" {
			models = append(models, m.listed())
		}
	}
	return models, "", nil
}

func (m accountModel) listed() llm.Listed {
	listed := llm.Listed{ID: m.Slug, Name: m.Name, ContextWindow: m.Window, DefaultEffort: m.Effort, Verbosity: m.Verbosity}
	if m.Modalities != nil {
		listed.Vision = new(slices.Contains(m.Modalities, "image"))
	}
	var efforts []llm.Effort
	for _, level := range m.Levels {
		efforts = append(efforts, level.Effort)
	}
	// The list also has modes of the Codex CLI, which the API does not take.
	efforts = slices.DeleteFunc(llm.Efforts(), func(e llm.Effort) bool { return !slices.Contains(efforts, e) })
	if len(efforts) > 0 {
		listed.Reasoning = &llm.ReasoningCapability{Kind: llm.ReasoningEffort, Efforts: efforts, Output: llm.OutputSummary}
	}
	return listed
}
