package tools

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/internal/tools/patch"
	"yoi/llm"
	"yoi/worker"
)

// A Kind is the sort of work that a tool does, by which a front chooses an icon. The values are ACP's.
type Kind string

// The kinds.
const (
	KindRead    Kind = "read"
	KindEdit    Kind = "edit"
	KindSearch  Kind = "search"
	KindExecute Kind = "execute"
	KindFetch   Kind = "fetch"
	KindThink   Kind = "think"
	KindOther   Kind = "other"
)

// A builtin is all that the server knows about one of its tools.
type builtin struct {
	name string
	kind Kind
	// subject picks the argument that follows the name in a call's title.
	subject func(arguments) string
	// byDefault offers the tool to a session that does not set builtinTools.
	byDefault bool
	// extra tools are not offered by default to a model with a small window.
	extra bool
	// parallel lets a call overlap others.
	parallel bool
	// description and schema go into every request, so each word costs money.
	description, schema string
	// grammar is for a provider that takes the input as plain text.
	grammar string
	plan    planner
	aliases aliases
	common  common
}

// common is how the hooks and agent files that were written for Claude Code know a tool.
type common struct {
	name string
	// arguments maps ours to theirs, where they differ.
	arguments map[string]string
	// patches says that a call may be a patch.
	patches bool
}

// builtins is in the order in which tools are offered. Any change to what a session is offered resets
// its reasoning and its cache.
var builtins = []builtin{
	{
		name: "read", kind: KindRead, subject: arguments.path, byDefault: true, parallel: true, plan: decoding((*Workspace).read),
		common:      common{name: "Read", arguments: map[string]string{"path": "file_path"}},
		description: "Read a text file, with line numbers, or an image. offset is the first line, limit the number of lines.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["path"]}`,
		aliases: aliases{
			names: []string{"read_file", "view", "view_file"}, convert: convertRead,
			arguments: map[string][]string{"path": pathAliases, "offset": {"startline"}, "limit": {"numlines"}, "end_line": nil},
		},
	},
	{
		name: "write", kind: KindEdit, subject: arguments.path, byDefault: true, plan: decoding((*Workspace).write),
		common:      common{name: "Write", arguments: map[string]string{"path": "file_path"}},
		description: "Create a file and its folders, or replace a file that you have read.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`,
		aliases: aliases{
			names:     []string{"write_file", "write_to_file", "create_file"},
			arguments: map[string][]string{"path": pathAliases, "content": {"contents", "text", "filetext"}},
		},
	},
	{
		name: "edit", kind: KindEdit, subject: arguments.path, byDefault: true, plan: decoding((*Workspace).edit),
		common:      common{name: "Edit", arguments: map[string]string{"path": "file_path", "old_text": "old_string", "new_text": "new_string", "all": "replace_all"}},
		description: "Replace old_text in a file. It must match exactly, without line numbers, and only once unless all is true.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"old_text":{"type":"string"},"new_text":{"type":"string"},"all":{"type":"boolean"}},"required":["path","old_text","new_text"]}`,
		aliases: aliases{
			names:     []string{"edit_file", "str_replace", "replace", "search_replace"},
			arguments: map[string][]string{"path": pathAliases, "old_text": {"oldstring", "oldstr"}, "new_text": {"newstring", "newstr"}, "all": {"replaceall"}},
		},
	},
	{
		name: "apply_patch", kind: KindEdit, subject: arguments.patched, byDefault: true, plan: decoding((*Workspace).applyPatch), grammar: patch.Grammar,
		common: common{patches: true},
		description: "Change files, all or none. Between *** Begin Patch and *** End Patch come sections: *** Add File: PATH (lines after +), *** Delete File: PATH, " +
			"or *** Update File: PATH (optional *** Move to: PATH, then chunks of @@ and lines after space, - or +, with context and no line numbers).",
		schema:  `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`,
		aliases: aliases{names: []string{"applypatch"}, arguments: map[string][]string{"input": {"patch", "patchtext"}}},
	},
	{
		name: "glob", kind: KindSearch, subject: arguments.pattern, byDefault: true, parallel: true, plan: decoding((*Workspace).glob),
		common:      common{name: "Glob"},
		description: "List the files and folders that match a pattern, such as * or src/**/*.go. Skips what git ignores.",
		schema:      `{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"}},"required":["pattern"]}`,
		aliases:     aliases{names: []string{"find_files", "file_search"}, arguments: map[string][]string{"pattern": {"glob", "globpattern"}, "path": folderAliases}},
	},
	{
		name: "grep", kind: KindSearch, subject: arguments.pattern, byDefault: true, parallel: true, plan: decoding((*Workspace).grep),
		common:      common{name: "Grep"},
		description: "Find lines by RE2 regular expression. path is a file or folder; glob, such as *.go, chooses files; context adds lines around. Skips what git ignores.",
		schema:      `{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"},"context":{"type":"integer"},"ignore_case":{"type":"boolean"},"files_only":{"type":"boolean"}},"required":["pattern"]}`,
		aliases: aliases{
			names: []string{"grep_search", "search_file_content", "rg"},
			arguments: map[string][]string{
				"pattern": {"regex", "query"}, "path": folderAliases, "glob": {"include", "filepattern"},
				"context": {"-c", "contextlines"}, "ignore_case": {"-i", "caseinsensitive"}, "files_only": {"fileswithmatches"},
			},
			convert: convertGrep,
		},
	},
	{
		name: "shell", kind: KindExecute, subject: arguments.command, byDefault: true, plan: decoding((*Workspace).runShell),
		common:      common{name: "Bash", arguments: map[string]string{"background": "run_in_background"}, patches: true},
		description: runDescription + "background starts a job that outlives the call, such as a server. " + sandboxDescription,
		schema:      `{"type":"object","properties":{` + shellProperties + `,"background":{"type":"boolean"}},"required":["command"]}`,
		aliases: aliases{
			names:     []string{"bash", "run_shell_command", "run_command", "run_terminal_cmd", "execute_command", "execute_bash", "exec_command", "shell_command"},
			arguments: map[string][]string{"command": {"cmd"}, "timeout_seconds": nil, "timeout_ms": nil, "background": {"runinbackground", "isbackground"}},
			convert:   convertShell,
		},
	},
	{
		name: "job", kind: KindExecute, subject: arguments.job, byDefault: true, extra: true, plan: decoding((*Workspace).job),
		description: "Wait up to wait_seconds (default 60) for a background job's new output, or with until_exit for its end; or stop it.",
		schema: `{"type":"object","properties":{"id":{"type":"string"},"wait_seconds":{"type":"integer"},"until_exit":{"type":"boolean"},` +
			`"stop":{"type":"boolean"}},"required":["id"]}`,
		aliases: aliases{names: []string{"job_output", "bash_output"}, arguments: map[string][]string{"id": {"jobid", "shellid", "bashid"}, "wait_seconds": nil}},
	},
	{
		name: "fetch", kind: KindFetch, subject: arguments.url, byDefault: true, extra: true, plan: decoding((*Workspace).fetch),
		common:      common{name: "WebFetch"},
		description: "Get a web page as text. offset continues a long one.",
		schema:      `{"type":"object","properties":{"url":{"type":"string"},"offset":{"type":"integer"}},"required":["url"]}`,
		aliases:     aliases{names: []string{"web_fetch", "webfetch", "fetch_url"}, arguments: map[string][]string{"url": {"uri"}, "offset": {"startindex"}}},
	},
	{
		name: "plan", kind: KindThink, subject: arguments.none, byDefault: true, extra: true, plan: decoding((*Workspace).plan),
		common:      common{name: "TodoWrite"},
		description: "Show the user your whole plan, for work of many steps only. Update it along with your other calls.",
		schema: `{"type":"object","properties":{"steps":{"type":"array","items":{"type":"object","properties":{"text":{"type":"string"},` +
			`"status":{"type":"string","enum":["pending","in_progress","completed"]}},"required":["text","status"]}}},"required":["steps"]}`,
		aliases: aliases{names: []string{"todo_write", "todowrite", "update_plan", "write_todos"}, arguments: map[string][]string{"steps": {"todos", "plan"}}, convert: convertPlan},
	},
	{
		name: "task", kind: KindOther, subject: arguments.task, byDefault: true, extra: true, parallel: true, plan: decoding((*Workspace).task),
		common:      common{name: "Task", arguments: map[string]string{"agent": "subagent_type"}},
		description: "Give a large, separate piece of work to a subagent, which sees only the prompt, and get its answer. agent is general (default) or explorer (only reads).",
		schema:      `{"type":"object","properties":{"prompt":{"type":"string"},"agent":{"type":"string"}},"required":["prompt"]}`,
		aliases:     aliases{names: []string{"agent", "subagent"}, arguments: map[string][]string{"prompt": {"task"}, "agent": {"subagenttype", "agenttype"}}},
	},
	{
		name: "question", kind: KindOther, subject: arguments.none, byDefault: true, extra: true, plan: decoding((*Workspace).question),
		common:      common{name: "AskUserQuestion"},
		description: "Ask the user about a choice that only they can make. options are suggested answers.",
		schema: `{"type":"object","properties":{"questions":{"type":"array","items":{"type":"object","properties":{"text":{"type":"string"},` +
			`"options":{"type":"array","items":{"type":"string"}}},"required":["text"]}}},"required":["questions"]}`,
		aliases: aliases{names: []string{"ask_user", "ask_user_question", "request_user_input"}, convert: convertQuestions},
	},
}

// The parts of the shell tool that stay when there is no job tool beside it.
const (
	runDescription     = "Run a command in a new shell in the workspace, with no input, for up to timeout_seconds (default 120). What it starts ends with it. "
	sandboxDescription = "If a sandbox blocks something that you need, set unsandboxed to ask the user."
	shellProperties    = `"command":{"type":"string"},"timeout_seconds":{"type":"integer"},"unsandboxed":{"type":"boolean"}`
)

func (b builtin) declaration() llm.Tool {
	return llm.Tool{Name: b.name, Description: b.description, InputSchema: b.schema, Grammar: b.grammar}
}

// A planner turns a call into an action for the Gate. It must not act, or read a file's content.
type planner func(w *Workspace, ctx context.Context, call worker.ToolCall) (Action, error)

// decoding returns the planner for a method that takes its input as a struct.
func decoding[Input any](plan func(*Workspace, context.Context, worker.ToolCall, Input) (Action, error)) planner {
	return func(w *Workspace, ctx context.Context, call worker.ToolCall) (Action, error) {
		var input Input
		if err := strictjson.Unmarshal([]byte(call.Input), &input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
			return Action{}, err
		}
		return plan(w, ctx, call, input)
	}
}

// Names lists the built-in tools, in order.
func Names() []string { return names(func(builtin) bool { return true }) }

// Defaults lists those that a session has unless it chooses.
func Defaults() []string { return names(func(tool builtin) bool { return tool.byDefault }) }

func names(keep func(builtin) bool) []string {
	var names []string
	for _, tool := range builtins {
		if keep(tool) {
			names = append(names, tool.name)
		}
	}
	return names
}

func findBuiltin(name string) *builtin {
	if i := slices.IndexFunc(builtins, func(tool builtin) bool { return tool.name == name }); i >= 0 {
		return &builtins[i]
	}
	return nil
}
