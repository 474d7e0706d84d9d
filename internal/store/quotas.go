package store

import (
	"database/sql"
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
)

// An Outage is an exhausted quota. Billing is part of its name, since Ollama's cloud runs out and its local models do not.
type Outage struct {
	Provider string
	Billing  llm.Billing
	// Model is set if the provider gave no reset time. Such a quota may be one model's, and Until is a guess.
	Model   string
	Until   time.Time
	Message string
}

// SetOutage tells every process of an exhausted quota.
func (s *Store) SetOutage(o Outage) error {
	return s.use(func() error {
		return s.run(`INSERT OR REPLACE INTO outages VALUES (?, ?, ?, ?, ?)`, o.Provider, string(o.Billing), o.Model, o.Until.UnixMilli(), o.Message)
	})
}

// Outage returns the one that lasts for a model, or with "" for a whole provider, or nil.
func (s *Store) Outage(provider string, billing llm.Billing, model string) (o *Outage, err error) {
	err = s.use(func() error {
		const query = `SELECT until, model, message FROM outages WHERE provider = ? AND billing = ? AND model IN ('', ?) AND until > ? ORDER BY model LIMIT 1`
		return s.query(query, []any{provider, string(billing), model, time.Now().UnixMilli()}, func(rows *sql.Rows) error {
			o = &Outage{Provider: provider, Billing: billing}
			var until int64
			err := rows.Scan(&until, &o.Model, &o.Message)
			o.Until = time.UnixMilli(until)
			return err
		})
	})
	return o, err
}

// ForgetOutages lets a provider, or with "" all of them, be tried again.
func (s *Store) ForgetOutages(provider string) error {
	return s.use(func() error { return s.run(`DELETE FROM outages WHERE ? IN ('', provider)`, provider) })
}

// SetQuota keeps what a provider last said of its quota.
func (s *Store) SetQuota(provider string, quota *llm.Quota) error {
	return s.use(func() error {
		body, err := encode(storeQuota(*quota))
		if err != nil {
			return err
		}
		return s.run(`INSERT OR REPLACE INTO quotas VALUES (?, ?)`, provider, body)
	})
}

// Quotas returns them all. A window that has been reset since shows as unused.
func (s *Store) Quotas() ([]protocol.ProviderQuota, error) {
	quotas := []protocol.ProviderQuota{}
	err := s.use(func() error {
		return s.query(`SELECT provider, body FROM quotas ORDER BY provider`, nil, func(rows *sql.Rows) error {
			var q protocol.ProviderQuota
			var body sql.RawBytes
			err := rows.Scan(&q.Provider, &body)
			if err == nil {
				q.Quota, err = decode[storedQuota](body)
			}
			for i, w := range q.Windows {
				if !w.ResetsAt.IsZero() && w.ResetsAt.Before(time.Now()) {
					q.Windows[i] = llm.NewQuotaWindow(w.Minutes)
				}
			}
			quotas = append(quotas, q)
			return err
		})
	})
	return quotas, err
}
