package store

import (
	"database/sql"

	"yoi/internal/tools/permit"
)

// Grants returns what the user has allowed for the rest of a session.
func (s *Store) Grants(session int64) (grants []permit.Grant, err error) {
	err = s.use(func() error {
		return s.query(`SELECT kind, rule FROM grants WHERE session = ?`, []any{session}, func(rows *sql.Rows) error {
			var grant permit.Grant
			err := rows.Scan(&grant.Kind, &grant.Rule)
			grants = append(grants, grant)
			return err
		})
	})
	return grants, err
}

// AddGrants stores more of them.
func (s *Store) AddGrants(session int64, grants []permit.Grant) error {
	return s.each(len(grants), func(i int) error {
		return s.run(`INSERT OR IGNORE INTO grants (session, kind, rule) VALUES (?, ?, ?)`, session, string(grants[i].Kind), grants[i].Rule)
	})
}
