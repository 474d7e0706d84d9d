// Package llm is the vocabulary shared by every layer: a history that belongs to no provider, the
// request made from it, and the events and errors that come back.
package llm

import "strings"

// Role says who wrote a Message.
type Role string

// The roles. A tool message holds only tool results.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// BlockType says which fields of a Block are in use.
type BlockType string

// The block types. Models stream the first three.
const (
	BlockText       BlockType = "text"
	BlockThinking   BlockType = "thinking"
	BlockToolUse    BlockType = "tool_use"
	BlockToolResult BlockType = "tool_result"
	BlockImage      BlockType = "image"
)

// A Message is one entry of a history.
type Message struct {
	Role    Role    `json:"role"`
	Content []Block `json:"content"`
	// Issuer is the "provider/id" of the model that wrote an assistant message, if one did.
	Issuer string `json:"issuer,omitzero"`
}

// A Block is one part of a Message.
type Block struct {
	Type BlockType `json:"type"`

	// Text is the content of a text or thinking block.
	Text string `json:"text,omitzero"`
	// Synthetic marks text that the server added.
	Synthetic bool `json:"synthetic,omitzero"`
	// Asks marks text that asks for a format. A model that follows that format natively is not sent it.
	Asks FormatType `json:"asks,omitzero"`
	// File says that Text was attached from a file.
	File *FileRange `json:"file,omitzero"`

	// MediaType and Data, in base64, make an image.
	MediaType string `json:"mediaType,omitzero"`
	Data      string `json:"data,omitzero"`

	// ToolCallID pairs a tool use with its result.
	ToolCallID string `json:"toolCallId,omitzero"`
	// IssuedID is the id that the issuer gave a tool use.
	IssuedID string `json:"issuedId,omitzero"`
	// Name is the tool's name.
	Name string `json:"name,omitzero"`
	// Input is the text of the JSON object that a tool is called with.
	Input string `json:"input,omitzero"`

	// Content, IsError and Diff make a tool result. Content holds text and images.
	Content []Block `json:"content,omitzero"`
	IsError bool    `json:"isError,omitzero"`
	Diff    *Diff   `json:"diff,omitzero"`
	// Status is how the tool call ended, for the user's eyes. A result that was imported or interrupted has none.
	Status string `json:"status,omitzero"`

	// Opaque is what the issuer needs back with this block: a signature, encrypted reasoning, an item id.
	// Only the scheme that wrote it reads it.
	Opaque string `json:"opaque,omitzero"`
	// Unfinished marks a block whose stream was cut.
	Unfinished bool `json:"unfinished,omitzero"`

	// Deferred is set while the block's large value is still in storage. A Scheme gets no such block.
	Deferred *Deferred `json:"-"`

	// tokens is the estimate of weighed, which holds for as long as that is the Text.
	weighed string
	tokens  int
}

// A FileRange names a file, or some lines of it, counted from 1.
type FileRange struct {
	Path      string `json:"path"`
	StartLine int    `json:"startLine,omitzero"`
	EndLine   int    `json:"endLine,omitzero"`
}

// A Diff is a whole file before and after a change.
type Diff struct {
	// Path is absolute.
	Path string `json:"path"`
	// OldText is null for a new file.
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
	// Deleted says that the file is gone. NewText is then empty.
	Deleted bool `json:"deleted,omitzero"`
	// Note says what the texts do not show, such as a new mode, or why they are left empty.
	Note string `json:"note,omitzero"`
}

// Text returns a text block.
func Text(s string) Block { return Block{Type: BlockText, Text: s} }

// Note returns a text block that the server wrote.
func Note(s string) Block { return Block{Type: BlockText, Text: s, Synthetic: true} }

// JoinText joins the text blocks among blocks.
func JoinText(blocks []Block, separator string) string {
	var texts []string
	for i := range blocks {
		if blocks[i].Type == BlockText {
			texts = append(texts, blocks[i].Text)
		}
	}
	return strings.Join(texts, separator)
}

// Interrupted returns the result of a tool call that never got one.
func Interrupted(toolCallID string) Block {
	return Block{Type: BlockToolResult, ToolCallID: toolCallID, IsError: true, Content: []Block{
		Note("The call was interrupted. It may have taken effect in whole or in part, or not at all."),
	}}
}
