package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

// List returns a page of sessions, newest first. Without a query it reads no log. Subagents are left out, unless
// they are asked for here or by their parent.
func (s *Store) List(p protocol.ListParams, subagents bool) (protocol.ListResult, error) {
	result := protocol.ListResult{Sessions: []protocol.SessionInfo{}}
	updated, key := int64(hiddenTime), int64(0)
	if _, err := fmt.Sscanf(p.Cursor, "%d-%d", &updated, &key); p.Cursor != "" && err != nil {
		return result, strictjson.Mistakef("cursor", "must be a nextCursor of session/list")
	}
	words := strings.Fields(fold(p.Query))
	if len(words) > maxWords {
		return result, strictjson.Mistakef("query", "may have %d words at most", maxWords)
	}
	if slices.ContainsFunc(words, func(word string) bool { return len(word) > maxWordBytes }) {
		return result, strictjson.Mistakef("query", "may have no word of more than %d bytes", maxWordBytes)
	}
	s.tidy() // in case a process died while deleting
	matches, err := s.search(words)
	if err != nil {
		return result, err
	}
	limit := p.Limit + 1
	if len(words) > 0 {
		limit = -1
	}
	err = s.read(func() error {
		query, args := s.listQuery(p, subagents, updated, key)
		return s.query(query, append(args, limit), func(rows *sql.Rows) error {
			info := protocol.SessionInfo{State: protocol.StateIdle}
			var rowKey, rowUpdated int64
			var owner string
			if err := rows.Scan(&rowKey, &info.SessionID, &info.Title, &info.Model, &info.Cwd, &rowUpdated, &owner, &info.ParentID); err != nil {
				return err
			}
			for i, word := range words {
				if !matches[i][rowKey] && !strings.Contains(fold(info.Title), word) {
					return nil
				}
			}
			if len(result.Sessions) == p.Limit {
				result.NextCursor = fmt.Sprintf("%d-%d", updated, key)
				return nil
			}
			updated, key, info.UpdatedAt = rowUpdated, rowKey, time.UnixMicro(rowUpdated).UTC()
			if s.livesElsewhere(owner) {
				info.State = protocol.StateInUse
			}
			result.Sessions = append(result.Sessions, info)
			return nil
		})
	})
	return result, err
}

// listQuery selects the sessions that come after one in the list. Its limit is still to be added to the arguments.
func (s *Store) listQuery(p protocol.ListParams, subagents bool, updated, key int64) (query string, args []any) {
	query, args = `SELECT key, id, title, model, cwd, updated, owner, `+s.parentID()+` FROM sessions WHERE (updated, key) < (?, ?)`, []any{updated, key}
	if p.Cwd != "" {
		query, args = query+` AND cwd = ?`, append(args, p.Cwd)
	}
	if parent := s.column("parent", 3); p.ParentID != "" {
		query, args = query+` AND `+parent+` = (SELECT key FROM sessions WHERE id = ?)`, append(args, p.ParentID)
	} else if !subagents {
		query += ` AND ` + parent + ` IS NULL`
	}
	return query + ` ORDER BY updated DESC, key DESC LIMIT ?`, args
}
