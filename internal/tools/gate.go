package tools

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools/output"
	"yoi/worker"
)

// A Gate decides what a session's tools may do. Every built-in and MCP call acts through Run, so a step
// that is added there applies to all of them.
type Gate struct {
	host     Host
	folders  func() *places
	recorder *recorder
	// told has the Host's mark from when each subfolder's instructions were last shown.
	told sync.Map

	mu    sync.Mutex
	rules Rules
	ruled *places // folders under those rules
}

func newGate(cwd string, config Config, host Host, buffers *bufferMemory) *Gate {
	folders := sync.OnceValue(func() *places { return findPlaces(cwd, config) })
	return &Gate{host: host, folders: folders, recorder: &recorder{host: host, folders: folders, buffers: buffers}}
}

// currentRules returns those of the configuration, and those that the user has granted.
func (g *Gate) currentRules() Rules { return g.host.Rules().With(g.host.Grants()) }

// places returns the folders under the rules that apply now.
func (g *Gate) places() *places {
	rules := g.currentRules()
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ruled == nil || !reflect.DeepEqual(rules, g.rules) {
		g.rules, g.ruled = rules, g.folders().under(rules)
	}
	return g.ruled
}

// An Action is what a tool call is about to do.
type Action struct {
	Access Access
	// SetUp, if set, does what may still fail before the action counts as started. The function that it returns
	// is called at the end, even after an error.
	SetUp func(Terms) (cleanUp func(), err error)
	// Run does the work.
	Run func() (worker.ToolResult, error)
	// changes is set if Run changes files. The user is shown that before, and can undo it afterwards.
	changes *changeSet
	// commands is set if commands run meanwhile. What they changed is found out afterwards.
	commands bool
}

// An Access is what an action touches: a file to read, a file to write, a command, a host or an MCP tool.
type Access interface {
	// judge applies the mode and the user's rules. Its error is a denial.
	judge(g *Gate, mode protocol.PermissionMode, call worker.ToolCall) (ruling, error)
}

// Terms are the conditions on which an action may run.
type Terms struct{ Sandboxed bool }

// A ruling allows an action, at once or after a question.
type ruling struct {
	Terms
	question *question
}

// A denial is an error that means "not allowed", where any other means "did not work".
type denial struct{ error }

// Run takes an action through these steps: the rules, the user's approval, a checkpoint or a snapshot, and the work itself.
func (g *Gate) Run(ctx context.Context, call worker.ToolCall, action Action) worker.ToolResult {
	result, err := g.run(ctx, call, action)
	if err != nil {
		result = failure(ctx, err)
	}
	if result.Status == worker.ToolOK || result.Status == worker.ToolError {
		result.Content = append(result.Content, g.nestedInstructions(action.Access)...)
	}
	return result
}

func (g *Gate) run(ctx context.Context, call worker.ToolCall, action Action) (result worker.ToolResult, err error) {
	ruling, err := g.judge(call, action.Access)
	if err != nil {
		return result, err
	}
	if action.changes == nil {
		err = g.ask(ctx, call, ruling.question, nil)
	} else {
		err = g.propose(ctx, call, ruling.question, action.changes)
	}
	if err == nil && ruling.question != nil {
		_, err = g.judge(call, action.Access) // a deny rule may have come while the user was asked
	}
	if err != nil {
		return result, err
	}
	if action.SetUp != nil {
		cleanUp, err := action.SetUp(ruling.Terms)
		defer cleanUp()
		if err != nil {
			return result, err
		}
	}
	call.Start()
	switch {
	case action.changes != nil:
		return g.runChanges(ctx, action)
	case action.commands:
		return g.recorder.around(ctx, action.Run)
	}
	return action.Run()
}

// judge drops a question that the user has answered for the whole session.
func (g *Gate) judge(call worker.ToolCall, access Access) (ruling, error) {
	ruling, err := access.judge(g, g.host.Mode(), call)
	if ruling.question != nil && ruling.question.answeredBy(g.host.Grants()) {
		ruling.question = nil
	}
	return ruling, err
}

// require returns nil once an access is allowed, for a call that needs one beside that of its action.
func (g *Gate) require(ctx context.Context, call worker.ToolCall, access Access) error {
	ruling, err := g.judge(call, access)
	if err != nil {
		return err
	}
	return g.ask(ctx, call, ruling.question, nil)
}

// ask puts the question, if there is one, with the diffs of any changes.
func (g *Gate) ask(ctx context.Context, call worker.ToolCall, q *question, changes *changeSet) error {
	if q == nil {
		return nil
	}
	approval := q.Approval
	if approval.Call = call; changes != nil {
		approval.Diff, approval.Diffs = changes.diffs()
	}
	if err := g.host.Approve(ctx, approval); err != nil {
		return denial{err}
	}
	if q.recheck != nil {
		return q.recheck()
	}
	return nil
}

// propose works out the changes, and puts the question.
func (g *Gate) propose(ctx context.Context, call worker.ToolCall, q *question, changes *changeSet) error {
	if err := changes.prepare(ctx, call); err != nil || q == nil {
		return err
	}
	if err := g.ask(ctx, call, q, changes); err != nil {
		return err
	}
	return changes.recheck(ctx)
}

// runChanges changes files after their checkpoint.
func (g *Gate) runChanges(ctx context.Context, action Action) (result worker.ToolResult, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	keys, err := g.host.Changes().Add(action.changes.record()...)
	if err != nil {
		return result, fmt.Errorf("nothing was written, because the change could not be recorded: %w", err)
	}
	// An editor may make a change and still fail to say so.
	if result, err = action.Run(); err != nil && ctx.Err() == nil && action.changes.recheck(ctx) == nil {
		g.host.Changes().Drop(keys)
	}
	return result, err
}

// failure returns what the model is told about an error.
func failure(ctx context.Context, err error) worker.ToolResult {
	if ctx.Err() != nil {
		return worker.TextResult(worker.ToolCancelled, "Cancelled.")
	}
	status := worker.ToolError
	if _, denied := errors.AsType[denial](err); denied {
		status = worker.ToolDenied
	}
	return worker.TextResult(status, text.Head(text.Valid(err.Error()), output.Limit))
}
