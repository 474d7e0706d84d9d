// Package session keeps the open sessions of one client: which process may change them, their settings and
// tools, and the start and end of each turn.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"

	"yoi/internal/caller"
	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/journal"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/tools/search"
)

// A Client is the other side of the sessions. It is called from several goroutines.
type Client interface {
	// Notify may block, which slows the session down. A session's notifications come one at a time.
	Notify(protocol.Notification)
	Capabilities() protocol.Capabilities

	CallTool(context.Context, protocol.ToolCallParams) (protocol.ToolCallResult, error)
	Approve(context.Context, protocol.ApproveParams) (protocol.ApproveResult, error)
	Ask(context.Context, protocol.AskParams) (protocol.AskResult, error)
	ReadFile(context.Context, protocol.ReadParams) (protocol.ReadResult, error)
	WriteFile(context.Context, protocol.WriteParams) (protocol.WriteResult, error)
}

// A Manager holds the sessions of one client. A session is held from its first change until it is closed, and
// no other process can change it meanwhile.
//
// Find, Cancel, Get, List, ListMark, SearchFiles, Changes, Jobs, StopJob, ListMCP, Steer and a Configure with Now may be called at any time. The other
// methods must not overlap for one session, which package queue sees to.
type Manager struct {
	client Client
	config *config.Loader
	// disk also has the ledger for the ephemeral sessions, which live in memory.
	disk, memory *store.Store
	shared       *caller.Shared
	names        search.Names

	// holdMu is locked while a session joins or leaves held. Looking one up needs no lock.
	holdMu    sync.Mutex
	held      sync.Map // id to *session
	sequences sync.Map // id to *journal.Sequence
}

// NewManager returns a Manager that has not yet touched a file.
func NewManager(loader *config.Loader, disk *store.Store, client Client) *Manager {
	return &Manager{client: client, config: loader, disk: disk, memory: store.New(""), shared: caller.NewShared(disk)}
}

// CloseAll ends all child processes and forgets the ephemeral sessions. No other method may be running.
// Closing the store then unlocks the sessions for other processes.
func (m *Manager) CloseAll() {
	var closing sync.WaitGroup
	for _, s := range m.held.Range {
		closing.Go(s.(*session).stop)
	}
	closing.Wait()
	m.held.Clear()
	m.memory.Close()
}

// NewID returns a name for a session or a turn.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// lookup returns a session if it is held, and otherwise nil.
func (m *Manager) lookup(id string) *session {
	s, _ := m.held.Load(id)
	held, _ := s.(*session)
	return held
}

// Find fails unless the session exists.
func (m *Manager) Find(id string) error {
	if m.lookup(id) != nil {
		return nil
	}
	_, err := m.disk.Find(id)
	return err
}

// newSession returns a session without its journal, and the options for that. It is an ordinary one if as is nil.
func (m *Manager) newSession(where *store.Store, stored *store.Session, as *subagent) (*session, journal.Options) {
	s := &session{
		id: stored.ID, uuid: stored.UUID, cwd: stored.Cwd, key: stored.Key, parentID: stored.ParentID,
		manager: m, store: where, client: m.client, subagent: as,
	}
	s.settings.Store(&stored.Settings)
	sequence, _ := m.sequences.LoadOrStore(s.id, &journal.Sequence{})
	options := journal.Options{Store: where, Ledger: m.disk, Key: s.key, ID: s.id, UUID: s.uuid, Sequence: sequence.(*journal.Sequence), Idle: s.idleTimeout}
	if as != nil {
		s.client, options.Parent = &relay{Client: m.client, subagent: as}, as.parent.journal
	}
	options.Send = s.client.Notify
	return s, options
}

// changeable returns a session that is held, or nil. It fails for a subagent's.
func (m *Manager) changeable(id string) (*session, error) {
	s := m.lookup(id)
	if s != nil && s.parentID != "" {
		return nil, errSubagent(id)
	}
	return s, nil
}

// lock takes a session in the store, unless it is a subagent's.
func (m *Manager) lock(id string) (*store.Session, error) {
	stored, err := m.disk.Lock(id)
	if err == nil && stored.ParentID != "" {
		return nil, cmp.Or(m.disk.Unlock(stored.Key), errSubagent(id))
	}
	return stored, err
}

// hold returns a session that this process may change. The first time, it repairs what a crash left.
func (m *Manager) hold(id string) (*session, error) {
	if s, err := m.changeable(id); s != nil || err != nil {
		return s, err
	}
	m.holdMu.Lock()
	defer m.holdMu.Unlock()
	if s, err := m.changeable(id); s != nil || err != nil {
		return s, err
	}
	stored, err := m.lock(id)
	if err != nil {
		return nil, err
	}
	s, options := m.newSession(m.disk, stored, nil)
	if s.journal, err = journal.Open(options); err != nil {
		_ = m.disk.Unlock(stored.Key) // the first error says more
		return nil, err
	}
	s.journal.ScheduleEviction()
	m.held.Store(id, s)
	return s, nil
}

// peek returns a session and its state without holding it, and a function to call when done with them. It takes
// no lock while it reads the store, so a long history delays no other session.
func (m *Manager) peek(id string) (*session, journal.State, func(), error) {
	for {
		if s := m.lookup(id); s != nil {
			if state, err := s.journal.State(); !s.journal.Closed() {
				return s, state, func() {}, err
			}
		}
		seq := m.lastSeq(id)
		s, err := m.view(id)
		if err != nil {
			return nil, journal.State{}, nil, err
		}
		state, err := s.journal.State()
		// If a turn ran meanwhile, what was read may be behind its notifications, or show it as interrupted. Such
		// a turn's session is still held, or else its turn/end has moved the sequence.
		if m.lookup(id) == nil && m.lastSeq(id) == seq {
			return s, state, s.stop, err
		}
	}
}

func (m *Manager) lastSeq(id string) int64 {
	if sequence, ok := m.sequences.Load(id); ok {
		return sequence.(*journal.Sequence).Last()
	}
	return 0
}

// view reads a session that is not held.
func (m *Manager) view(id string) (*session, error) {
	stored, contents, err := m.disk.Read(id)
	if err != nil {
		return nil, err
	}
	s, options := m.newSession(m.disk, stored, nil)
	s.journal, err = journal.View(options, contents, stored.Busy)
	return s, err
}

// add stores a new session and holds it.
func (m *Manager) add(stored *store.Session, records []history.Record, ephemeral bool, as *subagent) error {
	where := m.disk
	if ephemeral {
		where = m.memory
	}
	if m.lookup(stored.ID) != nil || ephemeral && m.Find(stored.ID) == nil {
		return store.Exists(stored.ID)
	}
	settings := stored.Settings
	stored.Settings = redact(settings)
	records, err := where.Create(stored, records) // a long history takes time, so no lock is held for it
	if err != nil {
		return err
	}
	m.holdMu.Lock()
	defer m.holdMu.Unlock()
	if other := m.lookup(stored.ID); other != nil && other.uuid == stored.UUID {
		return nil // a request that knew its id has held it already
	} else if other != nil {
		return errors.Join(store.Exists(stored.ID), where.Hide(stored.Key))
	}
	stored.Settings = settings
	s, options := m.newSession(where, stored, as)
	s.journal = journal.New(options, records)
	s.journal.ScheduleEviction()
	m.held.Store(s.id, s)
	return nil
}

// Close unlocks a session for other processes. An ephemeral one is gone.
func (m *Manager) Close(id string) error {
	s := m.lookup(id)
	switch {
	case s == nil || s.subagent != nil: // which is let go of when it ends
		return m.Find(id)
	case s.store == m.memory:
		return m.Delete(id)
	}
	return m.release(s, s.store.Unlock)
}

// Delete erases a session. What it spent still counts against the budgets.
func (m *Manager) Delete(id string) error {
	s, err := m.hideUnlessHeld(id)
	where := m.disk
	if s != nil {
		where, err = s.store, m.release(s, s.store.Hide)
	}
	if err != nil {
		return err
	}
	m.sequences.Delete(id)
	return where.Sweep()
}

// hideUnlessHeld returns the session if it is held. It does not load the log, so that a damaged session can
// be deleted too.
func (m *Manager) hideUnlessHeld(id string) (*session, error) {
	m.holdMu.Lock()
	defer m.holdMu.Unlock()
	if s, err := m.changeable(id); s != nil || err != nil {
		return s, err
	}
	stored, err := m.lock(id)
	if err != nil {
		return nil, err
	}
	return nil, m.disk.Hide(stored.Key)
}

// release stops holding a session, once free has unlocked or hidden it in the store.
func (m *Manager) release(s *session, free func(key int64) error) error {
	s.settingsMu.Lock()
	defer s.settingsMu.Unlock()
	m.holdMu.Lock()
	err := free(s.key)
	if err == nil {
		s.journal.Close()
		m.held.Delete(s.id)
	}
	m.holdMu.Unlock()
	if err == nil {
		s.stop()
	}
	return err
}
