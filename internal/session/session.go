package session

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/worker"
)

// A session's locks are taken in this order: saving or changing, channel.sending, mu. Only mu is never held while
// waiting for the client or the store, so reads and cancels take only that.
type session struct {
	*Manager
	store         *store.Store
	key           int64
	id, uuid, cwd string
	elsewhere     bool // another process has taken it
	channel       *channel

	// saving keeps the store and the log in the same order.
	saving sync.Mutex
	// changing does so for the settings.
	changing sync.Mutex

	mu       sync.Mutex
	settings protocol.Settings
	log      *history.Log // nil while it has left memory
	spent    store.Sum
	live     *live // nil between turns
	idle     *time.Timer
	warned   map[string]bool
	grants   map[string]bool
	toolbox  *toolbox
	// defaultMode is the configuration's, as of the turn's start.
	defaultMode protocol.PermissionMode
}

// A channel numbers a session's notifications.
type channel struct {
	sending sync.Mutex
	seq     atomic.Int64
}

func (m *Manager) newSession(where *store.Store, stored *store.Session) *session {
	c, _ := m.channels.LoadOrStore(stored.ID, &channel{})
	return &session{
		Manager: m, store: where, key: stored.Key, id: stored.ID, uuid: stored.UUID, cwd: stored.Cwd, elsewhere: stored.Busy,
		channel: c.(*channel), settings: stored.Settings, warned: map[string]bool{}, grants: map[string]bool{},
	}
}

func (s *session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// load reads the log. It returns the records that end a turn whose process died.
func (s *session) load() ([]history.Record, error) {
	contents, err := s.store.Load(s.key)
	if err != nil {
		return nil, err
	}
	spent, err := s.disk.Sum(s.uuid, "")
	if err != nil {
		return nil, err
	}
	turn := contents.Log.OpenTurn()
	s.update(func() {
		s.log, s.spent = contents.Log, spent
		if s.elsewhere && turn != "" {
			s.live = resumedLive(turn, contents.Partial)
		}
	})
	if s.elsewhere {
		return nil, nil
	}
	return s.interruption(contents.Log, contents.Partial)
}

// interruption returns the records that end the log's open turn, if it has one.
func (s *session) interruption(log *history.Log, partial []protocol.RunningBlock) ([]history.Record, error) {
	turn := log.OpenTurn()
	if turn == "" {
		return nil, nil
	}
	records := log.Unanswered()
	if len(partial) > 0 {
		said := history.Said(turn, llm.RoleAssistant)
		for _, b := range partial {
			said.Message.Content = append(said.Message.Content, llm.Block{Type: b.Type, Text: b.Text, Unfinished: true})
		}
		records = append(records, said)
	}
	spent, err := s.disk.Sum(s.uuid, turn)
	return append(records, history.Record{Turn: turn, End: &history.End{StopReason: worker.StopInterrupted, CostUSD: spent.Cost()}}), err
}

// withLog calls f under mu, with the log in memory.
func (s *session) withLog(f func()) error {
	loaded := false
	try := func() {
		if loaded = s.log != nil; loaded {
			f()
		}
	}
	if s.update(try); loaded {
		return nil
	}
	s.saving.Lock()
	defer s.saving.Unlock()
	if _, err := s.load(); err != nil {
		return err
	}
	s.update(try)
	s.rest()
	return nil
}

func (s *session) snapshot() (log *history.Log, err error) {
	err = s.withLog(func() { log = s.log.Snapshot() })
	return log, err
}

// commit stores records, and only then tells the client with the notification, if there is one.
func (s *session) commit(n protocol.Notification, records ...history.Record) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := s.store.Append(s.key, records); err != nil {
		return err
	}
	s.publish(n, func() {
		if s.log != nil {
			s.log.Add(records...)
		}
	})
	return nil
}

func (s *session) emit(n protocol.Notification) { s.publish(n, func() {}) }

// publish changes the session and numbers the notification in one step, so that a read sees both or neither.
func (s *session) publish(n protocol.Notification, change func()) {
	if n == nil {
		s.update(change)
		return
	}
	s.channel.sending.Lock()
	defer s.channel.sending.Unlock()
	s.update(func() {
		change()
		head := n.Head()
		head.SessionID, head.Seq = s.id, s.channel.seq.Add(1)
		s.follow(n)
	})
	s.client.Notify(n)
}

// Warn tells the user of something that was changed, dropped or skipped.
func (s *session) Warn(code, message string) {
	s.emit(&protocol.SessionWarning{Code: code, Message: message})
}

// warnOnce is for what would otherwise be said again at every call.
func (s *session) warnOnce(key, code, message string) {
	said := false
	s.update(func() { said, s.warned[key] = s.warned[key], true })
	if !said {
		s.Warn(code, message)
	}
}

// rest starts the wait after which an unused log leaves memory.
func (s *session) rest() {
	setup, err := s.config.Current()
	if err != nil || setup.Timeouts.Idle == 0 {
		return
	}
	s.update(func() {
		if s.idle == nil {
			s.idle = time.AfterFunc(setup.Timeouts.Idle.Duration(), s.evict)
		} else {
			s.idle.Reset(setup.Timeouts.Idle.Duration())
		}
	})
}

func (s *session) evict() {
	s.saving.Lock()
	defer s.saving.Unlock()
	s.update(func() {
		if s.live == nil {
			s.log = nil
			trim().Reset(time.Second)
		}
	})
}

// trim hands memory back once sessions have stopped leaving it. An idle process would not collect for minutes.
var trim = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Second, debug.FreeOSMemory) })

// stop ends the session's timers and child processes.
func (s *session) stop() {
	var box *toolbox
	s.update(func() {
		if s.idle != nil {
			s.idle.Stop()
		}
		box, s.toolbox = s.toolbox, nil
	})
	box.close()
}

func (s *session) currentSettings() (settings protocol.Settings) {
	s.update(func() { settings = s.settings })
	return settings
}
