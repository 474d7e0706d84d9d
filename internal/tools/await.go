package tools

import (
	"context"
	"time"

	"yoi/internal/tools/jobs"
	"yoi/worker"
)

// quietTime is the pause after which a job's output counts as complete. Without it, each line would cost a call.
const quietTime = time.Second

// waiting says what ends a wait, beside the end of the process and a cancel.
type waiting struct {
	limit time.Duration
	// printed and listening may be nil.
	printed, listening <-chan struct{}
}

// await blocks for a process. Meanwhile it asks the user about the hosts that any of the session's commands want,
// and the time that this takes does not count against the limit.
func (w *Workspace) await(ctx context.Context, call worker.ToolCall, process *jobs.Process, until waiting) {
	deadline := time.Now().Add(until.limit)
	limit := time.NewTimer(until.limit)
	defer limit.Stop()
	var quiet <-chan time.Time
	for {
		select {
		case question := <-w.network.questions:
			left := time.Until(deadline)
			question.answer <- question.from.decide(ctx, w.gate, call, question.access)
			deadline, quiet = time.Now().Add(left), nil
			limit.Reset(left)
			continue
		case <-until.printed:
			quiet = time.After(quietTime)
			continue
		case <-quiet:
		case <-until.listening:
		case <-limit.C:
		case <-process.Done():
		case <-ctx.Done():
		}
		return
	}
}
