package openairesponses

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/schema"
	"yoi/schemes/internal/wire"
)

type request struct {
	Model        string     `json:"model"`
	Stream       bool       `json:"stream"`
	Store        bool       `json:"store"`
	MaxTokens    int        `json:"max_output_tokens,omitzero"`
	Temperature  *float64   `json:"temperature,omitzero"`
	Reasoning    reasoning  `json:"reasoning,omitzero"`
	Include      []string   `json:"include,omitzero"`
	Text         textConfig `json:"text,omitzero"`
	CacheKey     string     `json:"prompt_cache_key,omitzero"`
	Parallel     *bool      `json:"parallel_tool_calls,omitzero"`
	Tools        []any      `json:"tools,omitzero"`
	Instructions string     `json:"instructions,omitzero"`
	// Input comes last, so that a request starts with the bytes of the one before it.
	Input []any `json:"input"`
}

type reasoning struct {
	Effort  llm.Effort `json:"effort,omitzero"`
	Summary string     `json:"summary,omitzero"`
}

type textConfig struct {
	Format    *format `json:"format,omitzero"`
	Verbosity string  `json:"verbosity,omitzero"`
}

type format struct {
	Type string `json:"type"`
	*schema.OpenAIFormat
}

type function struct {
	Type        string         `json:"type"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitzero"`
	Strict      bool           `json:"strict"`
	Parameters  jsontext.Value `json:"parameters"`
}

type customTool struct {
	Type        string  `json:"type"`
	Name        string  `json:"name"`
	Description string  `json:"description,omitzero"`
	Format      grammar `json:"format"`
}

type namespace struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Tools       []any  `json:"tools"`
}

type grammar struct {
	Type       string `json:"type"`
	Syntax     string `json:"syntax"`
	Definition string `json:"definition"`
}

// A toolset is the declarations of some tools, and the names of those that are custom.
type toolset struct {
	from     []llm.Tool
	declared []any
	custom   []string
}

// tools keeps its last result, since rewriting the schemas is slow and they seldom change.
func (s *scheme) tools(tools []llm.Tool) *toolset {
	if last := s.lastTools.Load(); last != nil && slices.Equal(last.from, tools) {
		return last
	}
	var declared []any
	var custom []string
	for _, t := range tools {
		if s.opts.CustomTools && t.Grammar != "" {
			declared = append(declared, &customTool{"custom", t.Name, t.Description, grammar{"grammar", "lark", t.Grammar}})
			custom = append(custom, t.Name)
		} else {
			declared = append(declared, &function{Type: "function", Name: t.Name, Description: t.Description, Parameters: schema.OpenAI(t.InputSchema)})
		}
	}
	if s.opts.ToolNamespace != "" && declared != nil {
		declared = []any{&namespace{"namespace", s.opts.ToolNamespace, "The tools of this conversation.", declared}}
	}
	set := &toolset{slices.Clone(tools), declared, custom}
	s.lastTools.Store(set)
	return set
}

func (s *scheme) Encode(req *llm.Request) (llm.Encoded, error) {
	tools := s.tools(req.Tools)
	body := request{
		Model: req.Model, Stream: true, CacheKey: req.Session, Tools: tools.declared,
		Instructions: req.System, Text: textConfig{Verbosity: req.Verbosity},
	}
	if len(req.Tools) > 0 && req.Capability.ToolCalling != "" {
		body.Parallel = new(req.Capability.ToolCalling == llm.ToolsParallel)
	}
	body.setReasoning(req)
	body.setFormat(req)
	if s.opts.ChatGPTBackend {
		body.Instructions = cmp.Or(body.Instructions, "You are a helpful assistant.")
	} else {
		body.Temperature = req.Temperature
		if req.MaxTokens > 0 {
			body.MaxTokens = max(req.MaxTokens, minOutputTokens)
		}
	}
	encoded, err := s.post(req, &body, offer{tools.custom, s.opts.ToolNamespace})
	if s.opts.ChatGPTBackend {
		wire.SetSession(encoded, req.Session, "Session-Id", "Thread-Id", "X-Client-Request-Id")
	}
	wire.SetSession(encoded, req.Session, s.opts.SessionHeader)
	encoded.Zstd = s.opts.Zstd
	return encoded, err
}

// minOutputTokens is the lowest limit that the API accepts.
const minOutputTokens = 16

func (r *request) setReasoning(req *llm.Request) {
	model := req.Capability.Reasoning
	if req.Reasoning != nil {
		r.Reasoning.Effort = req.Reasoning.Effort
	}
	reasons := cmp.Or(model.Kind, llm.ReasoningNone) != llm.ReasoningNone || model.Output == llm.OutputSummary
	if !reasons || r.Reasoning.Effort == llm.EffortNone {
		return
	}
	r.Include = []string{"reasoning.encrypted_content"}
	if model.Output == llm.OutputSummary {
		r.Reasoning.Summary = "auto"
	}
}

func (r *request) setFormat(req *llm.Request) {
	if req.Format == nil {
		return
	}
	if req.Format.Type == llm.FormatJSONObject {
		r.Text.Format = &format{Type: "json_object"}
	} else if native := schema.NewOpenAIFormat(req.Format.Schema); native != nil {
		r.Text.Format = &format{"json_schema", native}
	} else {
		r.Instructions = schema.Prompted(req)
	}
}
