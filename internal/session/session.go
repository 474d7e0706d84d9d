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
	manager       *Manager
	store         *store.Store
	client        Client
	journal       *journal.Journal

	// settingsMu keeps the stored settings and their notifications in one order. Reading needs no lock.
	settingsMu sync.Mutex
	settings   atomic.Pointer[protocol.Settings]

	toolbox atomic.Pointer[toolbox]
	// guard is that of the running turn, or of the last one.
	guard  atomic.Pointer[config.Guard]
	grants grants

	// turn is the running one, or nil. hadTurn says that one has begun in this process.
	turn    atomic.Pointer[turn]
	hadTurn bool
	// unsent says that the user's newest message is not in the history, so the last turn may no longer be wanted.
	unsent atomic.Bool
	// parentID is set for a subagent's session, and subagent too while it runs.
	parentID string
	subagent *subagent
}

// chosen returns what the client has set, without the defaults.
func (s *session) chosen() protocol.Settings { return *s.settings.Load() }

// readConfig returns the configuration for a new piece of work, whose limits start from it.
func (s *session) readConfig() (*config.Setup, error) {
	if s.parentID != "" {
		return nil, errSubagent(s.id)
	}
	setup, err := s.manager.config.Current()
	if err != nil {
		return nil, err
	}
	var warned sync.Map
	s.guard.Store(s.manager.config.Guard(setup, func(problem error) {
		if _, again := warned.LoadOrStore(problem.Error(), true); !again {
			s.Warn("config_invalid", problem.Error()+". This turn goes on with the last valid settings, and the next one needs the mistake fixed")
		}
	}))
	return setup, nil
}

func (s *session) limits() config.Limits { return s.root().guard.Load().Limits() }

// idleTimeout returns how long an unused log stays in memory, or 0 for ever.
func (s *session) idleTimeout() time.Duration {
	setup, err := s.manager.config.Current()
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
