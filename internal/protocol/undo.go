package protocol

import "yoi/llm"

// RewindParams return a session to just before a turn.
type RewindParams struct {
	SessionParams
	// TurnID is the first turn to undo. The default is the last turn, together with any that it retries.
	TurnID string `json:"turnId,omitzero"`
	// Files also restores what the write, edit and apply_patch tools changed.
	Files bool `json:"files,omitzero"`
	// Commands is like files, but also restores what commands changed in the workspace.
	Commands bool `json:"commands,omitzero"`
	// DryRun only says what would happen.
	DryRun bool `json:"dryRun,omitzero"`
}

// RewindResult lists files by their absolute paths.
type RewindResult struct {
	// TurnID is the first turn that was undone.
	TurnID string `json:"turnId"`
	// Content is the message with which that turn began.
	Content  Content  `json:"content"`
	Restored []string `json:"restored"`
	// Conflicts are the files that were changed by someone else, and are left as they are.
	Conflicts []string `json:"conflicts"`
	// Left are the files that commands changed, and that were not restored.
	Left      []string    `json:"left"`
	Uncovered []Uncovered `json:"uncovered"`
}

// Uncovered is a change that was not recorded, and so cannot be shown or undone, or a file that a rewind kept on purpose.
type Uncovered struct {
	// Path is absent if it is not known what changed.
	Path   string `json:"path,omitzero"`
	Reason string `json:"reason"`
}

// RedoResult lists files by their absolute paths.
type RedoResult struct {
	// TurnID is the first turn that is back.
	TurnID   string   `json:"turnId"`
	Restored []string `json:"restored"`
	// Conflicts are the files that were changed after the rewind, and are left as they are.
	Conflicts []string `json:"conflicts"`
}

// ChangesParams name a turn.
type ChangesParams struct {
	SessionParams
	// TurnID is by default the last turn, together with any that it retries.
	TurnID string `json:"turnId,omitzero"`
}

// ChangesResult is the net change of a turn.
type ChangesResult struct {
	TurnID    string      `json:"turnId"`
	Diffs     []llm.Diff  `json:"diffs"`
	Uncovered []Uncovered `json:"uncovered"`
}
