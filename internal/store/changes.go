package store

import (
	"crypto/sha256"
	"database/sql"
	"io/fs"

	"github.com/go-json-experiment/json"

	"yoi/internal/tools/snapshot"
)

// AddChanges keeps what tools changed at a position of the session's log, and returns the keys of the changes.
func (s *Store) AddChanges(session int64, position int, changes []snapshot.Change) ([]int64, error) {
	return s.addChanges(session, position, changes, false)
}

// AddRewindChanges keeps what the rewind at a position is about to overwrite.
func (s *Store) AddRewindChanges(session int64, position int, changes []snapshot.Change) error {
	_, err := s.addChanges(session, position, changes, true)
	return err
}

func (s *Store) addChanges(session int64, position int, changes []snapshot.Change, byRewind bool) (keys []int64, err error) {
	p := &packer{store: s, session: session}
	rows := make([][]any, len(changes))
	for i, c := range changes {
		before, beforeSize, err := p.putVersion(c.Before)
		if err != nil {
			return nil, p.undoIf(err)
		}
		after, afterSize, err := p.putVersion(c.After)
		if err != nil {
			return nil, p.undoIf(err)
		}
		rows[i] = []any{
			session, position, c.Path, c.Real, c.ByCommand, byRewind, c.Gap, beforeSize + afterSize,
			c.Before.Exists, storedMode(c.Before), c.Before.Sum[:], before, c.After.Exists, storedMode(c.After), c.After.Sum[:], after,
		}
	}
	err = s.each(len(rows), func(i int) error {
		key, err := s.number(`INSERT INTO changes (session, position, path, real_path, by_command, by_rewind, gap, bytes,
			existed, before_mode, before_sum, chunks, remains, after_mode, after, after_chunks)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING key`, rows[i]...)
		keys = append(keys, key)
		return err
	})
	if err != nil && len(rows) > 1 {
		return nil, err // some of the rows may be stored, and need their chunks
	}
	return keys, p.undoIf(err)
}

// putVersion returns the list of a content's chunks as JSON, or nil if there is no content.
func (p *packer) putVersion(v snapshot.Version) (chunks any, size int, err error) {
	if v.Read == nil {
		return nil, 0, nil
	}
	content, err := v.Read()
	if err != nil {
		return nil, 0, err
	}
	list, err := p.put(content, cutByContent)
	encoded, _ := encode(list) // numbers always encode
	return encoded, len(content), err
}

func storedMode(v snapshot.Version) sql.Null[int64] {
	return sql.Null[int64]{V: int64(v.Mode), Valid: v.HasMode}
}

// DropChanges forgets changes that did not take place.
func (s *Store) DropChanges(keys []int64) error {
	return s.each(len(keys), func(i int) error { return s.run(`DELETE FROM changes WHERE key = ?`, keys[i]) })
}

// CommandBytes returns the size of the contents that are kept for a session's commands.
func (s *Store) CommandBytes(session int64) (size int64, err error) {
	err = s.use(func() error {
		size, err = s.number(`SELECT coalesce(sum(bytes), 0) FROM changes WHERE session = ? AND by_command`, session)
		return err
	})
	return size, err
}

// Changes returns those of the tools between two positions that have not been undone, oldest first.
func (s *Store) Changes(session int64, after, until int) ([]snapshot.Change, error) {
	return s.changes(`session = ? AND position > ? AND position <= ? AND NOT by_rewind AND undone IS NULL`, session, after, until)
}

// LatestChanges returns the last few to a path without links, including those by rewinds, oldest first.
func (s *Store) LatestChanges(session int64, resolved string) ([]snapshot.Change, error) {
	return s.changes(`key IN (SELECT key FROM changes WHERE session = ? AND real_path = ? AND gap = '' ORDER BY key DESC LIMIT 16)`, session, resolved)
}

// OthersChanges returns those that other sessions' file tools and rewinds made after the change with a key.
func (s *Store) OthersChanges(session, after int64) ([]snapshot.Change, error) {
	return s.changes(`key > ? AND session != ? AND (by_rewind OR NOT by_command)`, after, session)
}

// RewindChanges returns what the rewind at a position overwrote, and the changes that it undid.
func (s *Store) RewindChanges(session int64, position int) (overwrote, undid []snapshot.Change, err error) {
	if overwrote, err = s.changes(`session = ? AND position = ? AND by_rewind`, session, position); err == nil {
		undid, err = s.changes(`session = ? AND undone = ?`, session, position)
	}
	return overwrote, undid, err
}

// changes leaves their contents in the store until they are asked for.
func (s *Store) changes(condition string, args ...any) (changes []snapshot.Change, err error) {
	query := `SELECT key, path, real_path, by_command, gap, existed, before_mode, before_sum, before, remains, after_mode, after, after_chunks
		FROM changes WHERE ` + condition + ` ORDER BY key`
	err = s.use(func() error {
		return s.query(query, args, func(rows *sql.Rows) error {
			var c snapshot.Change
			var beforeMode, afterMode sql.Null[int64]
			var before, beforeSum, afterSum sql.RawBytes
			var afterChunks []byte
			err := rows.Scan(&c.Key, &c.Path, &c.Real, &c.ByCommand, &c.Gap,
				&c.Before.Exists, &beforeMode, &beforeSum, &before, &c.After.Exists, &afterMode, &afterSum, &afterChunks)
			c.Before.Sum = sha256.Sum256(before) // format 1 has the text itself, and no sum
			copy(c.Before.Sum[:], beforeSum)
			copy(c.After.Sum[:], afterSum)
			c.Before.Mode, c.Before.HasMode = fs.FileMode(beforeMode.V), beforeMode.Valid
			c.After.Mode, c.After.HasMode = fs.FileMode(afterMode.V), afterMode.Valid
			c.Before.Read = func() (string, error) { return s.textBefore(c.Key) }
			if afterChunks != nil {
				c.After.Read = func() (string, error) { return s.listedValue(afterChunks) }
			}
			changes = append(changes, c)
			return err
		})
	})
	return changes, err
}

func (s *Store) textBefore(change int64) (string, error) {
	var inline, chunks []byte
	err := s.use(func() error {
		found := errGone
		if err := s.query(`SELECT before, chunks FROM changes WHERE key = ?`, []any{change}, func(rows *sql.Rows) error {
			found = nil
			return rows.Scan(&inline, &chunks)
		}); err != nil {
			return err
		}
		return found
	})
	if err != nil || chunks == nil {
		return string(inline), err
	}
	return s.listedValue(chunks)
}

func (s *Store) listedValue(chunks []byte) (string, error) {
	var list chunkList
	if err := json.Unmarshal(chunks, &list); err != nil {
		return "", s.explain(err)
	}
	return s.value(list, 0)
}

// MarkUndone says which rewind has undone the changes, by its position. With nil, they are in force again.
func (s *Store) MarkUndone(changes []snapshot.Change, rewind *int) error {
	return s.each(len(changes), func(i int) error { return s.run(`UPDATE changes SET undone = ? WHERE key = ?`, rewind, changes[i].Key) })
}
