package budget_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"yoi/internal/budget"
	"yoi/internal/store"
	"yoi/llm"
)

// A bank is an empty ledger, on a clock that moves only when all else is blocked.
type bank struct {
	t      *testing.T
	ledger *store.Store
}

func withBank(t *testing.T, test func(*testing.T, bank)) {
	synctest.Test(t, func(t *testing.T) {
		ledger := store.New("")
		defer ledger.Close()
		test(t, bank{t, ledger})
	})
}

func (b bank) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// hold reserves money for a running call of another session, and returns what ends that call.
func (b bank) hold(usd float64) (settle func(usd float64)) {
	charge := store.Charge{Session: "other", Cost: &usd}
	b.must(b.ledger.Reserve(&charge, nil))
	return func(usd float64) {
		charge.Cost = &usd
		equal(b.t, b.ledger.Settle(charge), nil)
	}
}

// An outcome is what a reservation came to. Held is what the ledger then holds for it.
type outcome struct {
	MaxTokens int
	Held      float64
	Notices   int
	Waited    time.Duration
	Kind      llm.ErrorKind
	Cancelled bool
}

func (b bank) reserve(ctx context.Context, caps budget.Caps, claim budget.Claim) (o outcome) {
	b.t.Helper()
	start := time.Now()
	maxTokens, err := budget.Reserve(ctx, b.ledger, caps, claim, &store.Charge{Session: "s"}, func() {
		o.Notices++
		equal(b.t, time.Since(start), 0)
	})
	o.MaxTokens, o.Waited, o.Kind, o.Cancelled = maxTokens, time.Since(start), llm.KindOf(err), errors.Is(err, context.Canceled)
	if o.Kind == "" && !o.Cancelled {
		b.must(err)
	}
	spent, err := b.ledger.Spent("s")
	b.must(err)
	o.Held = spent.Reserved.Session
	return o
}

func TestReserve(t *testing.T) {
	const patience = 30 * time.Second
	for name, c := range map[string]struct {
		caps  budget.Caps
		claim budget.Claim
		held  float64 // by a call that never ends
		want  outcome
	}{
		"all that it asks":           {daily(10_000), claim(4000), 0, outcome{MaxTokens: 4000, Held: 5100}},
		"what is left":               {daily(2100), claim(4000), 0, outcome{MaxTokens: 1000, Held: 2100}},
		"too little":                 {daily(1200), claim(4000), 0, outcome{Kind: llm.KindBudget}},
		"no cap":                     {budget.Caps{}, claim(4000), 0, outcome{MaxTokens: 4000, Held: 5100}},
		"no cap and no limit":        {budget.Caps{}, claim(0), 0, outcome{Held: 1100 + 8192}},
		"no cap and no price":        {budget.Caps{}, at(unpriced, 4000), 0, outcome{MaxTokens: 4000}},
		"half is not waited on":      {daily(5100), claim(4000), 2000, outcome{MaxTokens: 2000, Held: 3100}},
		"under half is":              {daily(5100), claim(4000), 2001, outcome{MaxTokens: 1999, Held: 3099, Notices: 1, Waited: patience}},
		"plenty is not waited on":    {daily(101_100), claim(100_000), 91_808, outcome{MaxTokens: 8192, Held: 9292}},
		"under plenty is":            {daily(101_100), claim(100_000), 91_809, outcome{MaxTokens: 8191, Held: 9291, Notices: 1, Waited: patience}},
		"all is held for too long":   {daily(5100), claim(4000), 5100, outcome{Kind: llm.KindBudget, Notices: 1, Waited: patience}},
		"waiting could not help":     {daily(1200), claim(4000), 1000, outcome{Kind: llm.KindBudget}},
		"another session's own call": {budget.Caps{Session: new(5100.0)}, claim(4000), 5100, outcome{MaxTokens: 4000, Held: 5100}},
	} {
		t.Run(name, func(t *testing.T) {
			withBank(t, func(t *testing.T, b bank) {
				b.hold(c.held)
				equal(t, b.reserve(t.Context(), c.caps, c.claim), c.want)
			})
		})
	}
}

func TestReserveWaitsOnlyUntilTheOtherCallEnds(t *testing.T) {
	for name, c := range map[string]struct {
		cost float64
		want outcome
	}{
		"most comes back":    {100, outcome{MaxTokens: 3900, Held: 5000}},
		"nothing comes back": {5100, outcome{Kind: llm.KindBudget}},
	} {
		t.Run(name, func(t *testing.T) {
			withBank(t, func(t *testing.T, b bank) {
				settle := b.hold(5100)
				time.AfterFunc(4950*time.Millisecond, func() { settle(c.cost) })
				c.want.Notices, c.want.Waited = 1, 5*time.Second // it looks ten times a second
				equal(t, b.reserve(t.Context(), daily(5100), claim(4000)), c.want)
			})
		})
	}
}

func TestACancelEndsTheWaitAtOnceAndHoldsNothing(t *testing.T) {
	withBank(t, func(t *testing.T, b bank) {
		b.hold(5100)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		time.AfterFunc(1234*time.Millisecond, cancel)
		equal(t, b.reserve(ctx, daily(5100), claim(4000)), outcome{Cancelled: true, Notices: 1, Waited: 1234 * time.Millisecond})
	})
}

// If the process dies, this is the entry that stands.
func TestAReservationIsAnEstimateOfAllThatTheCallMayUse(t *testing.T) {
	withBank(t, func(t *testing.T, b bank) {
		var charge store.Charge
		_, err := budget.Reserve(t.Context(), b.ledger, daily(2100), claim(4000), &charge, nil)
		b.must(err)
		equal(t, charge.Usage, llm.Usage{InputTokens: 1000, OutputTokens: 1000})
		equal(t, charge.Estimated, true)
	})
}
