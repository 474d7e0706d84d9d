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
func (r *recorder) noteGap(reason string) (drop func(), err error) {
	return r.host.Checkpoint(Change{ByCommand: true, Gap: reason})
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
	dropGap, err := r.noteGap(reason)
	if err != nil {
		return result, fmt.Errorf("nothing was run, because it could not be recorded: %w", err)
	}
	if result, err = run(); uncovered != nil {
		return result, err
	}
	if err := r.record(context.WithoutCancel(ctx), before); err != nil {
		r.host.Warn("undo_incomplete", "what this command changed cannot be undone: "+err.Error())
	} else {
		dropGap()
	}
	return result, err
}

func (r *recorder) record(ctx context.Context, before *snapshot.Snapshot) error {
	after, err := r.take(ctx)
	if err != nil {
		_, err = r.noteGap("a command is not covered, because after it " + err.Error())
		return err
	}
	changes := before.Changes(after)
	for i, change := range changes {
		changes[i].Path = r.folders().spell(change.Real)
		if change.Before.IsFile() {
			r.buffers.replaced(change.Real, change.Before.Sum)
		}
	}
	if len(changes) > 0 {
		_, err = r.host.Checkpoint(changes...)
	}
	return err
}
