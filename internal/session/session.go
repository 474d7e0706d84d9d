package session

import (
	"sync"
	"sync/atomic"
	"time"

	"yoi/internal/config"
	"yoi/internal/journal"
	"yoi/internal/protocol"
	"yoi/internal/store"
)

// A session is one conversation that is open in this process.
type session struct {
	id, uuid, cwd string
	key           int64
	// store has the session, and ledger what it has spent. They differ for an ephemeral session.
	store, ledger *store.Store
	config        *config.Loader
	client        Client
	journal       *journal.Journal

	// settingsMu keeps the stored settings and their notifications in one order. Reading needs no lock.
	settingsMu sync.Mutex
	settings   atomic.Pointer[protocol.Settings]

	toolbox atomic.Pointer[toolbox]
	// defaultMode is the configuration's, as of the turn's start.
	defaultMode atomic.Pointer[protocol.PermissionMode]
	// grants has the Grant of each approval that the user gave for the whole session.
	grants sync.Map
}

// chosen returns what the client has set, without the defaults.
func (s *session) chosen() protocol.Settings { return *s.settings.Load() }

// idleTimeout returns how long an unused log stays in memory, or 0 for ever.
func (s *session) idleTimeout() time.Duration {
	setup, err := s.config.Current()
	if err != nil {
		return 0
	}
	return setup.Timeouts.Idle.Duration()
}

// stop ends the session's timers and child processes.
func (s *session) stop() {
	s.journal.Close()
	s.toolbox.Swap(nil).close()
}
