package store

import (
	"database/sql"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// hiddenTime, as a session's time, keeps it out of lists. Its id is then a blob, which equals no text. A session is
// hidden while it is being created or erased, since both take many transactions.
const hiddenTime = math.MaxInt64

// maxSharedVacuum is the most data that is rewritten while other processes would have to wait for it.
const maxSharedVacuum = 2 << 20

// Hide takes a session that this process has locked out of sight, with its subagents, and frees its id. Sweep then
// erases it, but not what it spent.
func (s *Store) Hide(key int64) error {
	return s.use(func() error {
		return s.run(`UPDATE sessions SET id = randomblob(16), title = '', settings = X'', updated = ?1 WHERE key = ?2 OR parent = ?2`, hiddenTime, key)
	})
}

// Sweep erases the sessions that this process has hidden, and those that a dead one was erasing or creating, and
// gives their space back.
func (s *Store) Sweep() error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	return s.sweep()
}

// tidy is Sweep for a caller that has other work, which must be done on a full disk too.
func (s *Store) tidy() {
	if s.sweeping.TryLock() {
		defer s.sweeping.Unlock()
		_ = s.sweep()
	}
}

func (s *Store) sweep() error {
	if err := s.dropOldIndex(); err != nil {
		return err
	}
	var keys []int64
	err := s.use(func() error {
		return s.query(`SELECT key, owner, length(settings) = 0 FROM sessions WHERE updated = ?`, []any{hiddenTime}, func(rows *sql.Rows) error {
			var key int64
			var owner string
			var deleted bool
			err := rows.Scan(&key, &owner, &deleted)
			if (deleted || owner != s.owner.id) && !s.livesElsewhere(owner) {
				keys = append(keys, key)
			}
			return err
		})
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	defer s.emptyLog()
	for _, key := range keys {
		if err := s.erase(key); err != nil {
			return err
		}
	}
	return s.shrink()
}

// erase relies on secure_delete, which overwrites what is deleted, and on a trigger that deletes unheld chunks.
func (s *Store) erase(session int64) error {
	for _, statement := range []string{
		`DELETE FROM texts WHERE key IN (SELECT key FROM texts WHERE session = ? LIMIT 4)`,
		`DELETE FROM records WHERE key IN (SELECT key FROM records WHERE session = ? LIMIT 1)`,
		`DELETE FROM changes WHERE key IN (SELECT key FROM changes WHERE session = ? LIMIT 1)`,
		`DELETE FROM holdings WHERE session = ?1 AND chunk IN (SELECT chunk FROM holdings WHERE session = ?1 LIMIT 4)`,
		`DELETE FROM sessions WHERE key = ?`,
	} {
		if err := s.drain(statement, session); err != nil {
			return err
		}
	}
	return nil
}

// dropOldIndex erases the search index of format 1, which has a copy of every conversation. It deletes from the
// tables behind it, because the index itself takes a tenth of a second to forget one message.
func (s *Store) dropOldIndex() error {
	if exists, err := s.hasOldIndex(); !exists {
		return err
	}
	defer s.emptyLog()
	for _, statement := range []string{
		`DELETE FROM old_search_content WHERE id IN (SELECT id FROM old_search_content LIMIT 4)`,
		`DELETE FROM old_search_data WHERE id IN (SELECT id FROM old_search_data WHERE id > 10 LIMIT 64)`, // the first rows are its header
		`DELETE FROM old_search_docsize WHERE id IN (SELECT id FROM old_search_docsize LIMIT 512)`,
	} {
		if drainErr := s.drain(statement); drainErr != nil {
			if exists, err := s.hasOldIndex(); !exists {
				return err // another process has dropped it
			}
			return drainErr
		}
	}
	return s.use(func() error { return s.run(`DROP TABLE IF EXISTS old_search`) })
}

func (s *Store) hasOldIndex() (exists bool, err error) {
	err = s.use(func() error {
		count, err := s.number(`SELECT count(*) FROM sqlite_schema WHERE name = 'old_search'`)
		exists = count > 0
		return err
	})
	return exists, err
}

// shrink cuts the free pages off the file.
func (s *Store) shrink() error {
	err := s.use(func() error {
		// A store from format 1 lacks the map that this needs, and gets it by being rewritten, once.
		const query = `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum WHERE auto_vacuum = 0`
		used, err := s.number(query)
		if err == nil && used > 0 && (used <= maxSharedVacuum || s.alone()) {
			_, _ = s.db.Exec(`PRAGMA auto_vacuum = INCREMENTAL; VACUUM`) // without room for that, the free pages are only reused
		}
		return err
	})
	if err != nil {
		return err
	}
	left := int64(math.MaxInt64)
	return s.inSteps(func() (bool, error) {
		if err := s.query(`PRAGMA incremental_vacuum(64)`, nil, func(*sql.Rows) error { return nil }); err != nil {
			return false, err
		}
		before := left
		left, err = s.number(`PRAGMA freelist_count`)
		return left == 0 || left == before, err
	})
}

// alone reports whether no other process that has changed the store is still running.
func (s *Store) alone() bool {
	owners, _ := os.ReadDir(filepath.Join(s.dir, "owners"))
	return !slices.ContainsFunc(owners, func(owner os.DirEntry) bool { return s.livesElsewhere(owner.Name()) })
}

// emptyLog empties the write-ahead log, which has copies of what was deleted. It waits only briefly for readers,
// since every writer waits with it; the last process to end empties the log in any case.
func (s *Store) emptyLog() {
	const attempts, pause = 10, 20 * time.Millisecond
	for range attempts {
		busy := 0
		_ = s.use(func() error {
			_, copyErr := s.db.Exec(`PRAGMA wal_checkpoint(PASSIVE); PRAGMA busy_timeout = 20`) // this takes no write lock
			err := s.db.QueryRow(`PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
			_, restoreErr := s.db.Exec(`PRAGMA busy_timeout = ` + busyMilliseconds)
			return errors.Join(copyErr, err, restoreErr)
		})
		if busy == 0 {
			return
		}
		time.Sleep(pause)
	}
}
