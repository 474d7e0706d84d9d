package wire

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// OpenAIModelsPage asks for the list of models that both of OpenAI's APIs share.
func OpenAIModelsPage(cursor string) llm.Encoded {
	if cursor == "" {
		return Get("/models")
	}
	return Get("/models?after=" + url.QueryEscape(cursor))
}

// DecodeOpenAIModels reads that list, with what compatible servers add to it.
func DecodeOpenAIModels(body []byte) (models []llm.Listed, next string, err error) {
	var page struct {
		Data    []entry `json:"data"`
		HasMore bool    `json:"has_more"`
		LastID  string  `json:"last_id"`
	}
	var target any = &page
	if jsontext.Value(body).Kind() == '[' {
		target = &page.Data
	}
	if err := UnmarshalModels(body, target); err != nil {
		return nil, "", err
	}
	for _, e := range page.Data {
		if e.text("id") != "" && e.chats() {
			models = append(models, e.listed())
		}
	}
	if page.HasMore && len(page.Data) > 0 {
		page.LastID = cmp.Or(page.LastID, page.Data[len(page.Data)-1].text("id"))
	}
	if page.HasMore {
		next = page.LastID
	}
	return models, next, nil
}

// An entry is read loosely, because servers give the same name different types. Paths are dotted.
type entry map[string]any

func (e entry) at(path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		return e[name]
	}
	inner, _ := e[name].(map[string]any)
	return entry(inner).at(rest)
}

func (e entry) text(path string) string {
	text, _ := e.at(path).(string)
	return text
}

// count returns the first positive number at one of the paths.
func (e entry) count(paths ...string) int {
	for _, path := range paths {
		if n, _ := e.at(path).(float64); n > 0 && n <= math.MaxInt32 {
			return int(n)
		}
	}
	return 0
}

// flag returns the boolean at one path, or else whether the list at another has a word, or else nil.
func (e entry) flag(boolPath, listPath, word string) *bool {
	if value, ok := e.at(boolPath).(bool); ok {
		return &value
	}
	if list, ok := e.at(listPath).([]any); ok {
		return new(slices.Contains(list, any(word)))
	}
	return nil
}

func (e entry) takes(parameter string) bool {
	list, _ := e["supported_parameters"].([]any)
	return slices.Contains(list, any(parameter))
}

func (e entry) chats() bool {
	others := []string{"embedding", "embeddings", "image", "audio", "video", "transcribe", "moderation", "rerank"}
	return e.at("capabilities.completion_chat") != false && !slices.Contains(others, e.text("type"))
}

func (e entry) listed() llm.Listed {
	listed := llm.Listed{
		ID:   e.text("id"),
		Name: cmp.Or(e.text("display_name"), e.text("name")),
		// The window that is running comes first. llama.cpp's meta.n_ctx_train is not it.
		ContextWindow: e.count("meta.n_ctx", "loaded_context_length", "max_model_len", "context_length",
			"context_window", "max_context_length", "max_input_tokens", "metadata.context_length"),
		MaxOutputTokens: e.count("top_provider.max_completion_tokens", "max_completion_tokens", "max_output_tokens"),
		Vision:          e.flag("capabilities.vision", "architecture.input_modalities", "image"),
		Tools:           e.flag("capabilities.function_calling", "supported_parameters", "tools"),
		Price:           cmp.Or(e.pricePerToken(), e.pricePerMillion()),
	}
	if e.takes("response_format") {
		listed.StructuredOutput = append(listed.StructuredOutput, llm.FormatJSONObject)
	}
	if e.takes("structured_outputs") {
		listed.StructuredOutput = append(listed.StructuredOutput, llm.FormatJSONSchema)
	}
	if e.takes("reasoning") {
		efforts := []llm.Effort{llm.EffortLow, llm.EffortMedium, llm.EffortHigh}
		listed.Reasoning = &llm.ReasoningCapability{Kind: llm.ReasoningEffort, Efforts: efforts, Output: llm.OutputFull}
	}
	return listed
}

// pricePerToken reads prices in strings. A negative one means that it varies.
func (e entry) pricePerToken() *llm.Rates {
	rate := func(names ...string) float64 {
		for _, name := range names {
			// Moving the point in the text avoids the noise of multiplying.
			if rate, err := strconv.ParseFloat(e.text("pricing."+name)+"e6", 64); err == nil {
				return rate
			}
		}
		return -1
	}
	rates := llm.Rates{
		Input: rate("prompt", "input"), Output: rate("completion", "output"),
		CacheRead: rate("input_cache_read", "prompt", "input"), CacheWrite: rate("input_cache_write", "prompt", "input"),
	}
	if min(rates.Input, rates.Output, rates.CacheRead, rates.CacheWrite) < 0 {
		return nil
	}
	return &rates
}

// pricePerMillion reads prices in numbers. Zero there means that the model is not priced by the token.
func (e entry) pricePerMillion() *llm.Rates {
	input, _ := e.at("pricing.input").(float64)
	output, _ := e.at("pricing.output").(float64)
	cached, _ := e.at("pricing.cached_input").(float64)
	if input <= 0 || output <= 0 {
		return nil
	}
	return &llm.Rates{Input: input, Output: output, CacheRead: cmp.Or(max(cached, 0), input), CacheWrite: input}
}
