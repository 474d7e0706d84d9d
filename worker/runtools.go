package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"yoi/llm"
)

// maxParallel bounds the tools that run at once.
const maxParallel = 32

// runTools gives every tool use of a reply exactly one result.
func (t *Turn) runTools(ctx context.Context, reply *Reply) ([]ToolResult, error) {
	uses := slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type != llm.BlockToolUse })
	results := make([]ToolResult, len(uses))
	// If one result cannot be stored, no further tool may act.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, use := range uses {
		tool := findTool(t.Tools, use.Name)
		alone := tool != nil && !tool.Parallel
		if alone {
			_ = group.Wait() // the last Wait returns the first error
		}
		group.Go(func() (err error) {
			defer Recover(&err)
			call := ToolCall{ID: use.ToolCallID, Name: use.Name, Input: use.Input}
			call.Start = func() { t.Host.ToolStart(call) }
			call.Output = func(delta string) { t.Host.ToolOutput(call, delta) }
			results[i] = t.runTool(ctx, reply, tool, call)
			if err = t.Host.ToolEnd(call, results[i]); err != nil {
				stop()
			}
			return err
		})
		if alone {
			_ = group.Wait()
		}
	}
	return results, group.Wait()
}

func (t *Turn) runTool(ctx context.Context, reply *Reply, tool *Tool, call ToolCall) ToolResult {
	written, broken := reply.badInput[call.ID]
	switch {
	case ctx.Err() != nil:
		return TextResult(ToolCancelled, "Not run: the turn was cancelled.")
	case reply.Finish == llm.FinishLength || reply.Finish == llm.FinishContentFilter:
		return TextResult(ToolError, "Not run: the reply was cut off ("+string(reply.Finish)+").")
	case tool == nil:
		names := make([]string, len(t.Tools))
		for i := range t.Tools {
			names[i] = t.Tools[i].Name
		}
		return TextResult(ToolError, fmt.Sprintf("There is no tool %.80q. The tools are: %.4000s.", call.Name, strings.Join(names, ", ")))
	case broken:
		return TextResult(ToolError, fmt.Sprintf("Not run: the input is not a valid JSON object: %.200s", written))
	}
	return tool.Checked(ctx, call)
}

// Checked runs a call unless its input does not match the schema. A panic becomes an error result.
func (t *Tool) Checked(ctx context.Context, call ToolCall) ToolResult {
	// A schema that we cannot compile, such as one with a remote reference, is left to its tool to enforce.
	if schema, err := compile(t.InputSchema); err == nil {
		if err := validate(schema, call.Input); err != nil {
			return TextResult(ToolError, explainMismatch(schema.Schema(), call, err))
		}
	}
	result, err := guarded(ctx, t, call)
	if err != nil {
		return TextResult(ToolError, err.Error())
	}
	return result
}

func guarded(ctx context.Context, tool *Tool, call ToolCall) (_ ToolResult, err error) {
	defer Recover(&err)
	return tool.Run(ctx, call), nil
}

// maxRepeats is how often in a row the same calls may bring the same results, or a reply that goes on may say the same.
const maxRepeats = 5

type repeats struct {
	last  [sha256.Size]byte
	count int
}

func (r *repeats) stuck(reply *Reply, results []ToolResult) bool {
	hash := sha256.New()
	for _, b := range reply.Content {
		if b.Type == llm.BlockToolUse {
			fmt.Fprintln(hash, b.Name, b.Input)
		} else if len(results) == 0 {
			fmt.Fprintln(hash, b.Text)
		}
	}
	for _, result := range results {
		for _, b := range result.Content {
			fmt.Fprintln(hash, b.Text, b.Data)
		}
	}
	if sum := [sha256.Size]byte(hash.Sum(nil)); sum != r.last {
		r.last, r.count = sum, 0
	}
	r.count++
	return r.count >= maxRepeats
}
