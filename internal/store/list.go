package store

import (
	"database/sql"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/llm"
)

// maxWords limits a query.
const maxWords = 32

// List returns a page of sessions, newest first. Without a query it reads no log.
func (s *Store) List(p protocol.ListParams) (protocol.ListResult, error) {
	result := protocol.ListResult{Sessions: []protocol.SessionInfo{}}
	updated, key := int64(math.MaxInt64), int64(0)
	if _, err := fmt.Sscanf(p.Cursor, "%d-%d", &updated, &key); p.Cursor != "" && err != nil {
		return result, strictjson.Mistakef("cursor", "must be a nextCursor of session/list")
	}
	words := strings.Fields(fold(p.Query))
	if len(words) > maxWords {
		return result, strictjson.Mistakef("query", "may have %d words at most", maxWords)
	}
	matches, err := s.search(words)
	if err != nil {
		return result, err
	}
	query, args := `SELECT key, id, title, model, cwd, updated FROM sessions WHERE (updated, key) < (?, ?)`, []any{updated, key}
	if p.Cwd != "" {
		query, args = query+` AND cwd = ?`, append(args, p.Cwd)
	}
	limit := p.Limit + 1
	if len(words) > 0 {
		limit = -1
	}
	err = s.use(func() error {
		return s.query(query+` ORDER BY updated DESC, key DESC LIMIT ?`, append(args, limit), func(rows *sql.Rows) error {
			var info protocol.SessionInfo
			var rowKey, rowUpdated int64
			if err := rows.Scan(&rowKey, &info.SessionID, &info.Title, &info.Model, &info.Cwd, &rowUpdated); err != nil {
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
			result.Sessions = append(result.Sessions, info)
			return nil
		})
	})
	return result, err
}

// fold makes letter case and full-width forms alike.
func fold(text string) string {
	return strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(text)), "\x00", " ")
}

// search returns, for each word, the keys of the sessions that have it.
func (s *Store) search(words []string) ([]map[int64]bool, error) {
	for more := len(words) > 0; more; {
		if err := s.write(func() (err error) { more, err = s.indexSome(); return err }); err != nil {
			return nil, err
		}
	}
	matches := make([]map[int64]bool, len(words))
	for i, word := range words {
		matches[i] = map[int64]bool{}
		query, arg := `SELECT DISTINCT session FROM search WHERE search MATCH ?`, `"`+strings.ReplaceAll(word, `"`, `""`)+`"`
		if utf8.RuneCountInString(word) < 3 {
			query, arg = `SELECT DISTINCT session FROM search WHERE instr(text, ?)`, word // too short for a trigram
		}
		err := s.use(func() error {
			return s.query(query, []any{arg}, func(rows *sql.Rows) error {
				var key int64
				err := rows.Scan(&key)
				matches[i][key] = true
				return err
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return matches, nil
}

// indexSome indexes a few of the records that came since the last search, and reports whether it found any.
// Indexing waits for a search so that no turn pays for it, and goes in small steps so that none waits long.
func (s *Store) indexSome() (bool, error) {
	type row struct {
		key, session int64
		text         string
	}
	var batch []row
	const query = `SELECT key, session, body FROM records WHERE key > (SELECT record FROM search_progress) ORDER BY key LIMIT 100`
	err := s.query(query, nil, func(rows *sql.Rows) error {
		var r row
		var body sql.RawBytes
		err := rows.Scan(&r.key, &r.session, &body)
		if record, _ := decode[storedRecord](body); record.Message != nil { // a damaged one is not indexed
			r.text = searchable(record.Message)
		}
		batch = append(batch, r)
		return err
	})
	if err != nil || len(batch) == 0 {
		return false, err
	}
	for _, r := range batch {
		if r.text != "" {
			if err := s.run(`INSERT INTO search (rowid, text, session) VALUES (?, ?, ?)`, r.key, r.text, r.session); err != nil {
				return false, err
			}
		}
	}
	return true, s.run(`UPDATE search_progress SET record = ?`, batch[len(batch)-1].key)
}

// searchable returns what the user and the model said.
func searchable(m *llm.Message) string {
	var text strings.Builder
	for _, b := range m.Content {
		if b.Type == llm.BlockText && !b.Synthetic {
			text.WriteString(fold(b.Text) + "\n")
		}
	}
	return text.String()
}
