package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/internal/text"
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
}

// builtins is in the order in which tools are offered. Any change to what a session is offered resets
// its reasoning and its cache.
var builtins = []builtin{
	{
		name: "read", kind: KindRead, subject: arguments.path, byDefault: true, parallel: true, plan: decoding((*Workspace).read),
		description: "Read a text file, with line numbers, or an image. offset is the first line, limit the number of lines.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}},"required":["path"]}`,
		aliases: aliases{
			names: []string{"read_file", "view", "view_file"}, convert: convertRead,
			arguments: map[string][]string{"path": pathAliases, "offset": {"startline"}, "limit": {"numlines"}, "end_line": nil},
		},
	},
	{
		name: "write", kind: KindEdit, subject: arguments.path, byDefault: true, plan: decoding((*Workspace).write),
		description: "Create a file and its folders, or replace a file that you have read.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`,
		aliases: aliases{
			names:     []string{"write_file", "write_to_file", "create_file"},
			arguments: map[string][]string{"path": pathAliases, "content": {"contents", "text", "filetext"}},
		},
	},
	{
		name: "edit", kind: KindEdit, subject: arguments.path, byDefault: true, plan: decoding((*Workspace).edit),
		description: "Replace old_text in a file. It must match exactly, without line numbers, and only once unless all is true.",
		schema:      `{"type":"object","properties":{"path":{"type":"string"},"old_text":{"type":"string"},"new_text":{"type":"string"},"all":{"type":"boolean"}},"required":["path","old_text","new_text"]}`,
		aliases: aliases{
			names:     []string{"edit_file", "str_replace", "replace", "search_replace"},
			arguments: map[string][]string{"path": pathAliases, "old_text": {"oldstring", "oldstr"}, "new_text": {"newstring", "newstr"}, "all": {"replaceall"}},
		},
	},
	{
		name: "apply_patch", kind: KindEdit, subject: arguments.patched, byDefault: true, plan: decoding((*Workspace).applyPatch), grammar: patch.Grammar,
		description: "Change files, all or none. Between *** Begin Patch and *** End Patch come sections: *** Add File: PATH (lines after +), *** Delete File: PATH, " +
			"or *** Update File: PATH (optional *** Move to: PATH, then chunks of @@ and lines after space, - or +, with context and no line numbers).",
		schema:  `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`,
		aliases: aliases{names: []string{"applypatch"}, arguments: map[string][]string{"input": {"patch", "patchtext"}}},
	},
	{
		name: "glob", kind: KindSearch, subject: arguments.pattern, byDefault: true, parallel: true, plan: decoding((*Workspace).glob),
		description: "List the files and folders that match a pattern, such as * or src/**/*.go. Skips what git ignores.",
		schema:      `{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"}},"required":["pattern"]}`,
		aliases:     aliases{names: []string{"find_files", "file_search"}, arguments: map[string][]string{"pattern": {"glob", "globpattern"}, "path": folderAliases}},
	},
	{
		name: "grep", kind: KindSearch, subject: arguments.pattern, byDefault: true, parallel: true, plan: decoding((*Workspace).grep),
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
		description: "Get a web page as text. offset continues a long one.",
		schema:      `{"type":"object","properties":{"url":{"type":"string"},"offset":{"type":"integer"}},"required":["url"]}`,
		aliases:     aliases{names: []string{"web_fetch", "webfetch", "fetch_url"}, arguments: map[string][]string{"url": {"uri"}, "offset": {"startindex"}}},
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

// arguments are those that can say what a call is about.
type arguments struct{ Command, Pattern, Path, Input, ID, URL string }

func (a arguments) command() string { return a.Command }
func (a arguments) pattern() string { return a.Pattern }
func (a arguments) job() string     { return a.ID }
func (a arguments) url() string     { return a.URL }
func (a arguments) path() string    { return a.Path }

func (a arguments) patched() string {
	sections, _ := patch.Parse(a.Input) // the name alone will do
	var paths []string
	for _, section := range sections {
		paths = append(paths, section.Path)
	}
	return strings.Join(paths, ", ")
}

// A Description is how a front shows a tool call.
type Description struct {
	Kind Kind
	// Title says in one line what the call does.
	Title string
	// Path is the file or folder that the call names, if any, as the model wrote it.
	Path string
}

// Describe works for any tool. For one of a client or an MCP server, it goes by the usual names of arguments.
// The input is JSON, or empty while it is not yet known.
func Describe(name, input string) Description {
	var a arguments
	_ = json.Unmarshal([]byte(input), &a, json.MatchCaseInsensitiveNames(true)) // the name alone will do
	kind, subject := KindOther, cmp.Or(a.Command, a.Pattern, a.Path)
	if i := slices.IndexFunc(builtins, func(tool builtin) bool { return tool.name == name }); i >= 0 {
		kind, subject = builtins[i].kind, cmp.Or(builtins[i].subject(a), subject)
	}
	return Description{Kind: kind, Title: text.OneLine(name+" "+subject, 120), Path: a.Path}
}
