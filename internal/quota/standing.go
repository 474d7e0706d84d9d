package quota

import (
	"fmt"
	"time"

	"yoi/internal/store"
	"yoi/llm"
)

const (
	full = 100
	// From nearPercent on, a plan with credits is read before every call.
	nearPercent = 80
	// One call is taken to use at most this much of a window of hours, and of one of days.
	shortCallPercent, longCallPercent = 5, 1
	// unknownReset is how long a full window counts if its reset time is unknown, or already past.
	unknownReset = 5 * time.Minute
)

// A Standing is what a provider's quota means for the next call to one model.
type Standing struct {
	// Failure is set if the call must not be made.
	Failure *llm.Error
	// Old says that the user has asked for a refresh since, so Check may lift the failure.
	Old bool
	// Warning is for the user, unless its Code is "".
	Warning Warning
	// DrawsCredits says that the call will be paid with credits.
	DrawsCredits bool
	// MaxCalls is how many calls may run at once without passing the plan's limit together. Zero is any number.
	MaxCalls int

	// near says that the plan may be close to its limit, and maybeFull that calls since the reading may have reached it.
	near, maybeFull bool
	// unseen says that nothing has been heard of the plan lately.
	unseen bool
	// throttled says that the usage endpoint has asked for a pause.
	throttled bool
}

// A Warning is sent once for each Key.
type Warning struct{ Key, Code, Message string }

// fullest returns the use of the fullest window that covers a model, and the last of the full ones to be reset.
func fullest(reading store.QuotaReading, model string, now time.Time) (percent float64, blocking llm.QuotaWindow) {
	for _, w := range reading.Windows {
		if w.UsedPercent >= full && !w.ResetsAt.After(reading.At) {
			w.ResetsAt = reading.At.Add(unknownReset)
		}
		if !w.Covers(model) || !w.ResetsAt.IsZero() && !w.ResetsAt.After(now) {
			continue
		}
		if percent = max(percent, w.UsedPercent); w.UsedPercent >= full && !w.ResetsAt.Before(blocking.ResetsAt) {
			blocking = w
		}
	}
	return percent, blocking
}

// callsThatFit returns how many calls can run at once without filling a window that covers a model.
func callsThatFit(reading store.QuotaReading, model string, now time.Time) int {
	calls := full
	for _, w := range reading.Windows {
		perCall := shortCallPercent
		if w.Minutes > 24*60 {
			perCall = longCallPercent
		}
		if w.Covers(model) && (w.ResetsAt.IsZero() || w.ResetsAt.After(now)) {
			calls = min(calls, int(full-w.UsedPercent)/perCall)
		}
	}
	return calls
}

// unseen reports whether nothing has been heard of a plan lately.
func unseen(reading store.QuotaReading, now time.Time) bool {
	return min(now.Sub(reading.At), now.Sub(reading.CalledAt)) > readingLife
}

// judge applies the rule that a flat rate ends where money starts.
func judge(reading store.QuotaReading, provider, model string, allowCredits bool, now time.Time) (s Standing) {
	percent, window := fullest(reading, model, now)
	credits := reading.Credits
	s.Old, s.unseen = reading.At.IsZero(), !allowCredits && unseen(reading, now)
	exhausted := fmt.Sprintf("%s: the plan's limit (%s) is reached", provider, window.Name())
	fail := func(message string) {
		s.Failure = &llm.Error{Kind: llm.KindQuota, Provider: provider, ResetsAt: window.ResetsAt, Message: message + " " + refreshHint}
	}
	key := fmt.Sprint(provider, window.Name(), allowCredits, window.ResetsAt.Round(time.Hour).Unix())
	switch {
	case credits == nil || !credits.Available:
		// Asking costs nothing then, and a refusal of the whole plan becomes an outage.
		if window.Family != "" && !reading.At.IsZero() {
			fail(exhausted + ". Choose another model, or set a fallback.")
		}
	case percent < full && !allowCredits:
		// Calls of unknown size are taken at their largest.
		guess := percent + float64(reading.Calls*shortCallPercent)
		s.near, s.maybeFull, s.MaxCalls = guess >= nearPercent, guess >= full, max(callsThatFit(reading, model, now)-reading.Calls, 1)
	case percent < full:
	case allowCredits:
		s.DrawsCredits = true
		s.Warning = Warning{key, "paid_credits", fmt.Sprintf("%s, so calls now draw on your credits (%v), as allow_credits permits. No budget counts them", exhausted, credits)}
	default:
		message := fmt.Sprintf("%s, and more calls would draw on your credits (%v), so none is made for now. To spend them, set allow_credits = true for this provider in providers.toml.", exhausted, credits)
		s.Warning = Warning{key, "paid_credits", message}
		fail(message)
	}
	return s
}
