package openaichat

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

type chunk struct {
	Model   string `json:"model"`
	Object  string `json:"object"`
	Choices []struct {
		Delta        delta          `json:"delta"`
		FinishReason string         `json:"finish_reason"`
		Error        jsontext.Value `json:"error"`
	} `json:"choices"`
	Usage *usage         `json:"usage"`
	Error jsontext.Value `json:"error"`
	Groq  struct {
		Usage *usage         `json:"usage"`
		Error jsontext.Value `json:"error"`
	} `json:"x_groq"`
}

type delta struct {
	Content          content     `json:"content"`
	Refusal          wire.Text   `json:"refusal"`
	ReasoningContent wire.Text   `json:"reasoning_content"`
	Reasoning        wire.Text   `json:"reasoning"`
	Details          []detail    `json:"reasoning_details"`
	ThinkingBlocks   []detail    `json:"thinking_blocks"`
	ToolCalls        []callDelta `json:"tool_calls"`
}

// content is a string, or an array of text and thinking.
type content struct {
	text   wire.Text
	pieces []struct {
		Text      wire.Text `json:"text"`
		Thinking  content   `json:"thinking"`
		Signature string    `json:"signature"`
	}
}

func (c *content) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, &c.pieces)
	}
	return c.text.UnmarshalJSONFrom(dec)
}

func (c *content) allText() wire.Text {
	text := c.text
	for _, p := range c.pieces {
		text += p.Text
	}
	return text
}

type usage struct {
	Prompt        int `json:"prompt_tokens"`
	Completion    int `json:"completion_tokens"`
	Total         int `json:"total_tokens"`
	PromptDetails struct {
		Cached  int `json:"cached_tokens"`
		Written int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning int `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`

	// Other names for the details.
	CacheHit     int `json:"prompt_cache_hit_tokens"`
	Cached       int `json:"cached_tokens"`
	CacheRead    int `json:"cache_read_input_tokens"`
	CacheWritten int `json:"cache_creation_input_tokens"`
	Reasoning    int `json:"reasoning_tokens"`

	// Cost is a number where Options.UsageCost is set, and may be anything elsewhere.
	Cost        any  `json:"cost"`
	OwnKey      bool `json:"is_byok"`
	CostDetails struct {
		Upstream float64 `json:"upstream_inference_cost"`
	} `json:"cost_details"`
}

func (u *usage) counts() llm.Usage {
	return llm.Usage{
		InputTokens: u.Prompt,
		// Some servers leave reasoning out of the completion, and only the total shows it.
		OutputTokens:     max(u.Completion, u.Total-u.Prompt),
		CacheReadTokens:  cmp.Or(u.PromptDetails.Cached, u.CacheHit, u.Cached, u.CacheRead),
		CacheWriteTokens: cmp.Or(u.PromptDetails.Written, u.CacheWritten),
		ReasoningTokens:  cmp.Or(u.CompletionDetails.Reasoning, u.Reasoning),
	}
}

// cost includes what the upstream provider bills to a key of the user's own.
func (u *usage) cost() (usd float64, ok bool) {
	usd, ok = u.Cost.(float64)
	if u.OwnKey {
		usd += u.CostDetails.Upstream
	}
	return usd, ok && usd >= 0
}
