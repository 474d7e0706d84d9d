package openairesponses

import (
	"slices"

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
}

type resultItem struct {
	Type   string `json:"type"`
	CallID string `json:"call_id"`
	// Output is a string or parts.
	Output any `json:"output"`
}

func input(messages []llm.Message) []any {
	items := make([]any, 0, len(messages))
	for _, m := range messages {
		switch m.Role {
		case llm.RoleUser:
			items = append(items, &messageItem{Type: "message", Role: m.Role, Content: parts(m.Content)})
		case llm.RoleAssistant:
			items = appendOutput(items, m.Content)
		case llm.RoleTool:
			for i := range m.Content {
				items = append(items, result(&m.Content[i]))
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

func result(b *llm.Block) *resultItem {
	text := wire.ResultText(b)
	item := &resultItem{Type: "function_call_output", CallID: b.ToolCallID, Output: text}
	if images := wire.Images(b); images != nil {
		item.Output = parts(append([]llm.Block{llm.Text(text)}, images...))
	}
	return item
}

// appendOutput turns a reply back into its items. The server checks a reasoning item and the ids that follow
// it against each other, so ids go only after such an item, and a reply of reasoning alone is dropped.
func appendOutput(items []any, blocks []llm.Block) []any {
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
			items = append(items, &callItem{"function_call", m.ID, b.ToolCallID, b.Name, b.Input})
		}
	}
	return items
}
