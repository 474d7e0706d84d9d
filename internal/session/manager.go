// Package session keeps conversations: their queues, settings, turns and approvals. Every front, whether
// JSON-RPC, ACP or the command line, is a Client of one Manager.
package session

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"

	"yoi/auth"
	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
)

// A Client is the other side of the sessions. It is called from several goroutines.
type Client interface {
	// Notify may block, which slows the session down. A session's notifications come one at a time.
	Notify(protocol.Notification)
	Capabilities() protocol.Capabilities

	CallTool(context.Context, protocol.ToolCallParams) (protocol.ToolCallResult, error)
	Approve(context.Context, protocol.ApproveParams) (protocol.ApproveResult, error)
	ReadFile(context.Context, protocol.ReadParams) (protocol.ReadResult, error)
	WriteFile(context.Context, protocol.WriteParams) (protocol.WriteResult, error)
}

// A Manager holds the sessions of one client. Methods on one session are ordered by calling them from
// the jobs of Enqueue, or by calling them one after another.
type Manager struct {
	*queue
	client Client
	config *config.Loader
	// disk also has the ledger for the ephemeral sessions, which live in memory.
	disk, memory *store.Store

	// taking is held while a session is taken or freed.
	taking sync.Mutex
	held   sync.Map // id to *session
	// channels outlast the sessions' closing, so that seq goes on counting.
	channels sync.Map // id to *channel
}

// NewManager returns a Manager that has not yet touched a file.
func NewManager(loader *config.Loader, client Client) *Manager {
	return &Manager{
		queue:  newQueue(),
		client: client, config: loader, disk: store.New(loader.Dirs.State), memory: store.New(""),
	}
}

// Shutdown cancels and saves every turn, ends all child processes and frees the sessions. It also waits for
// a login that is being renewed, since a renewal that is not saved signs the user out.
func (m *Manager) Shutdown() {
	defer auth.Wait()
	m.Stop()
	m.running.Wait()
	var closing sync.WaitGroup
	for _, s := range m.held.Range {
		closing.Go(s.(*session).stop)
	}
	closing.Wait()
	m.held.Clear()
	m.memory.Close()
	m.disk.Close()
}

// NewID returns a name for a session or a turn.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

func (m *Manager) lookup(id string) *session {
	s, _ := m.held.Load(id)
	held, _ := s.(*session)
	return held
}

// take returns a session that this process may change. The first time, it mends what a crash left.
func (m *Manager) take(id string) (*session, error) {
	if s := m.lookup(id); s != nil {
		return s, nil
	}
	m.taking.Lock()
	defer m.taking.Unlock()
	if s := m.lookup(id); s != nil {
		return s, nil
	}
	stored, err := m.disk.Take(id)
	if err != nil {
		return nil, err
	}
	s := m.newSession(m.disk, stored)
	records, err := s.load()
	if err == nil && len(records) > 0 {
		err = s.commit(nil, records...)
	}
	if err != nil {
		_ = m.disk.Release(stored.Key) // the first error says more
		return nil, err
	}
	s.rest()
	m.held.Store(id, s)
	return s, nil
}

// peek returns a session to read, without taking it, and a function to call afterwards.
func (m *Manager) peek(id string) (*session, func(), error) {
	if s := m.lookup(id); s != nil {
		return s, func() {}, nil
	}
	stored, err := m.disk.Find(id)
	if err != nil {
		return nil, nil, err
	}
	s := m.newSession(m.disk, stored)
	records, err := s.load()
	if err != nil {
		return nil, nil, err
	}
	s.log.Add(records...)
	return s, s.stop, nil
}

// Find fails unless the session exists.
func (m *Manager) Find(id string) error {
	if m.lookup(id) != nil {
		return nil
	}
	_, err := m.disk.Find(id)
	return err
}

// add stores a new session and holds it.
func (m *Manager) add(stored *store.Session, records []history.Record, ephemeral bool) error {
	m.taking.Lock()
	defer m.taking.Unlock()
	where := m.disk
	if ephemeral {
		where = m.memory
	}
	if m.lookup(stored.ID) != nil || ephemeral && m.Find(stored.ID) == nil {
		return store.Exists(stored.ID)
	}
	settings := stored.Settings
	stored.Settings = redact(settings)
	if err := where.Create(stored, records); err != nil {
		return err
	}
	s := m.newSession(where, stored)
	s.settings = settings
	s.log = &history.Log{}
	s.log.Add(records...)
	s.rest()
	m.held.Store(stored.ID, s)
	return nil
}

// Close frees a session for other processes. An ephemeral one is gone.
func (m *Manager) Close(id string) error {
	s := m.lookup(id)
	switch {
	case s == nil:
		return m.Find(id)
	case s.store == m.memory:
		return m.Delete(id)
	}
	return m.drop(s, s.store.Release)
}

// Delete erases a session. What it spent still counts against the budgets.
func (m *Manager) Delete(id string) error {
	s := m.lookup(id)
	if s == nil {
		// Its log is not loaded, so that a damaged session can be deleted too.
		stored, err := m.disk.Take(id)
		if err != nil {
			return err
		}
		s = m.newSession(m.disk, stored)
	}
	err := m.drop(s, s.store.Delete)
	if err == nil {
		m.channels.Delete(id)
	}
	return err
}

func (m *Manager) drop(s *session, free func(key int64) error) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	m.taking.Lock()
	err := free(s.key)
	if err == nil {
		m.held.Delete(s.id)
	}
	m.taking.Unlock()
	if err == nil {
		s.stop()
	}
	return err
}
