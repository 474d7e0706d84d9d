package tools

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"yoi/internal/text"
	"yoi/internal/tools/patch"
)

// arguments are those that can say what a call is about.
type arguments struct{ Command, Pattern, Path, Input, ID, URL, Agent, Prompt, Tool string }

func argumentsOf(input string) (a arguments) {
	_ = json.Unmarshal([]byte(input), &a, json.MatchCaseInsensitiveNames(true)) // those that are missing are not shown
	return a
}

func (a arguments) command() string { return a.Command }
func (a arguments) pattern() string { return a.Pattern }
func (a arguments) job() string     { return a.ID }
func (a arguments) url() string     { return a.URL }
func (a arguments) path() string    { return a.Path }

func (arguments) none() string { return "" }

func (a arguments) task() string {
	if a.Agent == "" {
		return a.Prompt
	}
	return a.Agent + ": " + a.Prompt
}

func (a arguments) patched() string {
	sections, _ := patch.Parse(a.Input) // the name alone will do
	var paths []string
	for _, section := range sections {
		paths = append(paths, section.Path)
	}
	return strings.Join(paths, ", ")
}

// MCPCall is the tool through which a model calls MCP tools when there are too many to offer.
const MCPCall = "mcp_call"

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
	a := argumentsOf(input)
	kind, subject := KindOther, cmp.Or(a.Command, a.Pattern, a.Path)
	if tool := findBuiltin(name); tool != nil {
		kind, subject = tool.kind, cmp.Or(tool.subject(a), subject)
	} else if name == MCPCall {
		subject = a.Tool
	}
	return Description{Kind: kind, Title: text.OneLine(name+" "+subject, 120), Path: a.Path}
}
