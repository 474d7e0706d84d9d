package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"yoi/internal/tools/jobs"
	"yoi/worker"
)

const (
	// startTime is how long a new job is watched, so that the model learns at once of its port or its failure.
	startTime   = 2 * time.Second
	defaultWait = time.Minute
)

type jobInput struct {
	ID          string   `json:"id"`
	WaitSeconds *float64 `json:"wait_seconds"`
	UntilExit   bool     `json:"until_exit"`
	Stop        bool     `json:"stop"`
}

func (c *shellCommand) runJob(ctx context.Context, call worker.ToolCall) (worker.ToolResult, error) {
	w, sandbox := c.workspace, c.sandbox
	options := jobs.Options{
		Command: c.input.Command,
		Explain: func(printed string, failed bool) []string { return sandbox.explain(printed, failed, false) },
	}
	if sandbox != nil && sandbox.policy.InNamespace {
		options.Inside = w.network.dialInside
	}
	process, unfollow := c.start(call)
	job := w.jobs.Add(process, options)
	w.await(ctx, call, process, waiting{limit: startTime, listening: job.Listening()})
	unfollow()
	if ctx.Err() != nil {
		job.Stop()
		return withNotes(worker.ToolCancelled, job.Take(), "Cancelled."), nil
	}
	return w.reportJob(job), nil
}

func (w *Workspace) job(ctx context.Context, call worker.ToolCall, in jobInput) (Action, error) {
	job, err := w.jobs.Find(in.ID)
	if err != nil {
		return Action{}, err
	}
	until := waiting{limit: defaultWait}
	if in.WaitSeconds != nil {
		until.limit = seconds(*in.WaitSeconds)
	}
	if !in.UntilExit {
		until.printed, until.listening = job.Printed(), job.Listening()
	}
	// While a server runs, a file that changes is more likely the user's work than the job's.
	mayBuild := !job.Ended() && job.State().Ports == nil
	return Action{Access: openAccess{}, commands: mayBuild, Run: func() (worker.ToolResult, error) {
		if in.Stop {
			job.Stop()
			return w.reportJob(job), nil
		}
		unfollow := job.Follow(call.Output)
		w.await(ctx, call, job.Process, until)
		if unfollow(); ctx.Err() != nil {
			return withNotes(worker.ToolCancelled, "", "The wait was cancelled, and the job was left as it is."), nil
		}
		return w.reportJob(job), nil
	}}, nil
}

// reportJob gives the model a job's new output and its state.
func (w *Workspace) reportJob(job *jobs.Job) worker.ToolResult {
	if ports := job.Ports(); !job.Ended() {
		printed, notes := job.Take(), []string{fmt.Sprintf("Job %s is running (%v).", job.ID, time.Since(job.Began).Round(time.Second))}
		for _, port := range ports {
			notes = append(notes, describePort(port))
		}
		return withNotes(worker.ToolOK, printed, append(notes, job.Explain(printed, false)...)...)
	}
	job.Stop() // which waits for its last update
	printed := job.Take()
	exit, err := job.Wait()
	if errors.Is(err, context.Canceled) {
		return withNotes(worker.ToolOK, printed, "Job "+job.ID+" was stopped.")
	}
	status, notes := describeExit(exit, err)
	notes = append([]string{"Job " + job.ID + " has ended."}, notes...)
	return withNotes(status, printed, append(notes, job.Explain(printed, status != worker.ToolOK)...)...)
}

func describePort(port jobs.Port) string {
	switch port.Host {
	case port.Number:
		return fmt.Sprintf("It listens on port %d.", port.Number)
	case 0:
		return fmt.Sprintf("It listens on port %d, which could not be forwarded to the user.", port.Number)
	}
	return fmt.Sprintf("It listens on port %d, which the user reaches as 127.0.0.1:%d.", port.Number, port.Host)
}
