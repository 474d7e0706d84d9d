package protocol

// A Subagent is the child session on whose behalf the server asks.
type Subagent struct {
	SessionID string `json:"sessionId"`
	// Agent is the name of its agent file, "explorer" or "general".
	Agent string `json:"agent"`
	// ToolCallID is the call in the child session that needs the answer.
	ToolCallID string `json:"toolCallId"`
}

// StepStatus says how far a step of a plan has come.
type StepStatus string

// The statuses of a step.
const (
	StepPending    StepStatus = "pending"
	StepInProgress StepStatus = "in_progress"
	StepCompleted  StepStatus = "completed"
)

// A PlanStep is one item of the model's plan.
type PlanStep struct {
	Text   string     `json:"text"`
	Status StepStatus `json:"status"`
}

// PlanUpdated has the whole plan, which replaces the one before. It may come between turns, after a rewind or a redo.
type PlanUpdated struct {
	Envelope
	Steps []PlanStep `json:"steps"`
}

// A Question is for the user.
type Question struct {
	Text string `json:"text"`
	// Options are suggested answers. The user may give another.
	Options []string `json:"options"`
}

// AskParams put the questions of the model or of an MCP server.
type AskParams struct {
	SessionID string `json:"sessionId"`
	TurnID    string `json:"turnId,omitzero"`
	// ToolCallID is the call that asks, if the model does. For a subagent it is the task call.
	ToolCallID string `json:"toolCallId,omitzero"`
	// Title says who asks and why, unless it is the session's own model.
	Title     string     `json:"title,omitzero"`
	Questions []Question `json:"questions"`
	Subagent  *Subagent  `json:"subagent,omitzero"`
}

// AskResult has the user's answers.
type AskResult struct {
	// Answers has one for each question, in order; an empty one skips its question. Leave it out if the user declines.
	Answers []string `json:"answers,omitzero"`
}

// CommandSource says where a command comes from.
type CommandSource string

// The sources: a Markdown file in a commands folder, a skill, and a prompt of an MCP server.
const (
	SourceCommand CommandSource = "command"
	SourceSkill   CommandSource = "skill"
	SourceMCP     CommandSource = "mcp"
)

// A Command is a prompt that the user can send by its name, in a content part of the type command.
type Command struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Source      CommandSource `json:"source"`
	// Hint says what its arguments are.
	Hint string `json:"hint,omitzero"`
}

// CommandsResult lists a session's commands.
type CommandsResult struct {
	Commands []Command `json:"commands"`
}
