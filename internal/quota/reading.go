package quota

import (
	"slices"
	"time"

	"yoi/internal/store"
	"yoi/llm"
)

// keep stores a reading, joined with the one before. One from the usage endpoint is exact. One from a reply's headers
// is from some moment during its call.
func (w *Watch) keep(provider string, next store.QuotaReading, exact bool) error {
	return w.ledger.UpdateQuota(provider, func(old store.QuotaReading) store.QuotaReading {
		if old.At.After(next.At) && old.At.Before(time.Now()) {
			return join(next, old, false)
		}
		joined := join(old, next, exact)
		if old.CalledAt.After(next.At) { // the reading may have missed that call
			joined.Calls, joined.CalledAt = 1, old.CalledAt
			if !exact { // a slow reply may have missed them all
				joined.Calls = old.Calls
			}
		}
		return joined
	})
}

// join returns the newer reading, with what only the older one speaks of.
func join(older, newer store.QuotaReading, exact bool) store.QuotaReading {
	joined := newer
	if joined.Windows = slices.Clone(newer.Windows); joined.Credits == nil {
		joined.Credits = older.Credits
	}
	// Calls that overlap may report in any order, and where money is at stake the higher figure counts.
	cautious := !exact && joined.Credits != nil && joined.Credits.Available
	for _, old := range older.Windows {
		if older.At.IsZero() || !old.ResetsAt.After(newer.At) {
			continue
		}
		if !slices.ContainsFunc(newer.Windows, func(w llm.QuotaWindow) bool { return w.Family == old.Family }) {
			joined.Windows = append(joined.Windows, old)
		}
		for i, w := range newer.Windows {
			if cautious && w.Name() == old.Name() && w.ResetsAt.Sub(old.ResetsAt).Abs() < time.Minute {
				joined.Windows[i].UsedPercent = max(w.UsedPercent, old.UsedPercent)
			}
		}
	}
	return joined
}
