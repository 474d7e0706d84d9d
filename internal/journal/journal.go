// Package journal keeps three views of one session in step: the store, the log in memory, and what the client
// has been notified of.
package journal

import (
	"sync"
	"sync/atomic"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
)

// A Sequence numbers a session's notifications. It outlives a Journal, so that the numbers go on counting when
// the session is closed and opened again.
type Sequence struct {
	// sendMu is held from the numbering of a notification until the client has taken it.
	sendMu sync.Mutex
	last   atomic.Int64
}

// Last returns the number of the newest notification, or 0.
func (s *Sequence) Last() int64 { return s.last.Load() }

// Options say which session a Journal is for.
type Options struct {
	// Store has the session, and Ledger what it has spent. They differ for an ephemeral session.
	Store, Ledger *store.Store
	Key           int64
	ID, UUID      string
	Sequence      *Sequence
	// Send delivers a notification. It may block.
	Send func(protocol.Notification)
	// Idle returns how long an unused log stays in memory, or 0 for ever.
	Idle func() time.Duration
	// Parent is set for a running subagent, whose cost is its parent's too.
	Parent *Journal
}

// A Journal is safe for concurrent use. Its locks are taken in this order: writeMu, Sequence.sendMu, mu.
// docs/architecture.md has the order of the whole server.
type Journal struct {
	options Options

	// writeMu keeps the store and the log in the same order.
	writeMu sync.Mutex

	// mu guards the rest. It is never held while waiting for the client or the store, so reading is always quick.
	mu       sync.Mutex
	log      *history.Log // nil while it is evicted
	spent    store.Sum
	live     *live // nil between turns
	eviction *time.Timer
	warned   map[string]bool
	closed   bool
}

func (j *Journal) locked(f func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	f()
}

// Commit stores records, and only then sends the notification, unless that is nil.
func (j *Journal) Commit(n protocol.Notification, records ...history.Record) error {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	records, taken := j.annotate(n, records)
	records, err := j.options.Store.Append(j.options.Key, records)
	if err != nil {
		return err
	}
	j.publish(n, func() {
		if taken > 0 && j.live != nil {
			j.live.unstored = j.live.unstored[taken:]
		}
		if j.log != nil {
			j.log.Add(records...)
		}
	})
	return nil
}

// Notify sends a notification that adds no message. A turn's notices are stored with its next record, but a retry
// at once, since it may be the reason why money is spent.
func (j *Journal) Notify(n protocol.Notification) {
	if _, isRetry := n.(*protocol.CallRetry); isRetry {
		if turn := j.TurnID(); turn != "" && j.Commit(n, history.Record{Turn: turn}) == nil {
			return
		}
	}
	j.publish(n, func() {
		if notices := noticesOf(n); notices != nil && j.live != nil {
			j.live.unstored = append(j.live.unstored, notices...)
		}
	})
}

// publish makes a change and numbers its notification in one step, so that a State has both or neither.
func (j *Journal) publish(n protocol.Notification, change func()) {
	if n == nil {
		j.locked(change)
		return
	}
	sequence := j.options.Sequence
	sequence.sendMu.Lock()
	defer sequence.sendMu.Unlock()
	j.locked(func() {
		change()
		head := n.Head()
		head.SessionID, head.Seq = j.options.ID, sequence.last.Add(1)
		j.follow(n)
	})
	j.options.Send(n)
}

// Warn tells the user of something that was changed, dropped or skipped.
func (j *Journal) Warn(code, message string) {
	j.Notify(&protocol.SessionWarning{Code: code, Message: message})
}

// WarnOnce is for what would otherwise be said again at every call.
func (j *Journal) WarnOnce(key, code, message string) {
	said := false
	j.locked(func() { said, j.warned[key] = j.warned[key], true })
	if !said {
		j.Warn(code, message)
	}
}

// AddCost counts a call, and returns what the session has spent in all.
func (j *Journal) AddCost(usage llm.Usage, costUSD *float64) (total protocol.Spending) {
	if parent := j.options.Parent; parent != nil {
		parent.AddCost(usage, costUSD)
	}
	j.locked(func() {
		j.spent.Add(usage, costUSD)
		total = j.spent.Spending
	})
	return total
}

// Spending returns what the session has spent in all.
func (j *Journal) Spending() (total protocol.Spending) {
	j.locked(func() { total = j.spent.Spending })
	return total
}

// Snapshot returns a copy of the log.
func (j *Journal) Snapshot() (log *history.Log, err error) {
	err = j.withLog(func() { log = j.log.Snapshot() })
	return log, err
}

// A State is a session at one moment. It includes the notifications up to Seq, and none after it.
type State struct {
	Log     *history.Log
	Running *protocol.Running
	Spent   store.Sum
	Seq     int64
}

// State returns the session as it is now. It holds only if Closed is still false afterwards, because another
// journal may use the Sequence of a closed one.
func (j *Journal) State() (state State, err error) {
	err = j.withLog(func() {
		state = State{Log: j.log.Snapshot(), Running: j.live.running(), Spent: j.spent, Seq: j.options.Sequence.Last()}
		if state.Running != nil {
			state.Running.Notices = append(j.log.OpenNotices(), j.live.unstored...)
		}
	})
	return state, err
}

// Close is called before the session can be opened anew.
func (j *Journal) Close() {
	j.locked(func() {
		if j.closed = true; j.eviction != nil {
			j.eviction.Stop()
		}
	})
}

// Closed reports whether Close was called.
func (j *Journal) Closed() (closed bool) {
	j.locked(func() { closed = j.closed })
	return closed
}
