package llm

import (
	"io"
	"iter"
	"net/http"
	"strings"
)

// MaxEventBytes limits one event of a stream.
const MaxEventBytes = 16 << 20

// A Scheme translates one wire format. It never dials or retries, and is safe for concurrent use.
type Scheme interface {
	// Encode turns a fitted request into a streaming POST. Equal requests give equal bytes, and a message
	// is encoded the same whatever follows it, cache markers aside.
	Encode(*Request) (Encoded, error)
	// Authorize adds a key to the headers in the way that this format expects.
	Authorize(header http.Header, key string)
	// Decode reads a response of any status. It ends with a Finish or with an *Error, never both, and
	// every block that it starts is stopped or aborted before then. If reading the body fails, the
	// *Error has KindStream and wraps that failure.
	Decode(status int, header http.Header, body io.Reader) iter.Seq2[Event, error]
	// ModelsPage describes the GET for one page of the provider's models; the first cursor is empty.
	ModelsPage(cursor string) Encoded
	// DecodeModels reads such a page. The next cursor is empty after the last one.
	DecodeModels(body []byte) (models []Listed, next string, err error)
}

// Encoded is an HTTP request, less its base URL and credential.
type Encoded struct {
	// Path starts with a slash and may have a query.
	Path   string
	Header http.Header
	Body   []byte
	// Zstd says that the provider also takes the body compressed with Zstandard.
	Zstd bool
	// Memo is the scheme's own note of what Body was made from, for Request.Memo.
	Memo any
}

// Listed is what a provider says about one of its models. Zero values mean that it did not say.
type Listed struct {
	ID, Name                       string
	ContextWindow, MaxOutputTokens int
	Vision, Tools                  *bool
	Reasoning                      *ReasoningCapability
	StructuredOutput               []FormatType
	Price                          *Rates
	Billing                        Billing
	// DefaultEffort and Verbosity are what the provider wants a client to send unless the user chooses.
	DefaultEffort Effort
	Verbosity     string
}

// A Request is one call to a model.
//
// A Scheme gets it fitted to that model, which means:
//   - Messages start with a user message and end with a user or tool message. None is empty, and no text
//     block is blank. Neighbours may share a role. In the Responses format, the model's own reply may be last.
//   - An assistant message with tool uses is followed by one tool message, which has one result for each
//     use, in order, with the use's Name and with content. Ids are unique and legal, and each Input is an object.
//   - Thinking and Opaque values come from this very model. Images appear only if it can see them.
//   - Tools, Reasoning, Temperature and Format are within its Capability.
type Request struct {
	// Model is the id at the provider.
	Model      string
	Capability ModelCapability
	// Session is the same in every call of a conversation, for caches that route by it. It is a UUID.
	Session string

	System   string
	Tools    []Tool
	Messages []Message

	// MaxTokens limits the output, reasoning included. Zero leaves it to the provider.
	MaxTokens   int
	Temperature *float64
	// Reasoning is nil for the model's default.
	Reasoning *ReasoningControl
	Format    *ResponseFormat
	// Verbosity is how long answers should be, for a format that has such a setting.
	Verbosity string

	// Buffer, if it is large enough, is overwritten with the body, which saves fresh memory for a long history.
	Buffer []byte
	// Memo may be set if Buffer is the unchanged Body of an Encoded, to that one's. It can save time, and changes no byte.
	Memo any
}

// A Tool is what a model is told about one tool.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// InputSchema is the text of a JSON Schema for an object.
	InputSchema string `json:"inputSchema"`
	// Grammar is a Lark grammar for a tool whose schema has the one string property "input". A scheme may then have
	// the model write that string as plain text. Its calls still have the Input {"input": "..."}.
	Grammar string `json:"grammar,omitzero"`
}

// IsToolName reports whether every provider takes a name: up to 64 letters, digits, underscores and dashes,
// of which the first is a letter or an underscore.
func IsToolName(name string) bool {
	const first = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return name != "" && len(name) <= 64 && strings.Contains(first, name[:1]) && strings.Trim(name, first+"0123456789-") == ""
}

// FormatType is a way of constraining an answer.
type FormatType string

// The format types.
const (
	FormatJSONObject FormatType = "json_object"
	FormatJSONSchema FormatType = "json_schema"
	FormatGrammar    FormatType = "grammar"
)

// A ResponseFormat constrains an answer.
type ResponseFormat struct {
	Type FormatType
	// Schema is the text of a JSON Schema, and Grammar is GBNF.
	Schema, Grammar string
}

// Effort is how hard a model thinks.
type Effort string

// The efforts, from least to most. EffortNone turns reasoning off.
const (
	EffortNone    Effort = "none"
	EffortMinimal Effort = "minimal"
	EffortLow     Effort = "low"
	EffortMedium  Effort = "medium"
	EffortHigh    Effort = "high"
	EffortXHigh   Effort = "xhigh"
	EffortMax     Effort = "max"
)

// Efforts lists the efforts from least to most.
func Efforts() []Effort {
	return []Effort{EffortNone, EffortMinimal, EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}
}

// ReasoningControl asks for an amount of reasoning.
//
// In a fitted request it is exactly one of: EffortNone; BudgetTokens, below MaxTokens, for ReasoningBudget;
// any other Effort, meaning "on", for ReasoningToggle; or one of the model's own Efforts.
type ReasoningControl struct {
	// Effort "none" turns reasoning off.
	Effort Effort `json:"effort,omitzero"`
	// BudgetTokens is the most that the model may spend on thinking.
	BudgetTokens int `json:"budgetTokens,omitzero"`
}
