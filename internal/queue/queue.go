// Package queue orders the requests of a connection, so that a client need not wait for one reply before it
// sends the next request. It knows sessions only by their ids.
package queue

import (
	"context"
	"slices"
	"sync"
)

// Order says what a job waits for. Every job waits for the earlier ones that create its session.
type Order int

// The orders.
const (
	// Read waits for nothing more.
	Read Order = iota
	// Change waits for the session's earlier changes.
	Change
	// Work is a Change that Cancel ends. If that happens while it waits, it runs at once with an ended context.
	Work
	// Now overtakes waiting changes, and all later jobs wait for it.
	Now
	// Global is about no one session. It waits for sessions that are being created, unless other jobs hold those up.
	Global
	// Steer waits for the turn that was sent before it to start.
	Steer
	// Setup is a Global that changes what other jobs do, so all later jobs of every session wait for it.
	Setup
)

// A Job is a request's place among those of its session.
type Job struct {
	Session string
	Order   Order
	// Creates names the session that the job brings into being, if any.
	Creates string
	// Ends says that the session may be gone afterwards.
	Ends bool
	// Cancellable lets its client cancel it by its id, as it can any Work.
	Cancellable bool
	// Run does the work and delivers the reply, which so precedes all that the next job says.
	Run func(ctx context.Context)
}

// maxReads bounds the results that are built at once, for a client that asks and does not read.
const maxReads = 16

// A Queue orders jobs by chains of channels: each job waits for the closing of those before it.
type Queue struct {
	life context.Context
	stop context.CancelFunc

	// mu is never held while a job runs.
	mu        sync.Mutex
	lanes     map[string]*lane
	creations []signal // the ends of creations that had nothing to wait for
	setUp     signal   // closed when the last Setup has ended
	reads     chan struct{}
	running   sync.WaitGroup
}

// New returns an empty queue.
func New() *Queue {
	life, stop := context.WithCancel(context.Background())
	return &Queue{life: life, stop: stop, lanes: map[string]*lane{}, reads: make(chan struct{}, maxReads)}
}

type signal = <-chan struct{}

// A lane is the jobs of one session.
type lane struct {
	changed signal // closed when the last Change or Work has ended
	settled signal // closed when the last creation or Now has ended
	steered signal // closed when the last Steer has ended
	work    []*ticket
	jobs    int
	ending  bool // a job that Ends came after the last Work
}

// A ticket is how cancels and steers reach a job.
type ticket struct {
	cancel   context.CancelFunc
	started  signal
	announce context.CancelFunc // closes started
}

type ticketKey struct{}

// Enqueue gives a job its place, and returns without waiting. The function cancels that job alone.
func (q *Queue) Enqueue(job Job) context.CancelFunc {
	ctx, cancel := context.WithCancel(q.life)
	started, announce := context.WithCancel(context.Background())
	t := &ticket{cancel, started.Done(), announce}
	done := make(chan struct{})
	after := q.enter(job, t, done)
	q.running.Go(func() {
		defer q.leave(job)
		defer close(done)
		defer await(nil, after) // a job that was cancelled early still holds its place
		defer q.retire(job, t)
		var early signal
		if job.Order == Work {
			early = ctx.Done()
		}
		await(early, after)
		if job.Order == Read || job.Order == Global {
			q.reads <- struct{}{}
			defer func() { <-q.reads }()
		}
		job.Run(context.WithValue(ctx, ticketKey{}, t))
	})
	return cancel
}

func await(unless signal, signals []signal) {
	for _, s := range signals {
		if s != nil {
			select {
			case <-s:
			case <-unless:
			}
		}
	}
}

func isClosed(s signal) bool {
	select {
	case <-s:
		return true
	default:
		return false
	}
}

// enter returns what a job waits for.
func (q *Queue) enter(job Job, t *ticket, done signal) []signal {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.join(job.Session)
	after := []signal{l.settled, q.setUp}
	switch job.Order {
	case Work:
		l.work, l.ending = append(l.work, t), false
		fallthrough
	case Change:
		l.ending = l.ending || job.Ends
		after, l.changed = append(after, l.changed), done
	case Now:
		l.settled = done
	case Steer:
		if after, l.steered = append(after, l.steered), done; len(l.work) > 0 {
			after = append(after, l.work[0].started)
		}
	case Setup:
		q.setUp = done
		fallthrough
	case Global:
		after = append(after, q.creations...)
	case Read:
	}
	if job.Creates != "" && job.Creates == job.Session && l.jobs == 1 {
		q.creations = append(slices.DeleteFunc(q.creations, isClosed), done)
	}
	if job.Creates != "" {
		if l = q.join(job.Creates); job.Creates != job.Session {
			after = append(after, l.settled, l.changed)
		}
		// A session with a turn exists, so creating it will fail, and must not hold up reads until then.
		if l.changed = done; len(l.work) == 0 || l.ending {
			l.settled = done
		}
	}
	return after
}

func (q *Queue) join(id string) *lane {
	if q.lanes[id] == nil {
		q.lanes[id] = &lane{}
	}
	q.lanes[id].jobs++
	return q.lanes[id]
}

// retire takes a job out of the reach of cancels and steers. It waits for mu, so the next job cannot begin
// while a cancel is only half done.
func (q *Queue) retire(job Job, t *ticket) {
	t.cancel()
	t.announce()
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lanes[job.Session]
	l.work = slices.DeleteFunc(l.work, func(other *ticket) bool { return other == t })
}

func (q *Queue) leave(job Job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ids := []string{job.Session}
	if job.Creates != "" {
		ids = append(ids, job.Creates)
	}
	for _, id := range ids {
		if q.lanes[id].jobs--; q.lanes[id].jobs == 0 {
			delete(q.lanes, id)
		}
	}
}

// Cancel ends a session's running turn and the sends that wait behind it.
func (q *Queue) Cancel(id string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if l := q.lanes[id]; l != nil {
		for _, t := range l.work {
			t.cancel()
		}
		l.work = nil
	}
}

// Stop cancels every job, and those still to come.
func (q *Queue) Stop() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stop()
}

// Wait returns once every job has ended.
func (q *Queue) Wait() { q.running.Wait() }

// Started is called by a Work job, with its context, when it can take steers.
func Started(ctx context.Context) {
	if t, ok := ctx.Value(ticketKey{}).(*ticket); ok {
		t.announce()
	}
}
