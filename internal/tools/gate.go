package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools/hooks"
	"yoi/internal/tools/output"
	"yoi/worker"
)

// A Gate decides what a session's tools may do.
type Gate struct {
	host     Host
	folders  func() *places
	recorder *recorder
	// author is nil unless the session is a subagent.
	author *author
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

// run takes an action through these steps: the rules, the user's approval, a checkpoint or a snapshot, and the work itself.
func (g *Gate) run(ctx context.Context, call worker.ToolCall, action Action, hooked hooks.Verdict) worker.ToolResult {
	var result worker.ToolResult
	ruling, err := g.allow(ctx, call, action, hooked)
	if err == nil {
		result, err = g.act(ctx, call, action, ruling)
	}
	if unfit, ok := errors.AsType[unfitChange](err); ok {
		// The reason tells of the file's content, so it takes the right to read.
		err = cmp.Or(g.require(ctx, call, readAccess{unfit.about, filepath.Dir(unfit.about.Path)}), err)
	}
	if err != nil {
		result = failure(ctx, err)
	}
	if result.Status == worker.ToolOK || result.Status == worker.ToolError {
		result.Content = append(result.Content, g.nestedInstructions(action.Access)...)
	}
	return result
}

// allow applies the rules, and asks the user if they say so.
func (g *Gate) allow(ctx context.Context, call worker.ToolCall, action Action, hooked hooks.Verdict) (ruling, error) {
	ruling, err := g.judge(call, action.Access)
	if ruling = ruling.overruled(hooked, call); err != nil || ruling.question == nil {
		return ruling, err
	}
	if action.changes != nil {
		err = action.changes.prepare(ctx)
	}
	if err == nil {
		err = g.ask(ctx, call, ruling.question, action.changes)
	}
	if err == nil {
		_, err = g.judge(call, action.Access) // a deny rule may have come while the user was asked
	}
	return ruling, err
}

func (g *Gate) act(ctx context.Context, call worker.ToolCall, action Action, ruling ruling) (result worker.ToolResult, err error) {
	if action.changes != nil {
		return g.change(ctx, call, action, ruling.question != nil)
	}
	if action.SetUp != nil {
		cleanUp, err := action.SetUp(ruling.Terms)
		defer cleanUp()
		if err != nil {
			return result, err
		}
	}
	if call.Start(); action.commands {
		return g.recorder.around(ctx, g.author, action.Run)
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

// change changes files after their checkpoint. If the user was asked, the changes have been worked out already.
func (g *Gate) change(ctx context.Context, call worker.ToolCall, action Action, asked bool) (result worker.ToolResult, err error) {
	r, changes := g.recorder, action.changes
	r.order.Lock()
	defer r.order.Unlock()
	if asked {
		err = changes.recheck(ctx)
	} else {
		err = changes.prepare(ctx)
	}
	if err != nil {
		return result, err
	}
	if call.Start(); ctx.Err() != nil {
		return result, ctx.Err()
	}
	lasting := context.WithoutCancel(ctx)
	r.catchUp(lasting, nil)
	records := changes.record()
	keys, err := g.host.Changes().Add(records...)
	if err != nil {
		return result, fmt.Errorf("nothing was written, because the change could not be recorded: %w", err)
	}
	// An editor may make a change and still fail to say so.
	if result, err = action.Run(); err != nil && ctx.Err() == nil && changes.recheck(ctx) == nil {
		g.host.Changes().Drop(keys)
		return result, err
	}
	r.attribute(records, g.author)
	r.catchUp(lasting, records)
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
