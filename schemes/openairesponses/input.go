package openairesponses

import (
	"slices"
	"strings"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// A memo is the JSON in a block's Opaque: what its output item needs in order to go back.
type memo struct {
	ID        string     `json:"id,omitzero"`
	Phase     string     `json:"phase,omitzero"`
	Summary   []itemPart `json:"summary,omitempty"`
	Content   []itemPart `json:"content,omitempty"`
	Encrypted string     `json:"encrypted_content,omitzero"`
}

func memoOf(b *llm.Block) (m memo) {
	if b.Opaque != "" && wire.Unmarshal([]byte(b.Opaque), &m) != nil {
		return memo{}
	}
	return m
}

type messageItem struct {
	Type    string   `json:"type"`
	ID      string   `json:"id,omitzero"`
	Role    llm.Role `json:"role"`
	Phase   string   `json:"phase,omitzero"`
	Content []part   `json:"content"`
}

type part struct {
	Type     string       `json:"type"`
	Text     string       `json:"text,omitzero"`
	ImageURL wire.DataURL `json:"image_url,omitzero"`
	Detail   string       `json:"detail,omitzero"`
}

type reasoningItem struct {
	Type      string     `json:"type"`
	ID        string     `json:"id,omitzero"`
	Summary   []itemPart `json:"summary"`
	Content   []itemPart `json:"content,omitempty"`
	Encrypted string     `json:"encrypted_content,omitzero"`
}

type callItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Namespace string `json:"namespace,omitzero"`
}

type customCallItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Input     string `json:"input"`
	Namespace string `json:"namespace,omitzero"`
}

type resultItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	// Output is a string or parts.
	Output any `json:"output"`
}

// An offer is how a request declares its tools: the names of the custom ones, and the namespace of all.
type offer struct {
	custom    []string
	namespace string
}

func input(messages []llm.Message, tools offer) []any {
	items := make([]any, 0, len(messages))
	reply := 0 // where the items of the last reply start
	for _, m := range messages {
		switch m.Role {
		case llm.RoleUser:
			items = append(items, &messageItem{Type: "message", Role: m.Role, Content: parts(m.Content)})
		case llm.RoleAssistant:
			reply = len(items)
			items = appendOutput(items, m.Content, tools)
		case llm.RoleTool:
			calls := items[reply:]
			for i := range m.Content {
				items = append(items, result(&m.Content[i], calls))
			}
		}
	}
	return items
}

func parts(blocks []llm.Block) []part {
	out := make([]part, len(blocks))
	for i := range blocks {
		if b := &blocks[i]; b.Type == llm.BlockImage {
			out[i] = part{Type: "input_image", ImageURL: wire.DataURL{Image: b}, Detail: "auto"}
		} else {
			out[i] = part{Type: "input_text", Text: b.Text}
		}
	}
	return out
}

// result takes the form of its call, which is among the items of the reply.
func result(b *llm.Block, reply []any) *resultItem {
	text := wire.ResultText(b)
	item := &resultItem{Type: "function_call_output", CallID: b.ToolCallID, Output: text}
	for _, other := range reply {
		if call, ok := other.(*customCallItem); ok && call.CallID == b.ToolCallID {
			item.Type = "custom_tool_call_output"
		}
	}
	if images := wire.Images(b); images != nil {
		item.Output = parts(append([]llm.Block{llm.Text(text)}, images...))
	}
	return item
}

// appendOutput turns a reply back into its items. The server checks a reasoning item and the ids that follow
// it against each other, so ids go only after such an item, and a reply of reasoning alone is dropped.
func appendOutput(items []any, blocks []llm.Block, tools offer) []any {
	if !slices.ContainsFunc(blocks, func(b llm.Block) bool { return b.Type != llm.BlockThinking }) {
		return items
	}
	reasoned := false
	for i := range blocks {
		b := &blocks[i]
		m := memoOf(b)
		if reasoned = reasoned || m.Encrypted != ""; !reasoned {
			m.ID = ""
		}
		switch b.Type {
		case llm.BlockThinking:
			if m.Encrypted != "" || m.Content != nil {
				items = append(items, &reasoningItem{"reasoning", m.ID, m.Summary, m.Content, m.Encrypted})
			}
		case llm.BlockText:
			items = append(items, &messageItem{"message", m.ID, llm.RoleAssistant, m.Phase, []part{{Type: "output_text", Text: b.Text}}})
		case llm.BlockToolUse:
			items = append(items, call(b, m.ID, tools))
		}
	}
	return items
}

// call returns a tool use in the form in which the request offers its tool, whichever form the model used. Input
// that is not the one string fits only a function call.
func call(b *llm.Block, id string, tools offer) any {
	if slices.Contains(tools.custom, b.Name) {
		var members map[string]*string
		if wire.Unmarshal([]byte(b.Input), &members) == nil && len(members) == 1 && members["input"] != nil {
			return &customCallItem{"custom_tool_call", idIf("ctc", id), b.ToolCallID, b.Name, *members["input"], tools.namespace}
		}
	}
	return &callItem{"function_call", idIf("fc", id), b.ToolCallID, b.Name, b.Input, tools.namespace}
}

// idIf drops an id that lacks the prefix of its item's type, because the server would refuse the request.
func idIf(prefix, id string) string {
	if !strings.HasPrefix(id, prefix) {
		return ""
	}
	return id
}
