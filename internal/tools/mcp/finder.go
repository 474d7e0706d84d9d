package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

const (
	// maxOffered is the most MCP tools that a model is told of. Some providers refuse more than 128 in all.
	maxOffered = 100
	// A search describes up to maxFound tools in about foundBytes, and names further ones in as many bytes again.
	maxFound, foundBytes = 5, 6000
)

// TooMany reports whether a model should get the Finder in place of these tools. A window of 0 is unknown.
func TooMany(offered []llm.Tool, window int) bool {
	return len(offered) > maxOffered || len(offered) > 0 && window > 0 && (&llm.Request{Tools: offered}).Tokens() > window/10
}

// Finder returns two tools, which find and call the bound ones. They stay the same whichever tools the servers have.
func Finder(bound []worker.Tool, servers []string) []worker.Tool {
	find := worker.Tool{Parallel: true, Tool: llm.Tool{
		Name:        "mcp_find",
		Description: "Search the tools of these MCP servers by keywords, and get their schemas: " + text.OneLine(strings.Join(servers, ", "), 500) + ".",
		InputSchema: `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`,
	}}
	find.Run = func(_ context.Context, call worker.ToolCall) worker.ToolResult {
		var in struct {
			Query string `json:"query"`
		}
		_ = json.Unmarshal([]byte(call.Input), &in) // the worker has checked it
		call.Start()
		return worker.TextResult(worker.ToolOK, search(bound, in.Query))
	}
	// The arguments are text, because some providers refuse an object whose members are not declared.
	use := worker.Tool{Adapt: argumentsAsText, Tool: llm.Tool{
		Name:        tools.MCPCall,
		Description: "Call a tool that mcp_find has shown. arguments is a JSON object that matches its schema.",
		InputSchema: `{"type":"object","properties":{"tool":{"type":"string"},"arguments":{"type":"string"}},"required":["tool"]}`,
	}}
	use.Run = func(ctx context.Context, call worker.ToolCall) worker.ToolResult { return callFound(ctx, bound, call) }
	return []worker.Tool{find, use}
}

func argumentsAsText(arguments worker.Arguments) {
	if value := arguments["arguments"]; value.Kind() == '{' {
		arguments["arguments"], _ = json.Marshal(string(value)) // it is JSON, and so is UTF-8
	}
}

func callFound(ctx context.Context, bound []worker.Tool, call worker.ToolCall) worker.ToolResult {
	var in struct {
		Tool      string `json:"tool"`
		Arguments string `json:"arguments"`
	}
	_ = json.Unmarshal([]byte(call.Input), &in) // the worker has checked it
	i := slices.IndexFunc(bound, func(tool worker.Tool) bool { return tool.Name == in.Tool })
	if i < 0 {
		return worker.TextResult(worker.ToolError, fmt.Sprintf("There is no tool %.80q; use a whole name from mcp_find.", in.Tool))
	}
	call.Name, call.Input = in.Tool, cmp.Or(strings.TrimSpace(in.Arguments), "{}")
	if json.Unmarshal([]byte(call.Input), new(protocol.Object)) != nil || call.Input[0] != '{' {
		return worker.TextResult(worker.ToolError, "Not run: arguments is not a valid JSON object.")
	}
	return bound[i].Checked(ctx, call)
}

// search ranks tools by the words of a query. A word in a name counts for more than one in a description.
func search(bound []worker.Tool, query string) string {
	query = strings.ToLower(strings.TrimSpace(text.Head(query, 500)))
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	scores := map[string]int{}
	for _, tool := range bound {
		name, description := strings.ToLower(strings.TrimPrefix(tool.Name, "mcp__")), strings.ToLower(tool.Description)
		if strings.HasSuffix(strings.ToLower("__"+tool.Name), "__"+query) {
			scores[tool.Name] += 100
		}
		for _, word := range words {
			if word = cmp.Or(strings.TrimSuffix(word, "s"), word); strings.Contains(name, word) {
				scores[tool.Name] += 3
			} else if strings.Contains(description, word) {
				scores[tool.Name]++
			}
		}
	}
	ranked := slices.Clone(bound)
	slices.SortStableFunc(ranked, func(a, b worker.Tool) int { return scores[b.Name] - scores[a.Name] })
	var found strings.Builder
	var others []string
	for i, tool := range ranked {
		switch matches := scores[tool.Name] > 0; {
		case matches && i < maxFound && (i == 0 || found.Len()+len(tool.Description)+len(tool.InputSchema) < foundBytes):
			fmt.Fprintf(&found, "%s: %s\nSchema: %s\n\n", tool.Name, tool.Description, text.Head(tool.InputSchema, 8*foundBytes))
		case matches || len(scores) == 0:
			others = append(others, tool.Name)
		}
	}
	if len(scores) == 0 {
		found.WriteString("No tool matches. ")
	}
	if others != nil {
		fmt.Fprintf(&found, "Search for one of these %d names to see its schema: %s", len(others), text.OneLine(strings.Join(others, ", "), foundBytes))
	}
	return strings.TrimSpace(found.String())
}
