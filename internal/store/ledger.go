package store

import (
	"database/sql"
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
)

// A Charge is one call in the ledger.
type Charge struct {
	// Key is that of its reservation, or zero.
	Key int64
	// Session is a UUID.
	Session, Turn, Model string
	Usage                llm.Usage
	// Cost is nil if the price is unknown.
	Cost      *float64
	Estimated bool
}

// Totals are US dollars of one session, of today and of this month.
type Totals struct{ Session, Day, Month float64 }

// Spent is what counts against the caps.
type Spent struct {
	// All includes Reserved, which running calls hold.
	All, Reserved Totals
}

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }

// Spent totals the ledger for a session.
func (s *Store) Spent(session string) (spent Spent, err error) {
	err = s.write(func() error {
		spent, err = s.spent(session)
		return err
	})
	return spent, err
}

func (s *Store) spent(session string) (spent Spent, err error) {
	if err := s.settleTheDead(); err != nil {
		return spent, err
	}
	today := day(time.Now())
	const query = `SELECT
		(SELECT total(cost) FROM calls WHERE session = ?1), (SELECT total(cost) FROM calls WHERE day = ?2), (SELECT total(cost) FROM calls WHERE day >= ?3),
		total(cost) FILTER (WHERE session = ?1), total(cost) FILTER (WHERE day = ?2), total(cost) FILTER (WHERE day >= ?3)
		FROM calls WHERE owner IS NOT NULL`
	err = s.query(query, []any{session, today, today[:len("2006-01")]}, func(rows *sql.Rows) error {
		a, r := &spent.All, &spent.Reserved
		return rows.Scan(&a.Session, &a.Day, &a.Month, &r.Session, &r.Day, &r.Month)
	})
	return spent, err
}

// settleTheDead makes a dead process's reservations final. Nobody saw how its calls ended, so the worst case stands.
func (s *Store) settleTheDead() error {
	var owners []string
	err := s.query(`SELECT DISTINCT owner FROM calls WHERE owner IS NOT NULL`, nil, func(rows *sql.Rows) error {
		owners = append(owners, "")
		return rows.Scan(&owners[len(owners)-1])
	})
	for _, id := range owners {
		if err == nil && id != s.owner.id && !s.livesElsewhere(id) {
			err = s.run(`UPDATE calls SET owner = NULL WHERE owner = ?`, id)
		}
	}
	return err
}

// Reserve enters a charge ahead of its call and sets its Key. If decide is not nil, it first completes or
// refuses the charge, while no process can spend.
func (s *Store) Reserve(c *Charge, decide func(Spent) error) error {
	return s.write(func() error {
		if decide != nil {
			spent, err := s.spent(c.Session)
			if err != nil {
				return err
			}
			if err := decide(spent); err != nil {
				return err
			}
		}
		owner, err := s.self()
		if err != nil {
			return err
		}
		return s.insertCharge(c, &owner)
	})
}

// Settle enters what a call really cost, in place of its reservation if it has one.
func (s *Store) Settle(c Charge) error {
	return s.use(func() error {
		if c.Key == 0 {
			return s.insertCharge(&c, nil)
		}
		u := c.Usage
		return s.run(`UPDATE calls SET input = ?, output = ?, cache_read = ?, cache_write = ?, reasoning = ?, cost = ?, estimated = ?, owner = NULL WHERE key = ?`,
			u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.ReasoningTokens, c.Cost, c.Estimated, c.Key)
	})
}

func (s *Store) insertCharge(c *Charge, owner *string) error {
	u := c.Usage
	result, err := s.exec(`INSERT INTO calls (day, session, turn, model, input, output, cache_read, cache_write, reasoning, cost, estimated, owner)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, day(time.Now()), c.Session, c.Turn, c.Model,
		u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.ReasoningTokens, c.Cost, c.Estimated, owner)
	if err == nil {
		c.Key, err = result.LastInsertId()
	}
	return err
}

// A Sum totals calls.
type Sum struct {
	Usage llm.Usage
	protocol.Spending
}

// Add counts one more call.
func (s *Sum) Add(usage llm.Usage, cost *float64) {
	s.Usage = s.Usage.Plus(usage)
	if cost == nil {
		s.UnpricedCalls++
	} else {
		s.SessionCostUSD += *cost
	}
}

// Cost is nil if any call's price is unknown.
func (s Sum) Cost() *float64 {
	if s.UnpricedCalls > 0 {
		return nil
	}
	return &s.SessionCostUSD
}

const sumColumns = `CAST(total(input) AS INTEGER), CAST(total(output) AS INTEGER), CAST(total(cache_read) AS INTEGER),
	CAST(total(cache_write) AS INTEGER), CAST(total(reasoning) AS INTEGER), total(cost), count(*) - count(cost)`

// scan reads sumColumns, and then others.
func (s *Sum) scan(rows *sql.Rows, others ...any) error {
	u := &s.Usage
	err := rows.Scan(append([]any{&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, &u.CacheWriteTokens, &u.ReasoningTokens,
		&s.SessionCostUSD, &s.UnpricedCalls}, others...)...)
	u.TotalTokens = u.InputTokens + u.OutputTokens
	return err
}

// Sum totals the ended calls of a session, or of one turn if that is not "".
func (s *Store) Sum(session, turn string) (sum Sum, err error) {
	err = s.use(func() error {
		if err := s.settleTheDead(); err != nil {
			return err
		}
		return s.query(`SELECT `+sumColumns+` FROM calls WHERE session = ? AND owner IS NULL AND ?2 IN ('', turn)`, []any{session, turn},
			func(rows *sql.Rows) error { return sum.scan(rows) })
	})
	return sum, err
}

// Usage totals the ended calls by day and model, from a day on.
func (s *Store) Usage(since time.Time) ([]protocol.UsageRow, error) {
	result := []protocol.UsageRow{}
	err := s.write(func() error {
		if err := s.settleTheDead(); err != nil {
			return err
		}
		const query = `SELECT ` + sumColumns + `, day, model, count(*), sum(estimated) FROM calls
			WHERE day >= ? AND owner IS NULL GROUP BY day, model ORDER BY day DESC, model`
		return s.query(query, []any{day(since)}, func(rows *sql.Rows) error {
			var row protocol.UsageRow
			var sum Sum
			err := sum.scan(rows, &row.Day, &row.Model, &row.Calls, &row.EstimatedCalls)
			row.Usage, row.CostUSD = sum.Usage, sum.Cost()
			result = append(result, row)
			return err
		})
	})
	return result, err
}
