package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Reply is one answer, in no particular format: thinking, then text, then tool calls.
type Reply struct {
	// Thinking is streamed word by word and signed.
	Thinking string `json:"thinking,omitzero"`
	// Text is streamed word by word. Deltas are streamed as they are, in its place.
	Text   string   `json:"text,omitzero"`
	Deltas []string `json:"deltas,omitzero"`
	// Repeat sends the text that many times. Whole joins all of it into one delta.
	Repeat    int        `json:"repeat,omitzero"`
	Whole     bool       `json:"whole,omitzero"`
	ToolCalls []ToolCall `json:"toolCalls,omitzero"`
	// Finish is "stop", "tool_calls", "length" or "content_filter"; another value is sent as it is.
	Finish string `json:"finish,omitzero"`
	// Continues says that the model is not done: pause_turn for Anthropic, and end_turn:false for Responses.
	Continues bool `json:"continues,omitzero"`
	// Explanation goes with Anthropic's refusal.
	Explanation string `json:"explanation,omitzero"`
	// Unstreamed sends one JSON document, as a server does that ignores the request for a stream.
	Unstreamed bool `json:"unstreamed,omitzero"`

	// Usage replaces the fake's count. UseAllOutput bills as much output as the request allows.
	Usage        *Usage `json:"usage,omitzero"`
	UseAllOutput bool   `json:"useAllOutput,omitzero"`
	// Model is the model that claims to answer.
	Model  string            `json:"model,omitzero"`
	Header map[string]string `json:"header,omitzero"`

	// Error is sent instead of the answer, or within it if Fault is StreamError.
	Error *Error `json:"error,omitzero"`
	// Fault strikes when After deltas of any type have been sent, or else before the finish.
	Fault Fault `json:"fault,omitzero"`
	After int   `json:"after,omitzero"`
	// Release lets a reply go on after Hang or Silence. Without it they last until the client leaves.
	Release <-chan struct{} `json:"-"`
	// PaceMs is the pause before each delta.
	PaceMs int `json:"paceMs,omitzero"`
}

// A Fault is a way for a reply to go wrong.
type Fault string

// The faults.
const (
	StreamError Fault = "error"   // an error event, by default Overloaded
	Cut         Fault = "cut"     // the body ends cleanly, with no finish
	Drop        Fault = "drop"    // the connection breaks
	Hang        Fault = "hang"    // only pings follow
	Silence     Fault = "silence" // not even the headers are sent
)

// A ToolCall is streamed in two deltas, or whole in the formats that do so.
type ToolCall struct {
	// ID is made up if it is empty.
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`
	// Input is the text of the arguments, valid or not. If the request declares the tool as custom, the string of
	// {"input": "..."} is streamed as plain text, and so is any other Input as a whole.
	Input string `json:"input,omitzero"`
}

func (c ToolCall) plainInput() string {
	var arguments struct {
		Input *string `json:"input"`
	}
	if json.Unmarshal([]byte(c.Input), &arguments) != nil || arguments.Input == nil {
		return c.Input
	}
	return *arguments.Input
}

// Usage counts tokens. Input includes CacheRead and CacheWrite, and Output includes Reasoning.
type Usage struct {
	Input      int `json:"input"`
	Output     int `json:"output"`
	CacheRead  int `json:"cacheRead,omitzero"`
	CacheWrite int `json:"cacheWrite,omitzero"`
	Reasoning  int `json:"reasoning,omitzero"`
}

// Validate reports a misspelt fault or error name, for replies that come from a file.
func (r Reply) Validate() error {
	if !oneOf(string(r.Fault), "", string(StreamError), string(Cut), string(Drop), string(Hang), string(Silence)) {
		return fmt.Errorf("unknown fault %q", r.Fault)
	}
	if r.Error != nil && !oneOf(r.Error.Name, "", RateLimit, Quota, Overloaded, Overflow, Auth, BadSignature, NotFound) {
		return fmt.Errorf("unknown error name %q", r.Error.Name)
	}
	return nil
}

// A block is one Block of a reply as it will be streamed.
type block struct {
	Block
	index  int
	deltas []string
	repeat int
}

func (b *block) content() string { return strings.Repeat(strings.Join(b.deltas, ""), b.repeat) }

func (r Reply) blocks(request *Request) []*block {
	var blocks []*block
	add := func(b Block, repeat int, deltas ...string) {
		blocks = append(blocks, &block{Block: b, index: len(blocks), deltas: deltas, repeat: repeat})
	}
	if r.Thinking != "" {
		add(Block{Type: typeThinking, Signature: request.sign(r.Thinking)}, 1, strings.SplitAfter(r.Thinking, " ")...)
	}
	deltas, repeat := r.Deltas, max(r.Repeat, 1)
	if deltas == nil && r.Text != "" {
		deltas = strings.SplitAfter(r.Text, " ")
	}
	switch {
	case len(deltas) > 0 && r.Whole:
		add(Block{Type: typeText}, 1, strings.Repeat(strings.Join(deltas, ""), repeat))
	case len(deltas) > 0:
		add(Block{Type: typeText}, repeat, deltas...)
	}
	for i, call := range r.ToolCalls {
		// Nine letters and digits are legal everywhere.
		use := Block{Type: typeUse, ID: cmp.Or(call.ID, fmt.Sprintf("c%05dn%02d", request.N, i)), Name: call.Name}
		if request.Format == Gemini || request.Format == Ollama {
			add(use, 1, cmp.Or(call.Input, "{}"))
			continue
		}
		input := []rune(call.Input)
		if use.Custom = slices.Contains(request.customTools, call.Name); use.Custom {
			input = []rune(call.plainInput())
		}
		add(use, 1, string(input[:len(input)/2]), string(input[len(input)/2:]))
	}
	return blocks
}

func (r Reply) usage(request *Request, blocks []*block) Usage {
	usage := Usage{Input: request.InputTokens, Reasoning: countTokens(r.Thinking)}
	for _, b := range blocks {
		usage.Output += countTokens(b.Name) + countTokens(b.content())
	}
	if r.Usage != nil {
		usage = *r.Usage
	}
	if r.UseAllOutput {
		usage.Output = cmp.Or(request.MaxTokens, defaultMaxOutput)
	}
	return usage
}

// finish returns a format's word for the finish reason.
func (r Reply) finish(stop, toolCalls, length, contentFilter string) string {
	reason := r.Finish
	if reason == "" && len(r.ToolCalls) > 0 {
		reason = "tool_calls"
	}
	words := map[string]string{"": stop, "stop": stop, "tool_calls": toolCalls, "length": length, "content_filter": contentFilter}
	return cmp.Or(words[reason], reason)
}
