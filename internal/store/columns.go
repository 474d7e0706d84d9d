package store

import (
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
)

// These are the JSON columns other than a record's; see record.go for the rules.

type storedSettings struct {
	Model          string                  `json:"model,omitzero"`
	Fallback       []string                `json:"fallback,omitzero"`
	System         string                  `json:"system,omitzero"`
	Reasoning      *storedReasoning        `json:"reasoning,omitzero"`
	Temperature    *float64                `json:"temperature,omitzero"`
	MaxTokens      int                     `json:"maxTokens,omitzero"`
	Tools          []storedTool            `json:"tools,omitzero"`
	BuiltinTools   []string                `json:"builtinTools,omitzero"`
	MCPServers     []storedServer          `json:"mcpServers,omitzero"`
	PermissionMode protocol.PermissionMode `json:"permissionMode,omitzero"`
	MaxSteps       int                     `json:"maxSteps,omitzero"`
	Budget         *storedBudget           `json:"budget,omitzero"`
	Title          string                  `json:"title,omitzero"`
}

type storedReasoning struct {
	Effort       llm.Effort `json:"effort,omitzero"`
	BudgetTokens int        `json:"budgetTokens,omitzero"`
}

type storedTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	InputSchema protocol.Schema `json:"inputSchema,omitzero"` // the client's own JSON, kept as it came
}

type storedServer struct {
	Name    string            `json:"name"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
	Type    string            `json:"type,omitzero"`
	OAuth   *storedOAuth      `json:"oauth,omitzero"`
}

type storedOAuth struct {
	ID     string `json:"id,omitzero"`
	Secret string `json:"secret,omitzero"`
	Port   int    `json:"port,omitzero"`
}

func storeServer(m protocol.MCPServer) storedServer {
	return storedServer{Name: m.Name, Command: m.Command, Args: m.Args, Env: m.Env, URL: m.URL, Headers: m.Headers, Type: m.Type, OAuth: (*storedOAuth)(m.OAuth)}
}

func (m storedServer) load() protocol.MCPServer {
	return protocol.MCPServer{Name: m.Name, Command: m.Command, Args: m.Args, Env: m.Env, URL: m.URL, Headers: m.Headers, Type: m.Type, OAuth: (*protocol.MCPOAuth)(m.OAuth)}
}

type storedBudget struct {
	MaxUSD *float64 `json:"maxUsd,omitzero"`
	Pool   string   `json:"pool,omitzero"`
}

func storeSettings(s protocol.Settings) storedSettings {
	return storedSettings{
		Model: s.Model, Fallback: s.Fallback, System: s.System, Reasoning: (*storedReasoning)(s.Reasoning), Temperature: s.Temperature,
		MaxTokens: s.MaxTokens, BuiltinTools: s.BuiltinTools, PermissionMode: s.PermissionMode, MaxSteps: s.MaxSteps,
		Budget: (*storedBudget)(s.Budget), Title: s.Title,
		Tools:      convertAll(s.Tools, func(t protocol.Tool) storedTool { return storedTool(t) }),
		MCPServers: convertAll(s.MCPServers, storeServer),
	}
}

func (s storedSettings) load() protocol.Settings {
	return protocol.Settings{
		Model: s.Model, Fallback: s.Fallback, System: s.System, Reasoning: (*llm.ReasoningControl)(s.Reasoning), Temperature: s.Temperature,
		MaxTokens: s.MaxTokens, BuiltinTools: s.BuiltinTools, PermissionMode: s.PermissionMode, MaxSteps: s.MaxSteps,
		Budget: (*protocol.Budget)(s.Budget), Title: s.Title,
		Tools:      convertAll(s.Tools, func(t storedTool) protocol.Tool { return protocol.Tool(t) }),
		MCPServers: convertAll(s.MCPServers, storedServer.load),
	}
}

// storedPartial is the blocks of a reply in flight.
type storedPartial []storedPartialBlock

// Format 1 made it a list, so each block repeats what belongs to the whole reply.
type storedPartialBlock struct {
	storedRunningBlock
	Model string    `json:"model,omitzero"`
	At    time.Time `json:"at,omitzero"`
}

type storedRunningBlock struct {
	BlockID    string        `json:"blockId"`
	Type       llm.BlockType `json:"type"`
	Text       string        `json:"text"`
	ToolCallID string        `json:"toolCallId,omitzero"`
	Name       string        `json:"name,omitzero"`
	Done       bool          `json:"done"`
	Aborted    bool          `json:"aborted,omitzero"`
}

func storePartial(p Partial) storedPartial {
	return convertAll(p.Blocks, func(b protocol.RunningBlock) storedPartialBlock {
		return storedPartialBlock{storedRunningBlock(b), p.Model, p.At}
	})
}

func (p storedPartial) load() (partial Partial) {
	for _, b := range p {
		partial = Partial{append(partial.Blocks, protocol.RunningBlock(b.storedRunningBlock)), b.Model, b.At}
	}
	return partial
}

type storedQuota struct {
	Windows  []storedWindow `json:"windows"`
	Credits  *storedCredits `json:"credits,omitzero"`
	At       time.Time      `json:"at,omitzero"`
	Calls    int            `json:"calls,omitzero"`
	CalledAt time.Time      `json:"calledAt,omitzero"`
}

type storedCredits struct {
	Available bool     `json:"available"`
	Balance   *float64 `json:"balance,omitzero"`
}

type storedWindow struct {
	UsedPercent float64   `json:"usedPercent"`
	Minutes     int       `json:"minutes"`
	Label       string    `json:"label"`
	ResetsAt    time.Time `json:"resetsAt,omitzero"`
	Family      string    `json:"family,omitzero"`
}

func storeQuota(q QuotaReading) storedQuota {
	return storedQuota{convertAll(q.Windows, func(w llm.QuotaWindow) storedWindow { return storedWindow(w) }), (*storedCredits)(q.Credits), q.At, q.Calls, q.CalledAt}
}

func (q storedQuota) load() QuotaReading {
	windows := convertAll(q.Windows, func(w storedWindow) llm.QuotaWindow { return llm.QuotaWindow(w) })
	return QuotaReading{llm.Quota{Windows: windows, Credits: (*llm.Credits)(q.Credits)}, q.At, q.Calls, q.CalledAt}
}
