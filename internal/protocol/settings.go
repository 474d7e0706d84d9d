package protocol

import (
	"reflect"
	"slices"

	"yoi/internal/strictjson"
	"yoi/llm"
)

// Settings are what a client may choose about a session.
type Settings struct {
	// Model is "provider/id", or a bare id that a ready provider has.
	Model string `json:"model,omitzero"`
	// Fallback lists the models to switch to, in order, when the model is out of quota, overloaded or unreachable.
	Fallback []string `json:"fallback,omitzero"`
	// System is the system prompt. With a cwd it follows the server's own.
	System    string                `json:"system,omitzero"`
	Reasoning *llm.ReasoningControl `json:"reasoning,omitzero"`
	// Temperature is from 0 to 2.
	Temperature *float64 `json:"temperature,omitzero"`
	// MaxTokens limits the output of each call.
	MaxTokens int `json:"maxTokens,omitzero"`
	// Tools are run by the client, through tool/call.
	Tools []Tool `json:"tools,omitzero"`
	// BuiltinTools names the server's tools that are offered. With a cwd the default is all of them, and each model gets those that suit it.
	BuiltinTools []string `json:"builtinTools,omitzero"`
	// MCPServers are added to those of the configuration.
	MCPServers     []MCPServer    `json:"mcpServers,omitzero"`
	PermissionMode PermissionMode `json:"permissionMode,omitzero"`
	// MaxSteps limits the replies of one turn. The default is 100.
	MaxSteps int     `json:"maxSteps,omitzero"`
	Budget   *Budget `json:"budget,omitzero"`
	// Title is by default the start of the first message.
	Title string `json:"title,omitzero"`
}

// With returns the settings with the named members taken from the patch, and the names of those that differ.
func (s Settings) With(patch Settings, names []string) (Settings, []string) {
	var changed []string
	to, from := reflect.ValueOf(&s).Elem(), reflect.ValueOf(patch)
	for i := range to.NumField() {
		name := strictjson.Name(to.Type().Field(i))
		if slices.Contains(names, name) && !reflect.DeepEqual(to.Field(i).Interface(), from.Field(i).Interface()) {
			to.Field(i).Set(from.Field(i))
			changed = append(changed, name)
		}
	}
	return s, changed
}

// A Tool is one that the client runs.
type Tool struct {
	// Name has up to 64 letters, digits, underscores and dashes, and starts with a letter or an underscore.
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	// InputSchema describes an object. Without it the tool takes no input.
	InputSchema Schema `json:"inputSchema,omitzero"`
}

// PermissionMode says what the server's tools may do without asking.
type PermissionMode string

// The permission modes.
const (
	ModeReadOnly  PermissionMode = "read_only"
	ModeAsk       PermissionMode = "ask"
	ModeWorkspace PermissionMode = "workspace"
	ModeFull      PermissionMode = "full"
)

// PermissionModes lists the modes from strictest to loosest.
func PermissionModes() []PermissionMode {
	return []PermissionMode{ModeReadOnly, ModeAsk, ModeWorkspace, ModeFull}
}

// A Budget caps what a session spends.
type Budget struct {
	// MaxUSD is the cap over the session's whole life. Zero allows no metered call.
	MaxUSD *float64 `json:"maxUsd,omitzero"`
	// Pool names a job. The sessions that name the same pool, in any process, count against maxUsd together.
	// A budget is set as a whole, so one without a pool leaves it.
	Pool string `json:"pool,omitzero"`
}

// A ResponseFormat constrains the answer of one turn.
type ResponseFormat struct {
	Type llm.FormatType `json:"type"`
	// Schema is for the type json_schema.
	Schema Schema `json:"schema,omitzero"`
	// Grammar is GBNF, for the type grammar.
	Grammar string `json:"grammar,omitzero"`
}
