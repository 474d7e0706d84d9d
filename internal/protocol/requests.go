package protocol

import (
	"strings"

	"yoi/llm"
)

// ToolCallParams ask the client to run one of its tools.
type ToolCallParams struct {
	SessionID  string `json:"sessionId"`
	TurnID     string `json:"turnId"`
	ToolCallID string `json:"toolCallId"`
	Name       string `json:"name"`
	// Input matches the tool's schema.
	Input Object `json:"input"`
	// Subagent is present if a subagent makes the call. The session and the turn are then its parent's, and so is the toolCallId of an approval.
	Subagent *Subagent `json:"subagent,omitzero"`
}

// ToolCallResult is what the model is told. A JSON-RPC error in its place becomes an error result.
type ToolCallResult struct {
	Content Content `json:"content,omitzero"`
	IsError bool    `json:"isError,omitzero"`
}

// ApproveParams ask the user to allow a tool call.
type ApproveParams struct {
	ToolCallParams
	// Title says what would happen. It has the whole of a command, of an MCP call's input or of a patch to several files, so it may be long.
	Title string `json:"title"`
	// Reason says why the user is asked.
	Reason string `json:"reason,omitzero"`
	// Diff is present if exactly one file would change.
	Diff *llm.Diff `json:"diff,omitzero"`
	// Diffs has each file that apply_patch would change.
	Diffs []llm.Diff `json:"diffs,omitzero"`
	// Options are wider answers, each of which holds for the rest of the session.
	Options []ApproveOption `json:"options,omitzero"`
}

// OptionID names a wider answer.
type OptionID string

// The options: this command's program and subcommand, all edits in the workspace, reads under a folder, and a host.
const (
	OptionPrefix OptionID = "prefix"
	OptionEdits  OptionID = "edits"
	OptionFolder OptionID = "folder"
	OptionHost   OptionID = "host"
)

// An ApproveOption is an answer that allows more than the one call.
type ApproveOption struct {
	ID    OptionID `json:"id"`
	Label string   `json:"label"`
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
	// Option is the id of one of the request's options. It counts beside a decision that allows.
	Option OptionID `json:"option,omitzero"`
	// Save also writes the option's rule to config.toml, for every session.
	Save bool `json:"save,omitzero"`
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

// DiffsOf returns all the diffs of an approval or a tool's end, from whichever member has them.
func DiffsOf(only *llm.Diff, all []llm.Diff) []llm.Diff {
	if all == nil && only != nil {
		return []llm.Diff{*only}
	}
	return all
}

// TitleBesideDiffs returns the title for a front that shows every diff, and so has no need of the patch's text.
func (p ApproveParams) TitleBesideDiffs() string {
	if len(p.Diffs) < 2 {
		return p.Title
	}
	title, _, _ := strings.Cut(p.Title, "\n")
	return title
}
