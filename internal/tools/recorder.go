package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"yoi/internal/tools/snapshot"
	"yoi/worker"
)

// A recorder finds out what commands change, from a snapshot before each and one after.
type recorder struct {
	host    Host
	folders func() *places
	buffers *bufferMemory

	mu   sync.Mutex
	tree *snapshot.Tree // nil until the first command
	// turn is for the turn with the id turnID. Commands run one at a time, so it needs no lock.
	turn   snapshot.Turn
	turnID string
	// jobsNotedIn is the id of the last turn in which a running job was noted.
	jobsNotedIn string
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
func (r *recorder) around(ctx context.Context, run func() (worker.ToolResult, error)) (result worker.ToolResult, err error) {
	before, uncovered := r.take(ctx)
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	// The gap is stored first, so that it stays if the server dies.
	reason := "a command's changes were not recorded, because the server stopped or its store failed"
	if uncovered != nil {
		reason = "commands are not covered, because " + uncovered.Error()
	}
	gap, err := r.noteGap(reason)
	if err != nil {
		return result, fmt.Errorf("nothing was run, because it could not be recorded: %w", err)
	}
	if result, err = run(); uncovered != nil {
		return result, err
	}
	if err := r.record(context.WithoutCancel(ctx), before, gap[0]); err != nil {
		r.host.Warn("undo_incomplete", "what this command changed cannot be undone: "+err.Error())
	} else {
		r.host.Changes().Drop(gap)
	}
	return result, err
}

func (r *recorder) record(ctx context.Context, before *snapshot.Snapshot, since int64) error {
	after, err := r.take(ctx)
	if err != nil {
		_, err = r.noteGap("a command is not covered, because after it " + err.Error())
		return err
	}
	if id := r.host.Turn(); id != r.turnID {
		r.turn, r.turnID = snapshot.Turn{}, id
	}
	changes := r.turn.Changes(before, after)
	if len(changes) == 0 {
		return nil
	}
	changes = snapshot.Without(changes, r.host.Changes().ByOthers(since))
	for i, change := range changes {
		changes[i].Path = r.folders().spell(change.Real)
		r.buffers.changedOnDisk(change.Real)
	}
	_, err = r.host.Changes().Add(changes...)
	return err
}
