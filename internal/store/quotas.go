package store

import (
	"database/sql"
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
)

// An Outage is a spent quota. Billing is part of its name, since Ollama's cloud runs out and its local models do not.
type Outage struct {
	Provider string
	Billing  llm.Billing
	Until    time.Time
	// Guessed says that the provider gave no reset time.
	Guessed bool
	Message string
}

// SetOutage tells every process of a spent quota.
func (s *Store) SetOutage(o Outage) error {
	return s.read(func() error {
		return s.run(`INSERT OR REPLACE INTO outages VALUES (?, ?, ?, ?, ?)`, o.Provider, string(o.Billing), o.Until.UnixMilli(), o.Guessed, o.Message)
	})
}

// Outage returns the one that lasts, or nil.
func (s *Store) Outage(provider string, billing llm.Billing) (o *Outage, err error) {
	err = s.read(func() error {
		const query = `SELECT until, guessed, message FROM outages WHERE provider = ? AND billing = ? AND until > ?`
		return s.query(query, []any{provider, string(billing), time.Now().UnixMilli()}, func(rows *sql.Rows) error {
			o = &Outage{Provider: provider, Billing: billing}
			var until int64
			err := rows.Scan(&until, &o.Guessed, &o.Message)
			o.Until = time.UnixMilli(until)
			return err
		})
	})
	return o, err
}

// ForgetOutages lets a provider, or with "" all of them, be tried again.
func (s *Store) ForgetOutages(provider string) error {
	return s.read(func() error { return s.run(`DELETE FROM outages WHERE ? IN ('', provider)`, provider) })
}

// SetQuota keeps what a provider last said of its quota.
func (s *Store) SetQuota(provider string, quota *llm.Quota) error {
	return s.read(func() error {
		body, err := encode(quota)
		if err != nil {
			return err
		}
		return s.run(`INSERT OR REPLACE INTO quotas VALUES (?, ?)`, provider, body)
	})
}

// Quotas returns them all. A window that has been reset since shows as unused.
func (s *Store) Quotas() ([]protocol.ProviderQuota, error) {
	quotas := []protocol.ProviderQuota{}
	err := s.read(func() error {
		return s.query(`SELECT provider, body FROM quotas ORDER BY provider`, nil, func(rows *sql.Rows) error {
			var q protocol.ProviderQuota
			err := rows.Scan(&q.Provider, jsonColumn{&q.Quota})
			for i, w := range q.Windows {
				if !w.ResetsAt.IsZero() && w.ResetsAt.Before(time.Now()) {
					q.Windows[i] = llm.QuotaWindow{Minutes: w.Minutes}
				}
			}
			quotas = append(quotas, q)
			return err
		})
	})
	return quotas, err
}
