package tools

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"yoi/internal/tools/snapshot"
	"yoi/worker"
)

// A recorder finds out what commands change, from a snapshot before each and one after. A session shares it with
// its subagents, whose commands and edits may overlap.
type recorder struct {
	host    Host
	folders func() *places
	buffers *bufferMemory

	mu   sync.Mutex
	tree *snapshot.Tree // nil until the first command
	// jobsNotedIn is the id of the last turn in which a running job was noted.
	jobsNotedIn string

	// order is held while changes are entered in the log, and while a file tool reads and writes. So the log has
	// them in the order in which they happened, and no edit is made to a text that another has replaced.
	order   sync.Mutex
	running []*watch
	// base is the workspace as far as the log knows it, while commands run.
	base *snapshot.Snapshot
	// turn is for the turn with the id turnID.
	turn   snapshot.Turn
	turnID string
	// clock and lastChanges tell subagents' changes apart.
	clock       int
	lastChanges map[string]lastChange
}

// A watch is a running command.
type watch struct {
	author *author
	// gap is the key of the change that says that it was not recorded.
	gap int64
	err error
}

func (r *recorder) take(ctx context.Context) (*snapshot.Snapshot, error) {
	r.mu.Lock()
	if r.tree == nil {
		places := r.folders()
		r.tree = snapshot.Open(places.cwd, filepath.Dir(places.output), append(places.state, places.output), snapshot.DefaultLimits)
	}
	tree := r.tree
	r.mu.Unlock()
	return tree.Take(ctx)
}

func (r *recorder) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tree != nil {
		r.tree.Close()
		r.tree = nil
	}
}

// noteGap records that something may have changed unseen.
func (r *recorder) noteGap(reason string) (keys []int64, err error) {
	return r.host.Changes().Add(Change{ByCommand: true, Gap: reason})
}

// noteJobs records, once in a turn, that a job may be changing files.
func (r *recorder) noteJobs() {
	turn := r.host.Turn()
	r.mu.Lock()
	noted := r.jobsNotedIn == turn
	r.jobsNotedIn = turn
	r.mu.Unlock()
	if !noted {
		_, _ = r.noteGap("a background job was running, and what it changed in the background is not covered") // a failing store fails the result too
	}
}

// around calls run between two snapshots, and stores what differs.
func (r *recorder) around(ctx context.Context, by *author, run func() (worker.ToolResult, error)) (worker.ToolResult, error) {
	w, err := r.begin(ctx, by)
	if err != nil {
		return worker.ToolResult{}, err
	}
	if w != nil {
		defer r.end(context.WithoutCancel(ctx), w)
	}
	return run()
}

// begin returns no watch if the workspace cannot be covered.
func (r *recorder) begin(ctx context.Context, by *author) (*watch, error) {
	r.order.Lock()
	defer r.order.Unlock()
	var uncovered error
	if len(r.running) == 0 {
		r.base, uncovered = r.take(ctx)
	} else {
		r.catchUp(context.WithoutCancel(ctx), nil)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	// The gap is stored first, so that it stays if the server dies.
	reason := "a command's changes were not recorded, because the server stopped or its store failed"
	if uncovered != nil {
		reason = "commands are not covered, because " + uncovered.Error()
	}
	gap, err := r.noteGap(reason)
	if err != nil {
		return nil, fmt.Errorf("nothing was run, because it could not be recorded: %w", err)
	}
	if uncovered != nil {
		return nil, nil
	}
	r.running = append(r.running, &watch{author: by, gap: gap[0]})
	return r.running[len(r.running)-1], nil
}

func (r *recorder) end(ctx context.Context, w *watch) {
	r.order.Lock()
	defer r.order.Unlock()
	r.catchUp(ctx, nil)
	if r.running = slices.DeleteFunc(r.running, func(other *watch) bool { return other == w }); len(r.running) == 0 {
		r.base = nil
	}
	if w.err != nil {
		r.host.Warn("undo_incomplete", "what this command changed cannot be undone: "+w.err.Error())
	} else {
		r.host.Changes().Drop([]int64{w.gap})
	}
}

// catchUp enters what the running commands have changed so far, which is all but a file tool's edits. The caller holds order.
func (r *recorder) catchUp(ctx context.Context, edits []Change) {
	if len(r.running) == 0 {
		return
	}
	changes, err := r.record(ctx, edits)
	var authors []*author
	for _, w := range r.running {
		w.err, authors = cmp.Or(w.err, err), append(authors, w.author)
	}
	r.attribute(changes, authors...)
}

func (r *recorder) record(ctx context.Context, edits []Change) ([]Change, error) {
	after, err := r.take(ctx)
	if err != nil {
		_, err = r.noteGap("a command is not covered, because after it " + err.Error())
		return nil, err
	}
	if id := r.host.Turn(); id != r.turnID {
		r.turn, r.turnID = snapshot.Turn{}, id
	}
	changes := snapshot.Without(r.turn.Changes(r.base, after), edits)
	if r.base = after; len(changes) == 0 {
		return nil, nil
	}
	changes = snapshot.Without(changes, r.host.Changes().ByOthers(r.running[0].gap))
	for i, change := range changes {
		changes[i].Path = r.folders().spell(change.Real)
		r.buffers.changedOnDisk(change.Real)
	}
	_, err = r.host.Changes().Add(changes...)
	return changes, err
}
