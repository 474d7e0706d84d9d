package quota

import (
	"context"
	"math/rand/v2"
	"time"

	"yoi/internal/store"
	"yoi/providers"
)

const (
	slotPoll = 25 * time.Millisecond
	// noticeable is how long a wait lasts before the user is told.
	noticeable = 2 * time.Second
	// slotPatience bounds the wait for other processes' calls, since one of them may be suspended.
	slotPatience = 5 * time.Minute
	// firstReplyPatience bounds the wait for the first sign of a plan whose usage could not be read.
	firstReplyPatience = 10 * time.Second
)

// Take is the last step before a call goes out. If several calls could pass the plan's limit together, it waits for
// others to end, in any process. The slot, which may be nil, is freed when the call has ended and been noted.
func (w *Watch) Take(ctx context.Context, s Subject, model *providers.Model, waiting func()) (Standing, *store.Slot, error) {
	notice, began := time.After(noticeable), time.Now()
	// room returns how many calls may run, or zero for any number.
	room := func(standing Standing) int {
		switch waited := time.Since(began); {
		case standing.unseen && standing.Failure == nil && model.HasPlanUsage() && model.ReportsQuota() && waited < firstReplyPatience:
			return 1 // its reply will say how the plan stands
		case waited > slotPatience:
			return 0
		}
		return standing.MaxCalls
	}
	for {
		standing, err := w.Known(s)
		if err != nil || room(standing) == 0 && standing.MaxCalls == 0 {
			return standing, nil, err
		}
		slot, err := w.takeSlot(s.Provider, room(standing))
		if err != nil {
			return standing, nil, err
		}
		if slot != nil {
			standing, err = w.check(ctx, s, model, true)
			mustRead := standing.throttled && standing.maybeFull
			if calls := room(standing); err != nil || calls == 0 || slot.Others < calls && !mustRead {
				return standing, slot, err
			}
			slot.Free()
		}
		select {
		case <-ctx.Done():
			return standing, nil, ctx.Err()
		case <-notice:
			waiting()
		case <-time.After(slotPoll + rand.N(slotPoll)): //nolint:gosec // two that look at once both give way
		}
	}
}

// takeSlot returns nil if so many calls are running already. Zero is no limit.
func (w *Watch) takeSlot(provider string, calls int) (*store.Slot, error) {
	w.countMu.Lock()
	defer w.countMu.Unlock()
	slot, err := w.ledger.TakeSlot(provider, func() error { return w.noteAbandoned(provider) })
	if err == nil && calls > 0 && slot.Others >= calls {
		slot.Free()
		return nil, nil
	}
	return slot, err
}

// noteAbandoned counts a call whose process died, perhaps before it could share what the reply said.
func (w *Watch) noteAbandoned(provider string) error {
	return w.ledger.UpdateQuota(provider, func(reading store.QuotaReading) store.QuotaReading {
		// An unseen plan is looked at anew anyway, and must not pass for one that has answered.
		if now := time.Now(); !unseen(reading, now) {
			reading.Calls, reading.CalledAt = reading.Calls+1, now
		}
		return reading
	})
}
