package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
)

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
	err = s.read(func() error {
		s.settleLate()
		_ = s.settleTheDead() // on a full disk, a dead process's last call is left out for now
		query := `SELECT ` + sumColumns + ` FROM calls WHERE (session = ?1 AND ?2 IN ('', turn) OR ` + s.column("subagent", 3) + ` = ?1) AND owner IS NULL`
		return s.query(query, []any{session, turn}, func(rows *sql.Rows) error { return sum.scan(rows) })
	})
	return sum, err
}

// Usage totals the ended calls by local day and model, from a day on. A pool that is not "" limits it to that.
func (s *Store) Usage(since time.Time, pool string) ([]protocol.UsageRow, error) {
	// Every time zone's day starts at a whole quarter of an hour.
	const query = `SELECT ` + sumColumns + `, day, time / 900000 * 900000 AS quarter, model, count(*), sum(estimated) FROM calls
		WHERE day >= ?1 AND owner IS NULL AND ?2 IN ('', pool) GROUP BY day, quarter, model`
	result, places := []protocol.UsageRow{}, map[[2]string]int{}
	err := s.useLedger(func() error {
		return s.query(query, []any{earliestDay(since), pool}, func(rows *sql.Rows) error {
			var part protocol.UsageRow
			var sum Sum
			var quarter *int64
			if err := sum.scan(rows, &part.Day, &quarter, &part.Model, &part.Calls, &part.EstimatedCalls); err != nil {
				return err
			}
			if part.Usage, part.CostUSD = sum.Usage, sum.Cost(); quarter != nil {
				part.Day = day(time.UnixMilli(*quarter))
			}
			key := [2]string{part.Day, part.Model}
			if i, found := places[key]; found {
				result[i] = joinRows(result[i], part)
			} else if part.Day >= day(since) {
				places[key], result = len(result), append(result, part)
			}
			return nil
		})
	})
	slices.SortFunc(result, func(a, b protocol.UsageRow) int {
		return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(a.Model, b.Model))
	})
	return result, err
}

func joinRows(a, b protocol.UsageRow) protocol.UsageRow {
	a.Calls, a.EstimatedCalls, a.Usage = a.Calls+b.Calls, a.EstimatedCalls+b.EstimatedCalls, a.Usage.Plus(b.Usage)
	if a.CostUSD == nil || b.CostUSD == nil {
		a.CostUSD = nil
	} else {
		a.CostUSD = new(*a.CostUSD + *b.CostUSD)
	}
	return a
}
