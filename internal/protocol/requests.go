package protocol

import "yoi/llm"

// ToolCallParams ask the client to run one of its tools.
type ToolCallParams struct {
	SessionID  string `json:"sessionId"`
	TurnID     string `json:"turnId"`
	ToolCallID string `json:"toolCallId"`
	Name       string `json:"name"`
	// Input matches the tool's schema.
	Input Object `json:"input"`
}

// ToolCallResult is what the model is told. A JSON-RPC error in its place becomes an error result.
type ToolCallResult struct {
	Content Content `json:"content,omitzero"`
	IsError bool    `json:"isError,omitzero"`
}

// ApproveParams ask the user to allow a tool call.
type ApproveParams struct {
	ToolCallParams
	// Title says what would happen. It has the whole of a command or of an MCP call's input, so it may be long.
	Title string    `json:"title"`
	Diff  *llm.Diff `json:"diff,omitzero"`
}

// Decision is a user's answer.
type Decision string

// The decisions. AllowSession covers that exact command, or for another tool, that tool in that folder.
const (
	Allow        Decision = "allow"
	AllowSession Decision = "allow_session"
	Deny         Decision = "deny"
)

// ApproveResult is the user's answer.
type ApproveResult struct {
	Decision Decision `json:"decision"`
	// Message is passed to the model.
	Message string `json:"message,omitzero"`
}

// ReadParams ask for the text of an editor's buffer.
type ReadParams struct {
	SessionID string `json:"sessionId"`
	// Path is absolute.
	Path string `json:"path"`
}

// ReadResult is the buffer.
type ReadResult struct {
	// Text is null to use the disk.
	Text *string `json:"text"`
}

// WriteParams ask the editor to write a file through its buffer.
type WriteParams struct {
	SessionID string `json:"sessionId"`
	// Path is absolute.
	Path string `json:"path"`
	Text string `json:"text"`
}

// WriteResult says who writes.
type WriteResult struct {
	// Written is false to leave the write to the server.
	Written bool `json:"written"`
}
