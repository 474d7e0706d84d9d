// Package budget keeps metered calls within their caps: it reserves a call's worst case before the call is made.
package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
)

const (
	// minOutput is the least output that a call is worth making for.
	minOutput = 256
	// unknownOutput is the limit that a call under a cap gets when its model has none.
	unknownOutput = 8192
	// inputMargin covers most of the error of estimating input tokens.
	inputMargin = 1.1
	warnAt      = 0.8

	// Money that running calls hold mostly comes back, so it is waited for if it leaves a call less than roomyOutput.
	roomyOutput = 8192
	patience    = 30 * time.Second
	poll        = 100 * time.Millisecond
)

var errHeld = errors.New("running calls have reserved the rest of the budget")

// Caps are in US dollars. Nil is no cap.
type Caps struct{ Session, Day, Month *float64 }

// Any reports whether there is a cap.
func (c Caps) Any() bool { return c != Caps{} }

// A limit is one cap, with what is spent of it.
type limit struct {
	name, setting string
	cap, spent    float64
}

func (c Caps) limits(spent store.Spent) []limit {
	var limits []limit
	add := func(name, setting string, value *float64, spent float64) {
		if value != nil {
			limits = append(limits, limit{name, setting, *value, spent})
		}
	}
	add("session", "the session's budget.maxUsd", c.Session, spent.All.Session)
	add("day", "budget.daily_usd in config.toml", c.Day, spent.All.Day)
	add("month", "budget.monthly_usd in config.toml", c.Month, spent.All.Month)
	return limits
}

// A Claim is a metered call that is about to be made.
type Claim struct {
	Model       string
	InputTokens int
	// MaxTokens is the output limit that it would like, or zero for none.
	MaxTokens int
	// Fixed says that the model takes no limit, so MaxTokens is the most that it can write.
	Fixed bool
	// Rates gives the rates for so many input tokens, and false if the price is unknown.
	Rates func(inputTokens int) (llm.Rates, bool)
}

// worst returns the most that the input can cost, and the price of one output token.
func (c Claim) worst() (input, perOutput float64, known bool) {
	tokens := int(float64(c.InputTokens) * inputMargin)
	r, known := c.Rates(tokens)
	return float64(tokens) * max(r.Input, r.CacheWrite, r.CacheRead) / 1e6, r.Output / 1e6, known
}

// WorstCost returns the most that the call can cost with an output limit, or nil if nothing bounds it.
func (c Claim) WorstCost(maxTokens int) *float64 {
	input, perOutput, known := c.worst()
	if !known || maxTokens == 0 && perOutput > 0 {
		return nil
	}
	return new(input + perOutput*float64(maxTokens))
}

// Allow returns the output limit that the caps leave the call, or an error of llm.KindBudget.
func (c Caps) Allow(claim Claim, spent store.Spent) (int, error) {
	if !c.Any() {
		return claim.MaxTokens, nil
	}
	input, perOutput, known := claim.worst()
	if !known {
		return 0, llm.Errorf(llm.KindBudget, "%s has no known price, so it cannot be used while a budget is set; give it a price in models.toml", claim.Model)
	}
	if claim.Fixed && claim.MaxTokens == 0 {
		return 0, llm.Errorf(llm.KindBudget, "%s does not accept an output limit, so it cannot be used while a budget is set; give it max_output_tokens in models.toml", claim.Model)
	}
	allowed := cmp.Or(claim.MaxTokens, unknownOutput)
	least := min(allowed, minOutput)
	if claim.Fixed {
		least = allowed
	}
	for _, l := range c.limits(spent) {
		left := max(l.cap-l.spent, 0)
		if input+perOutput*float64(least) > left {
			return 0, llm.Errorf(llm.KindBudget, "$%.4f is left of the %s's budget of $%.2f, too little for a call to %s; raise %s to continue",
				left, l.name, l.cap, claim.Model, l.setting)
		}
		if perOutput > 0 {
			allowed = int(min(float64(allowed), math.Floor((left-input)/perOutput)))
		}
	}
	return allowed, nil
}

// Reserve enters the call's worst case in the ledger, and returns the output limit that the call must keep to.
// If it has to wait for other calls, it says so first.
func Reserve(ctx context.Context, ledger *store.Store, caps Caps, claim Claim, charge *store.Charge, waiting func()) (maxTokens int, err error) {
	fill := func(maxTokens int) {
		maxTokens = cmp.Or(maxTokens, unknownOutput)
		charge.Cost, charge.Estimated = claim.WorstCost(maxTokens), true
		charge.Usage = llm.Usage{InputTokens: claim.InputTokens, OutputTokens: maxTokens}
	}
	if !caps.Any() {
		// A crash must not hide this call from a cap that is set later.
		if fill(claim.MaxTokens); charge.Cost != nil {
			err = ledger.Reserve(charge, nil)
		}
		return claim.MaxTokens, err
	}
	for waited := time.Duration(0); ; waited += poll {
		err = ledger.Reserve(charge, func(spent store.Spent) (err error) {
			maxTokens, err = caps.Allow(claim, spent)
			if later, _ := caps.Allow(claim, settled(spent)); maxTokens < min(later/2, roomyOutput) && waited < patience {
				return errHeld
			}
			fill(maxTokens)
			return err
		})
		if !errors.Is(err, errHeld) {
			return maxTokens, err
		}
		if waited == 0 {
			waiting()
		}
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(poll):
		}
	}
}

func settled(s store.Spent) store.Spent {
	return store.Spent{All: store.Totals{
		Session: s.All.Session - s.Reserved.Session, Day: s.All.Day - s.Reserved.Day, Month: s.All.Month - s.Reserved.Month,
	}}
}

// A Warning says that a cap is near.
type Warning struct {
	// Key is the same for as long as the cap and its period are.
	Key, Message string
}

// Warnings names each cap of which 80% is spent.
func (c Caps) Warnings(spent store.Spent, now time.Time) []Warning {
	var warnings []Warning
	for _, l := range c.limits(settled(spent)) {
		if l.spent >= warnAt*l.cap && l.cap > 0 {
			warnings = append(warnings, Warning{
				Key:     fmt.Sprint(l.name, l.cap, resets(l.name, now).Unix()),
				Message: fmt.Sprintf("$%.2f of the %s's budget of $%.2f is spent (%.0f%%)", l.spent, l.name, l.cap, 100*l.spent/l.cap),
			})
		}
	}
	return warnings
}

// States shows the caps.
func (c Caps) States(spent store.Spent, now time.Time) []protocol.BudgetState {
	states := []protocol.BudgetState{}
	for _, l := range c.limits(spent) {
		states = append(states, protocol.BudgetState{
			Period: l.name, LimitUSD: l.cap, SpentUSD: l.spent, RemainingUSD: max(l.cap-l.spent, 0), ResetsAt: resets(l.name, now),
		})
	}
	return states
}

func resets(period string, now time.Time) time.Time {
	year, month, day := now.Date()
	switch period {
	case "day":
		return time.Date(year, month, day+1, 0, 0, 0, 0, now.Location())
	case "month":
		return time.Date(year, month+1, 1, 0, 0, 0, 0, now.Location())
	}
	return time.Time{}
}
