// Package protocol holds the values that pass between a client and its sessions. The JSON Schema, the
// reference in protocol.md and the clients' types are made from these declarations and their comments.
package protocol

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/llm"
	"yoi/worker"
)

// Version is the protocol's version.
const Version = 1

// Content is a list of parts. A client may send a string for one text part.
type Content []Part

// UnmarshalJSONFrom reads either form.
func (c *Content) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '"':
		var text string
		err := json.UnmarshalDecode(decoder, &text)
		*c = Content{TextPart(text)}
		return err
	case '[', 'n':
		return json.UnmarshalDecode(decoder, (*[]Part)(c))
	default:
		return &strictjson.Mistake{Problem: "must be a string or a list of parts"}
	}
}

// PartType says which members a part has.
type PartType string

// The part types. A user sends the first four. A command is stored as the text that it stands for.
const (
	PartText       PartType = "text"
	PartImage      PartType = "image"
	PartFile       PartType = "file"
	PartCommand    PartType = "command"
	PartThinking   PartType = "thinking"
	PartToolUse    PartType = "tool_use"
	PartToolResult PartType = "tool_result"
)

// A Part is one piece of a message.
type Part struct {
	Type PartType `json:"type"`
	Text *string  `json:"text,omitzero"`
	// Synthetic marks text that the server added.
	Synthetic bool `json:"synthetic,omitzero"`
	// MediaType is one of image/png, image/jpeg, image/gif or image/webp. The server detects the real type from the data.
	MediaType string `json:"mediaType,omitzero"`
	// Data is an image in base64.
	Data string `json:"data,omitzero"`
	// Path is absolute, or relative to the session's folder. A file sent without text is read from the editor or the disk, and a folder is sent as its listing.
	Path string `json:"path,omitzero"`
	// StartLine is the first line of a selection in a file.
	StartLine int `json:"startLine,omitzero"`
	// EndLine is the last line of a selection in a file.
	EndLine int `json:"endLine,omitzero"`
	// ToolCallID pairs a tool use with its result.
	ToolCallID string `json:"toolCallId,omitzero"`
	// Name is the tool of a tool use, or a command as commands/list names it.
	Name string `json:"name,omitzero"`
	// Arguments is the text that follows a command's name.
	Arguments string `json:"arguments,omitzero"`
	// Input is what a tool use passes to its tool.
	Input Object `json:"input,omitzero"`
	// Title says in one line what a tool use does. It is set by session/get.
	Title string `json:"title,omitzero"`
	// Content is a tool result's text and images.
	Content Content `json:"content,omitzero"`
	// IsError marks a tool result that is a failure.
	IsError *bool `json:"isError,omitzero"`
	// Status is the status that its tool/end had. A tool result that was imported or interrupted has none.
	Status worker.ToolStatus `json:"status,omitzero"`
	// Diff is the change to a file that a tool result reports. It is not kept for a file over 64 KiB.
	Diff *llm.Diff `json:"diff,omitzero"`
}

// TextPart returns a text part.
func TextPart(text string) Part { return Part{Type: PartText, Text: &text} }

// RoleSystem may lead the messages of session/create.
const RoleSystem llm.Role = "system"

// A Message is one entry of a session's history.
type Message struct {
	Role    llm.Role `json:"role"`
	Content Content  `json:"content"`
	// TurnID is the turn that the message belongs to.
	TurnID string `json:"turnId,omitzero"`
	// CreatedAt is absent if it is not known, as for a message that version 0.1 stored.
	CreatedAt time.Time `json:"createdAt,omitzero"`
	// Model is the one that wrote a reply.
	Model string `json:"model,omitzero"`
}

// ContentOf shows blocks as parts, without what only their issuer can read.
func ContentOf(blocks []llm.Block) Content {
	content := make(Content, 0, len(blocks))
	for _, b := range blocks {
		part := Part{Type: PartType(b.Type), ToolCallID: b.ToolCallID}
		switch b.Type {
		case llm.BlockText, llm.BlockThinking:
			if b.Text == "" && b.File == nil {
				continue
			}
			part.Text, part.Synthetic = new(b.Text), b.Synthetic
			if b.File != nil {
				part.Type, part.Path, part.StartLine, part.EndLine = PartFile, b.File.Path, b.File.StartLine, b.File.EndLine
			}
		case llm.BlockImage:
			part.MediaType, part.Data = b.MediaType, b.Data
		case llm.BlockToolUse:
			part.Name, part.Input = b.Name, Object(b.Input)
		case llm.BlockToolResult:
			part.Content, part.IsError, part.Diff = ContentOf(b.Content), new(b.IsError), b.Diff
			part.Status = worker.ToolStatus(b.Status)
		}
		content = append(content, part)
	}
	return content
}
