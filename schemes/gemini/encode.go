package gemini

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/schema"
	"yoi/schemes/internal/wire"
)

type request struct {
	Config   config    `json:"generationConfig,omitzero"`
	Tools    []toolSet `json:"tools,omitzero"`
	System   content   `json:"systemInstruction,omitzero"`
	Contents []content `json:"contents"`
}

type config struct {
	MaxTokens   int            `json:"maxOutputTokens,omitzero"`
	Temperature *float64       `json:"temperature,omitzero"`
	Thinking    thinking       `json:"thinkingConfig,omitzero"`
	MimeType    string         `json:"responseMimeType,omitzero"`
	Schema      jsontext.Value `json:"responseJsonSchema,omitzero"`
}

type thinking struct {
	Include bool   `json:"includeThoughts,omitzero"`
	Budget  *int   `json:"thinkingBudget,omitzero"`
	Level   string `json:"thinkingLevel,omitzero"`
}

type toolSet struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Parameters  jsontext.Value `json:"parametersJsonSchema"`
}

func (s *scheme) Encode(req *llm.Request) (llm.Encoded, error) {
	body := request{
		Config:   config{MaxTokens: req.MaxTokens, Temperature: req.Temperature, Thinking: thinkingFor(req)},
		Tools:    tools(req.Tools),
		Contents: s.contents(req.Messages),
	}
	system := req.System
	if req.Format != nil && !s.setFormat(&body.Config, req) {
		system = schema.Prompted(req)
	}
	if system != "" {
		body.System.Parts = []part{{Text: &system}}
	}
	model := url.PathEscape(strings.TrimPrefix(req.Model, "models/"))
	return wire.Post("/v1beta/models/"+model+":streamGenerateContent?alt=sse", req, &body)
}

// setFormat reports whether the configuration could say all of the format.
func (s *scheme) setFormat(c *config, req *llm.Request) bool {
	if s.opts.NoJSONWithTools && len(req.Tools) > 0 {
		return false
	}
	c.MimeType = "application/json"
	if req.Format.Type == llm.FormatJSONObject {
		return true
	}
	c.Schema = schema.GeminiFormat(req.Format.Schema)
	return c.Schema != nil
}

func thinkingFor(req *llm.Request) thinking {
	const automatic = -1
	control, model := req.Reasoning, req.Capability.Reasoning
	t := thinking{Include: model.Output == llm.OutputSummary || model.Output == llm.OutputFull}
	switch {
	case control == nil:
	case control.Effort == llm.EffortNone:
		return thinking{Budget: new(0)}
	case control.BudgetTokens > 0:
		t.Budget = &control.BudgetTokens
	case model.Kind == llm.ReasoningToggle:
		t.Budget = new(automatic)
	default:
		t.Level = strings.ToUpper(string(control.Effort))
	}
	return t
}

func tools(tools []llm.Tool) []toolSet {
	if len(tools) == 0 {
		return nil
	}
	functions := make([]function, len(tools))
	for i, t := range tools {
		functions[i] = function{t.Name, t.Description, schema.Gemini(t.InputSchema)}
	}
	return []toolSet{{functions}}
}
