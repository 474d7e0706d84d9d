package llm

// ModelCapability is what a model can do, on five axes.
type ModelCapability struct {
	ToolCalling ToolCalling `json:"toolCalling"`
	// StructuredOutput lists the formats that the model follows natively.
	StructuredOutput []FormatType        `json:"structuredOutput"`
	Reasoning        ReasoningCapability `json:"reasoning"`
	Vision           bool                `json:"vision"`
	PromptCaching    CacheStrategy       `json:"promptCaching"`
}

// ToolCalling says how many tools a model can call in one reply.
type ToolCalling string

// The kinds of tool calling.
const (
	ToolsNone       ToolCalling = "none"
	ToolsSequential ToolCalling = "sequential"
	ToolsParallel   ToolCalling = "parallel"
)

// ReasoningKind is the form in which a model takes a ReasoningControl.
type ReasoningKind string

// The reasoning kinds.
const (
	ReasoningNone     ReasoningKind = "none"
	ReasoningEffort   ReasoningKind = "effort"
	ReasoningBudget   ReasoningKind = "budget"
	ReasoningAdaptive ReasoningKind = "adaptive"
	ReasoningLevel    ReasoningKind = "level"
	ReasoningToggle   ReasoningKind = "toggle"
)

// ReasoningOutput is how much of its reasoning a model shows.
type ReasoningOutput string

// The reasoning outputs.
const (
	OutputNone    ReasoningOutput = "none"
	OutputSummary ReasoningOutput = "summary"
	OutputFull    ReasoningOutput = "full"
)

// ReasoningCapability is how a model's reasoning is controlled.
type ReasoningCapability struct {
	Kind ReasoningKind `json:"kind"`
	// Efforts are those that the model takes. It has "none" if reasoning can be turned off.
	Efforts []Effort        `json:"efforts"`
	Output  ReasoningOutput `json:"output"`
}

// CacheKind says who decides what is cached.
type CacheKind string

// The cache kinds. CacheExplicit needs markers in the request.
const (
	CacheExplicit CacheKind = "explicit"
	CacheAuto     CacheKind = "auto"
)

// CacheStrategy is how a model caches prompts.
type CacheStrategy struct {
	Strategy CacheKind `json:"strategy"`
	// MaxBreakpoints is the most markers that an explicit request may have.
	MaxBreakpoints int `json:"maxBreakpoints,omitzero"`
}
