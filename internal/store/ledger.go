package store

import (
	"cmp"
	"database/sql"
	"time"

	"yoi/llm"
)

// A Charge is one call in the ledger.
type Charge struct {
	// Key is that of its reservation, or zero.
	Key int64
	// Session is a UUID. Pool is "" for none.
	Session, Pool, Turn, Model string
	// Subagent is the UUID of the child session that made the call, if one did. Session and Turn are then its parent's.
	Subagent string
	Usage    llm.Usage
	// Cost is nil if the price is unknown.
	Cost      *float64
	Estimated bool
	// Refused says that the provider did not take the request, so it leaves no entry.
	Refused bool
}

// An Amount is what counts against one cap, in US dollars.
type Amount struct {
	// All includes Reserved, which running calls hold.
	All, Reserved float64
	// Pulse changes whenever one of those calls starts, ends or shows that it is alive.
	Pulse int64
}

// Spent has the amounts of one session, its pool, today and this month.
type Spent struct{ Session, Pool, Day, Month Amount }

func day(t time.Time) string { return t.Local().Format(time.DateOnly) }

// earliestDay returns the earliest day that a process in any time zone can have written at a time.
func earliestDay(t time.Time) string { return day(t.AddDate(0, 0, -2)) }

// useLedger runs statements on a ledger that has every settlement which is known.
func (s *Store) useLedger(f func() error) error {
	return s.use(func() error {
		s.settleLate()
		if err := s.settleTheDead(); err != nil {
			return err
		}
		return f()
	})
}

// Spent totals the ledger for a session and its pool.
func (s *Store) Spent(session, pool string) (spent Spent, err error) {
	err = s.useLedger(func() error {
		return s.transact(func() error {
			spent, err = s.spent(session, pool)
			return err
		})
	})
	return spent, err
}

func (s *Store) spent(session, pool string) (spent Spent, err error) {
	year, month, date := time.Now().Date()
	today, first := time.Date(year, month, date, 0, 0, 0, 0, time.Local), time.Date(year, month, 1, 0, 0, 0, 0, time.Local)
	period := func(into *Amount, start, end time.Time) error {
		// A call counts by its time, since another process may have another date. Format 1 has only the date.
		const during = `day >= ?1 AND coalesce(time >= ?2 AND time < ?3, day >= ?4 AND day < ?5)`
		return s.amount(into, during, earliestDay(start), start.UnixMilli(), end.UnixMilli(), day(start), day(end))
	}
	err = cmp.Or(s.amount(&spent.Session, `session = ?1`, session), s.amount(&spent.Pool, `pool = ?1`, pool),
		period(&spent.Day, today, today.AddDate(0, 0, 1)), period(&spent.Month, first, first.AddDate(0, 1, 0)))
	return spent, err
}

func (s *Store) amount(into *Amount, condition string, args ...any) error {
	query := `SELECT (SELECT total(cost) FROM calls WHERE ` + condition + `), total(cost), coalesce(sum(coalesce(time, key) + coalesce(beats, 0)), 0)
		FROM calls INDEXED BY calls_reserved WHERE owner IS NOT NULL AND ` + condition
	return s.query(query, args, func(rows *sql.Rows) error { return rows.Scan(&into.All, &into.Reserved, &into.Pulse) })
}

// Reserve enters a charge ahead of its call and sets its Key. If decide is not nil, it first completes or
// refuses the charge, while no process can spend. It is told whether another process's ticket comes before this one.
func (s *Store) Reserve(c *Charge, ticket Ticket, decide func(spent Spent, othersFirst bool) error) error {
	insert := func() error {
		owner, err := s.self()
		if err != nil {
			return err
		}
		return s.insertCharge(c, &owner)
	}
	if decide == nil {
		return s.use(insert)
	}
	return s.useLedger(func() error {
		return s.transact(func() error {
			spent, spentErr := s.spent(c.Session, c.Pool)
			othersFirst, ticketErr := s.ticketBefore(ticket, c.Scope())
			if err := cmp.Or(spentErr, ticketErr); err != nil {
				return err
			}
			if err := decide(spent, othersFirst); err != nil {
				return err
			}
			return insert()
		})
	})
}

// Scope names the calls with which a charge shares its session's cap.
func (c *Charge) Scope() string { return cmp.Or(c.Pool, c.Session) }

// LastCall returns the key of the newest call to a model that has ended, if it is a recent one, or else zero.
func (s *Store) LastCall(model string) (key int64) {
	_ = s.use(func() (err error) {
		key, err = s.number(`SELECT key FROM (SELECT key, model, owner FROM calls ORDER BY key DESC LIMIT 1000) WHERE model = ? AND owner IS NULL LIMIT 1`, model)
		return err
	})
	return key
}

// Beat shows that the call with a reservation is still alive.
func (s *Store) Beat(key int64) {
	_ = s.use(func() error { // if this fails, those who wait merely give up sooner
		return s.run(`UPDATE calls SET beats = coalesce(beats, 0) + 1 WHERE key = ? AND owner = ?`, key, s.owner.id)
	})
}

func (s *Store) insertCharge(c *Charge, owner *string) error {
	u, now := c.Usage, time.Now()
	result, err := s.exec(`INSERT INTO calls (day, time, session, pool, turn, model, input, output, cache_read, cache_write, reasoning, cost, estimated, owner, subagent)
		VALUES (?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''))`, day(now), now.UnixMilli(), c.Session, c.Pool, c.Turn, c.Model,
		u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.ReasoningTokens, c.Cost, c.Estimated, owner, c.Subagent)
	if err == nil {
		c.Key, err = result.LastInsertId()
	}
	return err
}
