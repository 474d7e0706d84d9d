package catalog

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/llm"
)

// A Model is one [[model]] table, completed from its provider. Limits of zero are unknown.
type Model struct {
	Provider        string              `json:"provider"`
	ID              string              `json:"id"`
	Name            string              `json:"name"`
	Billing         llm.Billing         `json:"billing"`
	ContextWindow   int                 `json:"context_window"`
	MaxOutputTokens int                 `json:"max_output_tokens"`
	Price           *Price              `json:"price"`
	Capability      llm.ModelCapability `json:"capability"`

	// Unlisted keeps an entry from adding its model to lists, where it then appears only if its provider lists it.
	Unlisted bool `json:"unlisted"`

	// MaxThinkingTokens limits a thinking budget.
	MaxThinkingTokens int     `json:"max_thinking_tokens"`
	NoOutputLimit     bool    `json:"no_output_limit"`
	NoTemperature     bool    `json:"no_temperature"`
	MaxTemperature    float64 `json:"max_temperature"`
	// DefaultEffort is asked for when a session does not set its reasoning.
	DefaultEffort llm.Effort `json:"default_effort"`
	// Verbosity is "low", "medium" or "high", for a model of the Responses format that takes one.
	Verbosity string `json:"verbosity"`
	// TextToolCalls says whether a tool call that the model writes as text is run. If it is nil, a local model's is.
	TextToolCalls *bool `json:"text_tool_calls"`
	// EditTool is EditReplace or EditPatch.
	EditTool string `json:"edit_tool"`
	// ToolIDPattern says which of the model's own tool call ids it takes back. Others are replaced.
	ToolIDPattern string `json:"tool_id_pattern"`
	// Options change those of the provider's scheme. They hold only what the last table said.
	Options jsontext.Value `json:"options"`

	scheme  llm.Scheme
	options []jsontext.Value
}

// The ways in which a model changes files.
const (
	// EditReplace gives the model the tools edit and write.
	EditReplace = "replace"
	// EditPatch gives it apply_patch in their place.
	EditPatch = "patch"
)

// Scheme returns the model's wire format.
func (m *Model) Scheme() llm.Scheme { return m.scheme }

// newModel assumes tools and vision: a provider's refusal says more than a silently blind model.
func newModel(p *Provider) *Model {
	f := schemes[p.Scheme]
	return &Model{
		Billing: p.Billing, MaxOutputTokens: f.maxOutput, MaxTemperature: f.maxTemperature, ToolIDPattern: f.toolIDPattern,
		EditTool: EditReplace,
		Capability: llm.ModelCapability{
			ToolCalling: llm.ToolsParallel, Vision: true,
			Reasoning:     llm.ReasoningCapability{Kind: llm.ReasoningNone, Output: llm.OutputNone},
			PromptCaching: llm.CacheStrategy{Strategy: llm.CacheAuto},
		},
		options: p.schemeOptions(),
	}
}

func (m *Model) overlay(tables ...jsontext.Value) error {
	for _, table := range tables {
		m.Options = nil
		if err := overlay(m, []jsontext.Value{table}); err != nil {
			return err
		}
		m.options = append(m.options, m.Options)
	}
	return nil
}

var verbosities = []string{"low", "medium", "high"}

func (m *Model) learn(listed *llm.Listed) {
	m.Name = listed.Name
	m.Billing = cmp.Or(listed.Billing, m.Billing)
	m.ContextWindow = cmp.Or(max(listed.ContextWindow, 0), m.ContextWindow)
	m.MaxOutputTokens = cmp.Or(max(listed.MaxOutputTokens, 0), m.MaxOutputTokens)
	if listed.Vision != nil {
		m.Capability.Vision = *listed.Vision
	}
	if listed.Tools != nil && !*listed.Tools {
		m.Capability.ToolCalling = llm.ToolsNone
	}
	if listed.Reasoning != nil {
		m.Capability.Reasoning = *listed.Reasoning
		m.Capability.Reasoning.Output = cmp.Or(listed.Reasoning.Output, llm.OutputNone)
		m.Capability.Reasoning.Efforts = slices.DeleteFunc(slices.Clone(listed.Reasoning.Efforts),
			func(e llm.Effort) bool { return !slices.Contains(llm.Efforts(), e) })
	}
	if slices.Contains(m.Capability.Reasoning.Efforts, listed.DefaultEffort) {
		m.DefaultEffort = listed.DefaultEffort
	}
	if slices.Contains(verbosities, listed.Verbosity) {
		m.Verbosity = listed.Verbosity
	}
	if listed.StructuredOutput != nil {
		m.Capability.StructuredOutput = slices.Clone(listed.StructuredOutput)
	}
	if r := listed.Price; r != nil && min(r.Input, r.Output, r.CacheRead, r.CacheWrite) >= 0 {
		m.Price = &Price{Tiers: m.Price.tiersDearerThan(r.Input), Rates: Rates{
			Input: new(r.Input), Output: new(r.Output), CacheRead: new(cmp.Or(r.CacheRead, r.Input)), CacheWrite: new(cmp.Or(r.CacheWrite, r.Input)),
		}}
	}
}

// complete checks the model and makes its scheme.
func (m *Model) complete(p *Provider) (err error) {
	m.Name = cmp.Or(m.Name, m.ID)
	lower((*string)(&m.Billing), (*string)(&m.DefaultEffort), &m.Verbosity, &m.EditTool)
	err = cmp.Or(checkLimit("context_window", m.ContextWindow), checkLimit("max_output_tokens", m.MaxOutputTokens),
		checkLimit("max_thinking_tokens", m.MaxThinkingTokens))
	if err != nil {
		return err
	}
	if m.ToolIDPattern != plainID {
		if _, err := regexp.Compile(m.ToolIDPattern); err != nil {
			return strictjson.Under(err, "tool_id_pattern")
		}
	}
	err = cmp.Or(checkBilling(m.Billing),
		strictjson.OneOf("default_effort", cmp.Or(m.DefaultEffort, llm.EffortNone), llm.Efforts()...),
		strictjson.OneOf("verbosity", cmp.Or(m.Verbosity, verbosities[0]), verbosities...),
		strictjson.OneOf("edit_tool", m.EditTool, EditReplace, EditPatch),
		strictjson.Under(checkCapability(&m.Capability), "capability"), strictjson.Under(m.Price.check(), "price"))
	if err == nil {
		m.scheme, err = schemes[p.Scheme].build(m.options)
	}
	return err
}

func checkLimit(key string, tokens int) error {
	if tokens < 0 {
		return strictjson.Mistakef(key, "must not be negative")
	}
	return nil
}

func checkCapability(c *llm.ModelCapability) error {
	r, cache := &c.Reasoning, &c.PromptCaching
	lower((*string)(&c.ToolCalling), (*string)(&r.Kind), (*string)(&r.Output), (*string)(&cache.Strategy))
	errs := []error{
		strictjson.OneOf("tool_calling", c.ToolCalling, llm.ToolsNone, llm.ToolsSequential, llm.ToolsParallel),
		strictjson.OneOf("reasoning/kind", r.Kind,
			llm.ReasoningNone, llm.ReasoningEffort, llm.ReasoningBudget, llm.ReasoningAdaptive, llm.ReasoningLevel, llm.ReasoningToggle),
		strictjson.OneOf("reasoning/output", r.Output, llm.OutputNone, llm.OutputSummary, llm.OutputFull),
		strictjson.OneOf("prompt_caching/strategy", cache.Strategy, llm.CacheAuto, llm.CacheExplicit),
	}
	for i := range r.Efforts {
		lower((*string)(&r.Efforts[i]))
		errs = append(errs, strictjson.OneOf("reasoning/efforts", r.Efforts[i], llm.Efforts()...))
	}
	for i := range c.StructuredOutput {
		lower((*string)(&c.StructuredOutput[i]))
		errs = append(errs, strictjson.OneOf("structured_output", c.StructuredOutput[i], llm.FormatJSONObject, llm.FormatJSONSchema, llm.FormatGrammar))
	}
	if cache.Strategy == llm.CacheAuto {
		cache.MaxBreakpoints = 0
	} else if cache.MaxBreakpoints <= 0 {
		cache.MaxBreakpoints = 4
	}
	return cmp.Or(errs...)
}
