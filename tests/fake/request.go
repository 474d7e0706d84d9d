package fake

import (
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Request is what the fake received, with a view of it that is the same in every format.
type Request struct {
	// N counts calls from 1.
	N      int         `json:"n"`
	Format string      `json:"format"`
	Path   string      `json:"path"`
	Header http.Header `json:"header"`
	// Body is the whole request, also if it came compressed or as only its new part.
	Body string `json:"body"`
	// Socket counts WebSockets from 1, and is zero for HTTP. Frame is the message, and Previous its previous_response_id.
	Socket   int    `json:"socket,omitzero"`
	Frame    string `json:"frame,omitzero"`
	Previous string `json:"previous,omitzero"`

	Model     string    `json:"model"`
	MaxTokens int       `json:"maxTokens"`
	System    string    `json:"system"`
	Tools     []string  `json:"tools"`
	Messages  []Message `json:"messages"`
	// InputTokens is the fake's own count, which is held against the window.
	InputTokens int `json:"inputTokens"`

	// Rejection is why the call was refused, if it was.
	Rejection string `json:"rejection,omitzero"`
	// Billed is the usage of the whole reply, set before its first byte. An HTTP error bills nothing.
	Billed Usage `json:"billed"`
	// Left says that the client went away before the reply's end.
	Left bool `json:"left,omitzero"`

	toolText  string // the tools' names, descriptions and schemas
	sendUsage bool
	// customTools names those of the Tools that take plain text.
	customTools []string
	// namespace is the one that holds the Tools, if any.
	namespace string
}

// A Message is a run of blocks from one role: "user", "assistant", or "tool" for tool results.
type Message struct {
	Role   string  `json:"role"`
	Blocks []Block `json:"blocks"`
}

// The roles of a Message and the types of a Block.
const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"

	typeText     = "text"
	typeThinking = "thinking"
	typeImage    = "image"
	typeUse      = "tool_use"
	typeResult   = "tool_result"
)

// A Block has the Type "text", "thinking", "image", "tool_use" or "tool_result". A result's images follow it.
type Block struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitzero"`
	ID        string `json:"id,omitzero"`
	Name      string `json:"name,omitzero"`
	Input     string `json:"input,omitzero"`
	Signature string `json:"signature,omitzero"`
	IsError   bool   `json:"isError,omitzero"`
	// Custom marks a custom tool's call or result. The Input of such a call is its text as {"input": "..."}.
	Custom bool `json:"custom,omitzero"`
}

// Text joins the message's text blocks and tool results with newlines.
func (m Message) Text() string {
	var texts []string
	for _, b := range m.Blocks {
		if b.Type == typeText || b.Type == typeResult {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Blocks returns the blocks of one type from all messages.
func (r Request) Blocks(blockType string) []Block {
	var blocks []Block
	for _, m := range r.Messages {
		for _, b := range m.Blocks {
			if b.Type == blockType {
				blocks = append(blocks, b)
			}
		}
	}
	return blocks
}

// LastUserText returns the last text block that a user wrote.
func (r Request) LastUserText() string {
	for _, m := range slices.Backward(r.Messages) {
		for _, b := range slices.Backward(m.Blocks) {
			if m.Role == roleUser && b.Type == typeText {
				return b.Text
			}
		}
	}
	return ""
}

// Check returns the error with which the provider of a format would refuse a call, or nil.
// The path matters for Gemini, where it names the model, and for CodexPath and PlanPath.
func Check(format, path string, body []byte) error {
	r := Request{Format: format, Path: path, Body: string(body)}
	if refusal := r.parse(); refusal != nil {
		return refusal
	}
	return nil
}

// parse fills the neutral view from the body, and returns the first rule that the body breaks.
func (r *Request) parse() *Error {
	var body interface{ read(*checker) }
	switch r.Format {
	case Anthropic:
		body = &anthropicBody{}
	case Chat:
		body = &chatBody{}
	case Responses:
		body = &responsesBody{}
	case Gemini:
		body = &geminiBody{}
	case Ollama:
		body = &ollamaBody{}
	default:
		return invalid("unknown format %q", r.Format)
	}
	if err := json.Unmarshal([]byte(r.Body), body); err != nil {
		return invalid("The request body is not valid: %v", err)
	}
	c := checker{Request: r}
	body.read(&c)
	c.require(r.Model != "", "model: Field required")
	c.require(len(r.Messages) > 0, "messages: at least one message is required")
	r.InputTokens = r.countTokens()
	return c.refusal
}

func (r *Request) checkHeaders() *Error {
	if version := r.Header.Get("Anthropic-Version"); r.Format == Anthropic && !oneOf(version, "2023-06-01", "2026-10-21") {
		return invalid("anthropic-version: %q is not a valid version", version)
	}
	return nil
}

func (r *Request) codex() bool { return strings.HasPrefix(r.Path, CodexPath) }

func (r *Request) plan() bool { return strings.HasPrefix(r.Path, PlanPath) }

// named reports whether the model's name has one of the words.
func (r *Request) named(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(r.Model), word) })
}

func (r *Request) countTokens() int {
	total := countTokens(r.System) + countTokens(r.toolText) + 1000*len(r.Blocks(typeImage))
	for _, m := range r.Messages {
		total += 3
		for _, b := range m.Blocks {
			total += countTokens(b.Text) + countTokens(b.Name) + countTokens(b.Input)
		}
	}
	return total
}

// countTokens takes a CJK character, or four other bytes, for a token.
func countTokens(s string) int {
	wide, other := 0, len(s)
	for _, r := range s {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul) {
			wide++
			other -= len(string(r))
		}
	}
	return wide + (other+3)/4
}

// parts is content that is written as a list, or as a string that stands for one text part.
type parts[T any] []T

func (p *parts[T]) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() == '"' {
		data = slices.Concat([]byte(`[{"type":"text","text":`), data, []byte(`}]`))
	}
	return json.Unmarshal(data, (*[]T)(p))
}
