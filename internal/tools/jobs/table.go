package jobs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools/permit"
)

const (
	maxRunning = 8
	// maxKept counts the jobs that have ended too.
	maxKept = 32
)

// A Table is the jobs of one session. It is safe for concurrent use.
type Table struct {
	// Updated is told when a job starts or ends, and when its ports change.
	Updated func(protocol.Job)

	mu    sync.Mutex
	jobs  []*Job
	count int
}

// All returns the jobs, oldest first.
func (t *Table) All() []*Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.jobs)
}

// Running returns those that have not ended.
func (t *Table) Running() []*Job { return slices.DeleteFunc(t.All(), (*Job).Ended) }

// CheckRoom fails if no more jobs may start.
func (t *Table) CheckRoom() error {
	if running := t.Running(); len(running) >= maxRunning {
		return fmt.Errorf("%d jobs are running, which is the limit; stop one first. %s", len(running), list(running))
	}
	return nil
}

func list(jobs []*Job) string {
	if len(jobs) == 0 {
		return "None is running."
	}
	var lines []string
	for _, job := range jobs {
		lines = append(lines, job.ID+" ("+text.OneLine(job.options.Command, 60)+")")
	}
	return "Running: " + strings.Join(lines, ", ")
}

// Add makes a job of a process that has started.
func (t *Table) Add(process *Process, options Options) *Job {
	job := &Job{
		Process: process, Began: time.Now(), options: options, updated: t.Updated,
		listening: make(chan struct{}, 1), finished: make(chan struct{}), ports: map[int]Port{},
	}
	t.mu.Lock()
	t.count++
	job.ID = strconv.Itoa(t.count)
	if oldest := slices.IndexFunc(t.jobs, (*Job).Ended); len(t.jobs) >= maxKept && oldest >= 0 {
		t.jobs[oldest].Take() // which closes its file
		t.jobs = slices.Delete(t.jobs, oldest, oldest+1)
	}
	t.jobs = append(t.jobs, job)
	t.mu.Unlock()
	job.refresh(true)
	go job.watch()
	return job
}

// Find returns the job with an id.
func (t *Table) Find(id string) (*Job, error) {
	for _, job := range t.All() {
		if job.ID == id {
			return job, nil
		}
	}
	return nil, fmt.Errorf("there is no job %.40q; jobs end when the session is closed or the server restarts. %s", id, list(t.Running()))
}

// Serves reports whether a running job listens at a host, inside the sandbox or on this machine.
func (t *Table) Serves(host permit.Host) bool {
	return host.IsLoopback() && slices.ContainsFunc(t.Running(), func(job *Job) bool {
		job.refresh(false)
		return slices.ContainsFunc(job.knownPorts(), func(p Port) bool { return p.isAt(host) })
	})
}

// Close stops every job.
func (t *Table) Close() {
	var stopping sync.WaitGroup
	for _, job := range t.All() {
		stopping.Go(func() {
			job.Stop()
			job.Take()
		})
	}
	stopping.Wait()
}
