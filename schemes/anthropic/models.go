package anthropic

import (
	"net/url"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

type listedModel struct {
	ID           string `json:"id"`
	Name         string `json:"display_name"`
	MaxInput     int    `json:"max_input_tokens"`
	MaxOutput    int    `json:"max_tokens"`
	Lifecycle    string `json:"lifecycle"`
	Capabilities tree   `json:"capabilities"`
}

// A tree has {"supported": bool} at each capability's path.
type tree map[string]any

func (t tree) supports(path ...string) bool {
	for _, name := range path {
		t, _ = t[name].(map[string]any)
	}
	return t["supported"] == true
}

func (*scheme) ModelsPage(cursor string) llm.Encoded {
	path := "/v1/models?limit=1000"
	if cursor != "" {
		path += "&after_id=" + url.QueryEscape(cursor)
	}
	return versioned(wire.Get(path))
}

func (*scheme) DecodeModels(body []byte) (models []llm.Listed, next string, err error) {
	var page struct {
		Data    []listedModel `json:"data"`
		HasMore bool          `json:"has_more"`
		LastID  string        `json:"last_id"`
	}
	if err := wire.UnmarshalModels(body, &page); err != nil {
		return nil, "", err
	}
	for _, m := range page.Data {
		if m.ID != "" && m.Lifecycle != "retired" {
			models = append(models, m.listed())
		}
	}
	if page.HasMore {
		next = page.LastID
	}
	return models, next, nil
}

func (m listedModel) listed() llm.Listed {
	listed := llm.Listed{ID: m.ID, Name: m.Name, ContextWindow: m.MaxInput, MaxOutputTokens: m.MaxOutput}
	if m.Capabilities == nil {
		return listed
	}
	listed.Vision = new(m.Capabilities.supports("image_input"))
	listed.Reasoning = m.Capabilities.reasoning()
	if m.Capabilities.supports("structured_outputs") {
		listed.StructuredOutput = []llm.FormatType{llm.FormatJSONSchema}
	}
	return listed
}

func (t tree) reasoning() *llm.ReasoningCapability {
	r := &llm.ReasoningCapability{Output: llm.OutputSummary}
	if t.supports("thinking", "types", "disabled") {
		r.Efforts = []llm.Effort{llm.EffortNone}
	}
	switch {
	case t.supports("thinking", "types", "adaptive"):
		r.Kind = llm.ReasoningAdaptive
		for _, effort := range llm.Efforts() {
			if t.supports("effort", string(effort)) {
				r.Efforts = append(r.Efforts, effort)
			}
		}
	case t.supports("thinking", "types", "enabled"):
		r.Kind = llm.ReasoningBudget
		r.Efforts = append(r.Efforts, llm.EffortLow, llm.EffortMedium, llm.EffortHigh)
	default:
		return &llm.ReasoningCapability{Kind: llm.ReasoningNone, Output: llm.OutputNone}
	}
	return r
}
