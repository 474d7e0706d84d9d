package oracle

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"testing"

	anthropicsdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"yoi/llm"
	"yoi/schemes/anthropic"
	"yoi/schemes/gemini"
	"yoi/schemes/openaichat"
	"yoi/schemes/openairesponses"
)

// The SDKs add "stream" outside their types.
type (
	anthropicBody struct {
		anthropicsdk.MessageNewParams
		Stream bool `json:"stream"`
		// The SDK speaks API version 2026-10-21, which dropped this. We speak 2023-06-01.
		Temperature float64 `json:"temperature"`
	}
	chatBody struct {
		openai.ChatCompletionNewParams
		Stream bool `json:"stream"`
	}
	responsesBody struct {
		responses.ResponseNewParams
		Stream bool `json:"stream"`
	}
	// Google's SDK has types for the members of a body, and none for the whole.
	geminiBody struct {
		Contents []genai.Content        `json:"contents"`
		System   genai.Content          `json:"systemInstruction"`
		Tools    []genai.Tool           `json:"tools"`
		Choice   genai.ToolConfig       `json:"toolConfig"`
		Config   genai.GenerationConfig `json:"generationConfig"`
	}
)

const (
	pixel  = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
	schema = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"],"additionalProperties":false}`
)

func TestSchemesSendOnlyFieldsThatTheSDKsKnow(t *testing.T) {
	scheme := func(s llm.Scheme, err error) llm.Scheme {
		must(t, err)
		return s
	}
	high, budget := llm.ReasoningControl{Effort: llm.EffortHigh}, llm.ReasoningControl{BudgetTokens: 2048}
	for _, c := range []struct {
		name, base string
		scheme     llm.Scheme
		sdk        reflect.Type
		kind       llm.ReasoningKind
		reasoning  llm.ReasoningControl
	}{
		{"anthropic adaptive", "", scheme(anthropic.New(anthropic.Options{})), reflect.TypeFor[anthropicBody](), llm.ReasoningAdaptive, high},
		{"anthropic budget", "", scheme(anthropic.New(anthropic.Options{})), reflect.TypeFor[anthropicBody](), llm.ReasoningBudget, budget},
		{"chat", "/v1", scheme(openaichat.New(openaichat.Options{})), reflect.TypeFor[chatBody](), llm.ReasoningEffort, high},
		{"responses", "/v1", scheme(openairesponses.New(openairesponses.Options{})), reflect.TypeFor[responsesBody](), llm.ReasoningEffort, high},
		{"gemini level", "", scheme(gemini.New(gemini.Options{})), reflect.TypeFor[geminiBody](), llm.ReasoningLevel, high},
		{"gemini budget", "", scheme(gemini.New(gemini.Options{})), reflect.TypeFor[geminiBody](), llm.ReasoningBudget, budget},
	} {
		t.Run(c.name, func(t *testing.T) {
			url, request := serve(t).URL+c.base, richRequest(c.kind, c.reasoning)
			if c.sdk == reflect.TypeFor[anthropicBody]() {
				request.Capability.PromptCaching = llm.CacheStrategy{Strategy: llm.CacheExplicit, MaxBreakpoints: 4}
			}
			call := func() llm.Message {
				encoded, err := c.scheme.Encode(request)
				must(t, err)
				for _, problem := range unknown("body", decode(t, encoded.Body), c.sdk) {
					t.Errorf("%s in %s", problem, encoded.Body)
				}
				return send(t, c.scheme, url, encoded)
			}
			reply := call()
			equal(t, len(reply.Content), 4)
			request.Messages = append(request.Messages, reply, llm.Message{Role: llm.RoleTool, Content: []llm.Block{
				{Type: llm.BlockToolResult, ToolCallID: "call_a", Name: "read", Content: request.Messages[0].Content},
				{Type: llm.BlockToolResult, ToolCallID: "call_b", Name: "read", Content: []llm.Block{llm.Text("no such file")}, IsError: true},
			}})
			call()
			request.Format, request.Temperature = nil, new(0.5)
			request.Reasoning = &llm.ReasoningControl{Effort: llm.EffortNone}
			if c.kind == llm.ReasoningLevel { // which has no way to turn reasoning off
				request.Reasoning = nil
			}
			call()
		})
	}
}

func richRequest(kind llm.ReasoningKind, reasoning llm.ReasoningControl) *llm.Request {
	return &llm.Request{
		Model: "a", Session: "3f1c2a9e-7b5d-4c8a-9e6f-0a1b2c3d4e5f", System: "Be brief.", MaxTokens: 4096,
		Capability: llm.ModelCapability{
			ToolCalling: llm.ToolsParallel, Vision: true, StructuredOutput: []llm.FormatType{llm.FormatJSONSchema},
			Reasoning:     llm.ReasoningCapability{Kind: kind, Efforts: llm.Efforts(), Output: llm.OutputSummary},
			PromptCaching: llm.CacheStrategy{Strategy: llm.CacheAuto},
		},
		Tools:     []llm.Tool{{Name: "read", Description: "Read a file", InputSchema: schema}},
		Messages:  []llm.Message{{Role: llm.RoleUser, Content: []llm.Block{llm.Text("Look."), {Type: llm.BlockImage, MediaType: "image/png", Data: pixel}}}},
		Reasoning: &reasoning,
		Format:    &llm.ResponseFormat{Type: llm.FormatJSONSchema, Schema: schema},
	}
}

// send returns the fake's reply as a history keeps it, with the opaque values that only its scheme can make.
func send(t *testing.T, scheme llm.Scheme, url string, encoded llm.Encoded) llm.Message {
	request, err := http.NewRequest(http.MethodPost, url+encoded.Path, bytes.NewReader(encoded.Body))
	must(t, err)
	request.Header = encoded.Header
	scheme.Authorize(request.Header, "key")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()

	var blocks []llm.Block
	for event, err := range scheme.Decode(response.StatusCode, response.Header, response.Body) {
		must(t, err)
		switch event := event.(type) {
		case llm.BlockStart:
			blocks = append(blocks, llm.Block{Type: event.Type, ToolCallID: event.IssuedID, IssuedID: event.IssuedID, Name: event.Name})
		case llm.BlockDelta:
			if event.Type == llm.DeltaInputJSON {
				blocks[event.Index].Input += event.Delta
			} else {
				blocks[event.Index].Text += event.Delta
			}
		case llm.BlockStop:
			blocks[event.Index].Opaque = event.Opaque
		}
	}
	return llm.Message{Role: llm.RoleAssistant, Content: blocks}
}

func decode(t *testing.T, body []byte) (value any) {
	must(t, json.Unmarshal(body, &value))
	return value
}
