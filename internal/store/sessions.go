package store

import (
	"database/sql"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
)

// A Session is what is kept about one beside its log.
type Session struct {
	Key int64
	ID  string
	// UUID differs even between sessions that have had the same ID.
	UUID     string
	Cwd      string
	Settings protocol.Settings
	// ParentID is empty unless it is a subagent's.
	ParentID string
	// Busy says that another process has locked it.
	Busy  bool
	owner string
}

// Contents are a session's log, and the text of a reply that was in flight when it was last saved.
type Contents struct {
	Log     *history.Log
	Partial Partial
	owner   string
}

// A Partial is a reply in flight, as it was at some time.
type Partial struct {
	Blocks []protocol.RunningBlock
	Model  string
	At     time.Time
}

// Create stores a new session and sets its Key. This process has locked it. It returns the records as they are
// kept in memory.
func (s *Store) Create(session *Session, records []history.Record) (kept []history.Record, err error) {
	if len(records) == 0 {
		return nil, s.write(func() error { return s.insertSession(session, session.ID, time.Now().UnixMicro()) })
	}
	if err := s.write(func() error { return s.insertSession(session, []byte(session.UUID), hiddenTime) }); err != nil {
		return nil, err
	}
	bodies, kept, err := (&packer{store: s, session: session.Key}).packAll(records)
	if err == nil {
		err = s.each(len(bodies), func(i int) error { return s.insert(session.Key, bodies[i:i+1]) })
	}
	if err == nil {
		err = s.write(func() error {
			if err := s.checkUnused(session.ID); err != nil {
				return err
			}
			return s.run(`UPDATE sessions SET id = ?, updated = ? WHERE key = ?`, session.ID, time.Now().UnixMicro(), session.Key)
		})
	}
	if err != nil && s.Hide(session.Key) == nil {
		_ = s.Sweep() // or else the next one does it
	}
	return kept, err
}

func (s *Store) checkUnused(id string) error {
	switch _, err := s.find(id); {
	case err == nil:
		return Exists(id)
	case llm.KindOf(err) != protocol.KindSessionNotFound:
		return err
	}
	return nil
}

func (s *Store) insertSession(session *Session, id any, updated int64) error {
	if err := s.checkUnused(session.ID); err != nil {
		return err
	}
	settings, err := encode(storeSettings(session.Settings))
	if err != nil {
		return err
	}
	owner, err := s.self()
	if err != nil {
		return err
	}
	result, err := s.exec(`INSERT INTO sessions (id, uuid, cwd, title, model, settings, updated, owner, format, parent)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, 2, (SELECT key FROM sessions WHERE id = nullif(?, '')))`,
		id, session.UUID, session.Cwd, session.Settings.Title, session.Settings.Model, settings, updated, owner, session.ParentID)
	if err == nil {
		session.Key, _ = result.LastInsertId() // SQLite always has it
	}
	return err
}

// Exists returns the error for an id that is in use.
func Exists(id string) error {
	return llm.Errorf(protocol.KindSessionExists, "the session %q already exists; send to it, or choose another id", id)
}

// parentID returns a column for a query of sessions.
func (s *Store) parentID() string {
	return `coalesce((SELECT id FROM sessions AS p WHERE p.key = ` + s.column("sessions.parent", 3) + `), '')`
}

func (s *Store) find(id string) (*Session, error) {
	session := &Session{ID: id}
	err := s.query(`SELECT key, uuid, cwd, settings, owner, `+s.parentID()+` FROM sessions WHERE id = ?`, []any{id}, func(rows *sql.Rows) error {
		var settings sql.RawBytes
		err := rows.Scan(&session.Key, &session.UUID, &session.Cwd, &settings, &session.owner, &session.ParentID)
		if err == nil {
			session.Settings, err = decode[storedSettings](settings)
		}
		return err
	})
	if err == nil && session.Key == 0 {
		err = llm.Errorf(protocol.KindSessionNotFound, "there is no session %.300q; create one with session/create, or see session/list", id)
	}
	session.Busy = s.livesElsewhere(session.owner)
	return session, err
}

// Find returns a session without locking it.
func (s *Store) Find(id string) (session *Session, err error) {
	err = s.read(func() error {
		session, err = s.find(id)
		return err
	})
	return session, err
}

// Lock makes a session this process's, until Unlock or the process's death.
func (s *Store) Lock(id string) (session *Session, err error) {
	err = s.write(func() error {
		if session, err = s.find(id); err != nil {
			return err
		}
		if session.Busy {
			return llm.Errorf(protocol.KindSessionInUse, "another yoi-server is using the session %q; close it there, or fork it", id)
		}
		owner, err := s.self()
		if err != nil {
			return err
		}
		return s.run(`UPDATE sessions SET owner = ?, format = 2 WHERE key = ?`, owner, session.Key)
	})
	return session, err
}

// Unlock frees a session for other processes.
func (s *Store) Unlock(key int64) error {
	return s.use(func() error { return s.run(`UPDATE sessions SET owner = '' WHERE key = ?`, key) })
}

// Read returns a session and its contents without locking it. If Busy is false, an open turn in them is not running.
func (s *Store) Read(id string) (*Session, Contents, error) {
	for {
		session, err := s.Find(id)
		if err != nil {
			return nil, Contents{}, err
		}
		// Another process may lock the session and start a turn between the two reads.
		if contents, err := s.Load(session.Key); err != nil || contents.owner == session.owner {
			return session, contents, err
		}
	}
}

// Load reads a session's contents.
func (s *Store) Load(session int64) (Contents, error) {
	c := Contents{Log: &history.Log{}}
	err := s.read(func() error {
		// One statement sees one state, so a reply is never both a record and partial.
		const query = `SELECT key, body FROM records WHERE session = ?1 UNION ALL SELECT 0, body FROM partials WHERE session = ?1
			UNION ALL SELECT -1, owner FROM sessions WHERE key = ?1 ORDER BY 1`
		return s.query(query, []any{session}, func(rows *sql.Rows) error {
			var key int64
			var body sql.RawBytes
			err := rows.Scan(&key, &body)
			switch {
			case err != nil:
			case key == -1:
				c.owner = string(body)
			case key == 0:
				c.Partial, err = decode[storedPartial](body)
			default:
				var record history.Record
				record, err = s.unpack(session, key, body)
				c.Log.Add(record)
			}
			return err
		})
	})
	return c, err
}

// Append adds records, which supersede any partial text. It returns them as they are kept in memory.
func (s *Store) Append(key int64, records []history.Record) ([]history.Record, error) {
	p := &packer{store: s, session: key}
	bodies, kept, err := p.packAll(records)
	if err == nil {
		err = s.appendBodies(key, bodies, len(records) == 1 && records[0].Start)
	}
	return kept, p.undoIf(err)
}

func (s *Store) appendBodies(key int64, bodies [][]byte, startsTurn bool) error {
	// The user is waiting for the first word, so a turn's start is one statement. The session's time is set with the reply.
	if startsTurn {
		return s.use(func() error { return s.insert(key, bodies) })
	}
	return s.write(func() error {
		if err := s.insert(key, bodies); err != nil {
			return err
		}
		if err := s.touch(key); err != nil {
			return err
		}
		return s.run(`DELETE FROM partials WHERE session = ?`, key)
	})
}

func (s *Store) touch(key int64) error {
	return s.run(`UPDATE sessions SET updated = ? WHERE key = ?`, time.Now().UnixMicro(), key)
}

// SaveSettings replaces a session's settings.
func (s *Store) SaveSettings(key int64, settings protocol.Settings) error {
	return s.use(func() error {
		body, err := encode(storeSettings(settings))
		if err != nil {
			return err
		}
		return s.run(`UPDATE sessions SET title = ?, model = ?, settings = ? WHERE key = ?`, settings.Title, settings.Model, body, key)
	})
}

func (s *Store) insert(key int64, bodies [][]byte) error {
	for _, body := range bodies {
		if err := s.run(`INSERT INTO records (session, body) VALUES (?, ?)`, key, body); err != nil {
			return err
		}
	}
	return nil
}

// SavePartial replaces the text of the reply in flight.
func (s *Store) SavePartial(key int64, partial Partial) error {
	return s.write(func() error {
		body, err := encode(storePartial(partial))
		if err != nil {
			return err
		}
		if err := s.touch(key); err != nil {
			return err
		}
		return s.run(`INSERT OR REPLACE INTO partials (session, body) VALUES (?, ?)`, key, body)
	})
}
