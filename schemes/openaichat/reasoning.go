package openaichat

import (
	"cmp"
	"slices"
	"strings"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// A memo is the JSON in a thinking block's Opaque: the form in which the reasoning came.
type memo struct {
	// Field is "reasoning_content" or "reasoning".
	Field     string   `json:"field,omitzero"`
	Signature string   `json:"signature,omitzero"`
	Details   []detail `json:"details,omitzero"`
	Blocks    []detail `json:"blocks,omitzero"`
}

// A detail is an item of reasoning_details or thinking_blocks, or a piece of one.
type detail struct {
	Type      string     `json:"type"`
	Text      *wire.Text `json:"text,omitzero"`
	Summary   *wire.Text `json:"summary,omitzero"`
	Thinking  *wire.Text `json:"thinking,omitzero"`
	Signature string     `json:"signature,omitzero"`
	Data      string     `json:"data,omitzero"`
	ID        string     `json:"id,omitzero"`
	Format    string     `json:"format,omitzero"`
	Index     *int       `json:"index,omitzero"`
}

// words points to the text, under whichever name it has.
func (d *detail) words() **wire.Text {
	switch d.Type {
	case "reasoning.summary":
		return &d.Summary
	case "thinking":
		return &d.Thinking
	}
	return &d.Text
}

func wordsOf(details []detail) wire.Text {
	var all strings.Builder
	for i := range details {
		if words := *details[i].words(); words != nil {
			all.WriteString(string(*words))
		}
	}
	return wire.Text(all.String())
}

// continues reports whether d is a further piece of the same item. A signature ends one, and data is whole.
func (d *detail) continues(previous *detail) bool {
	sameIndex := d.Index == nil || previous.Index == nil || *d.Index == *previous.Index
	return d.Type == previous.Type && sameIndex && d.Data == "" && previous.Data == "" && previous.Signature == ""
}

// joinDetails puts streamed pieces together into items.
func joinDetails(pieces []detail) (items []detail) {
	for len(pieces) > 0 {
		item, n := pieces[0], 1
		for ; n < len(pieces) && pieces[n].continues(&pieces[n-1]); n++ {
			item.Signature = pieces[n].Signature
			item.ID, item.Format = cmp.Or(item.ID, pieces[n].ID), cmp.Or(item.Format, pieces[n].Format)
		}
		words := wordsOf(pieces[:n])
		if item.Data == "" {
			*item.words() = &words
		}
		if words != "" || item.Signature != "" || item.Data != "" {
			items = append(items, item)
		}
		pieces = pieces[n:]
	}
	return items
}

// gatherReasoning returns the text and the memos of a reply's thinking blocks, as one.
func gatherReasoning(blocks []llm.Block) (text string, all memo) {
	for i := range blocks {
		if blocks[i].Type != llm.BlockThinking {
			continue
		}
		text += blocks[i].Text
		var m memo
		if wire.Unmarshal([]byte(blocks[i].Opaque), &m) == nil {
			all.Field, all.Signature = cmp.Or(all.Field, m.Field), cmp.Or(m.Signature, all.Signature)
			all.Details, all.Blocks = append(all.Details, m.Details...), append(all.Blocks, m.Blocks...)
		}
	}
	// A signature may have come after its block had ended.
	all.Details = joinDetails(all.Details)
	all.Blocks = slices.DeleteFunc(joinDetails(all.Blocks), func(d detail) bool { return d.Signature == "" && d.Data == "" })
	return text, all
}

// replay adds a reply's reasoning to its message, in the way that Options.ReasoningReplay names.
func (m *message) replay(way string, blocks []llm.Block, answer string) {
	if way == "" || way == "none" {
		return
	}
	text, came := gatherReasoning(blocks)
	switch {
	case way == "required":
		m.ReasoningContent = &text
	case way == "reasoning_details" && len(came.Details) > 0:
		m.Details = came.Details
	case way == "thinking_blocks" && len(came.Blocks) > 0:
		m.ThinkingBlocks = came.Blocks
	case text == "":
	case way == "content_array":
		parts := []part{{Type: "thinking", Thinking: []part{{Type: "text", Text: text}}, Signature: came.Signature}}
		if answer != "" {
			parts = append(parts, part{Type: "text", Text: answer})
		}
		m.Content = parts
	case came.Field == "reasoning":
		m.Reasoning = text
	default:
		m.ReasoningContent = &text
	}
}
