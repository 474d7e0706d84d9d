package openairesponses

import (
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// A record is a reply as the provider remembers it. A nil record notes nothing.
type record struct {
	id, lastID string
	items      map[int]item
	completed  bool
	// header is the reply's, as Preface has made it.
	header http.Header
}

// limits reads a plan's state that came after the reply had begun.
func (r *record) limits(event []byte) *llm.Quota {
	if r == nil {
		return nil
	}
	addLimits(event, r.header)
	return quotaOf(r.header, "")
}

func (r *record) begin(id string) {
	if r != nil {
		r.id = id
	}
}

func (r *record) add(index int, it *item) {
	if r != nil {
		r.items[index] = *it
	}
}

// isStale reports whether an event is about the connection's last reply.
func (r *record) isStale(id string) bool {
	return r != nil && id != "" && id == r.lastID && id != r.id
}

// complete counts only if the reply that ends is the one that began.
func (r *record) complete(id string) {
	if r != nil {
		r.completed = id != "" && id == r.id
	}
}

// asInput returns the items as appendOutput writes them if the history has kept the reply unchanged. It goes by the
// provider's words and not by the history's blocks, so a repaired or dropped part makes the two differ.
func (r *record) asInput() (items []any, ok bool) {
	reasoned := false
	for _, index := range slices.Sorted(maps.Keys(r.items)) {
		it := r.items[index]
		if reasoned = reasoned || it.Encrypted != ""; !reasoned {
			it.ID = ""
		}
		switch it.Type {
		case "reasoning":
			items = append(items, &reasoningItem{it.Type, it.ID, it.Summary, it.Content, it.Encrypted})
		case "message":
			message := &messageItem{Type: it.Type, ID: it.ID, Role: llm.RoleAssistant, Phase: it.Phase}
			for _, p := range it.Content {
				message.Content = append(message.Content, part{Type: p.Type, Text: p.Text.String()})
			}
			items = append(items, message)
		case "function_call":
			// The history keeps arguments without white space, which changes nothing that they mean.
			arguments := jsontext.Value(it.Arguments.String())
			if arguments.Format() != nil {
				return nil, false
			}
			items = append(items, &callItem{it.Type, it.ID, it.CallID, it.Name, string(arguments), it.Namespace})
		case "custom_tool_call":
			items = append(items, &customCallItem{it.Type, it.ID, it.CallID, it.Name, it.Input.String(), it.Namespace})
		default:
			return nil, false
		}
	}
	return items, true
}
