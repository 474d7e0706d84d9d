package store

import (
	"database/sql"

	"yoi/internal/tools"
)

// AddChange keeps what a file held before a tool wrote it, at a position of the session's log.
func (s *Store) AddChange(key int64, position int, c tools.Change) error {
	return s.use(func() error {
		return s.run(`INSERT INTO changes (session, position, path, existed, before, after) VALUES (?, ?, ?, ?, ?, ?)`,
			key, position, c.Path, c.Existed, c.Before, c.AfterSum[:])
	})
}

// Changes returns those made after a position, oldest first.
func (s *Store) Changes(key int64, after int) (changes []tools.Change, err error) {
	err = s.use(func() error {
		const query = `SELECT path, existed, before, after FROM changes WHERE session = ? AND position > ? ORDER BY key`
		return s.query(query, []any{key, after}, func(rows *sql.Rows) error {
			var c tools.Change
			var sum []byte
			err := rows.Scan(&c.Path, &c.Existed, &c.Before, &sum)
			copy(c.AfterSum[:], sum)
			changes = append(changes, c)
			return err
		})
	})
	return changes, err
}

// ForgetChanges drops the changes to files that were restored to a position.
func (s *Store) ForgetChanges(key int64, after int, paths []string) error {
	return s.write(func() error {
		for _, path := range paths {
			if err := s.run(`DELETE FROM changes WHERE session = ? AND position > ? AND path = ?`, key, after, path); err != nil {
				return err
			}
		}
		return nil
	})
}
