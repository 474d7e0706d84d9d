package store

import (
	"database/sql"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
)

// A listScan is what the table of sessions held when the database had a version.
type listScan struct {
	version string
	digest  uint64
	owners  []string
}

// ListMark returns a text that changes whenever List would answer differently. While nobody writes, it reads no table.
func (s *Store) ListMark() (mark string) {
	_ = s.use(func() error { // a store that fails has the mark ""
		var version string
		// The first counts other processes' writes, and the second our own.
		err := s.query(`SELECT data_version || ' ' || total_changes() FROM pragma_data_version`, nil, func(rows *sql.Rows) error { return rows.Scan(&version) })
		if err == nil && version != s.listed.version {
			s.listed, err = s.scanList(version)
		}
		if err == nil {
			// A process that dies writes nothing, but frees its sessions.
			mark = fmt.Sprint(s.listed.digest, slices.DeleteFunc(slices.Clone(s.listed.owners), func(id string) bool { return !s.livesElsewhere(id) }))
		}
		return err
	})
	return mark
}

func (s *Store) scanList(version string) (listScan, error) {
	digest, owners := fnv.New64a(), map[string]bool{}
	const query = `SELECT json_array(key, title, model, updated, iif(owner = ?1, '', owner)), owner FROM sessions WHERE updated < ?2 ORDER BY key`
	err := s.query(query, []any{s.owner.id, int64(hiddenTime)}, func(rows *sql.Rows) error {
		var row, owner string
		err := rows.Scan(&row, &owner)
		_, _ = digest.Write([]byte(row))
		owners[owner] = true
		return err
	})
	if err != nil {
		return listScan{}, err
	}
	// An owner that has died stays dead, so it need not be probed again.
	maps.DeleteFunc(owners, func(id string, _ bool) bool { return !s.livesElsewhere(id) })
	return listScan{version, digest.Sum64(), slices.Sorted(maps.Keys(owners))}, nil
}

// QuotaMark returns a text that changes with any provider's quota, and when an outage begins or ends.
func (s *Store) QuotaMark() string {
	quotas, _ := s.Quotas() // a store that fails has no quotas
	mark, _ := json.Marshal(quotas)
	_ = s.use(func() error {
		const query = `SELECT concat_ws(' ', provider, billing, model, until) FROM outages WHERE until > ? ORDER BY 1`
		return s.query(query, []any{time.Now().UnixMilli()}, func(rows *sql.Rows) error {
			var outage string
			err := rows.Scan(&outage)
			mark = append(mark, outage...)
			return err
		})
	})
	return string(mark)
}
