package worker

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"yoi/llm"
)

// A Route is the models that the user listed for a turn, and the rules for going from one to the next.
// Once it has moved on, it stays there.
type Route struct {
	// Models has the session's model first, then its fallbacks.
	Models []string
	Policy Policy
	// Vet returns a fallback's full name. If that model cannot take the turn, it warns the user and returns "".
	Vet func(ctx context.Context, model string, flatRateOnly bool) string
	// Announce is called before each new attempt.
	Announce func(Retry)

	current      int
	flatRateOnly bool
}

// A Policy says how long to keep trying one model.
type Policy struct {
	// Attempts includes the first.
	Attempts int
	// Delay doubles with each attempt. MaxDelay limits it, and a longer Retry-After is not waited for.
	Delay, MaxDelay time.Duration
	// WaitForReset waits for an exhausted quota, in place of falling back.
	WaitForReset bool
}

// A Retry is a decision to go on after a failure.
type Retry struct {
	Failure *llm.Error
	Delay   time.Duration
	// Model is tried next.
	Model string
	// Discarded are the ids of the failed call's blocks.
	Discarded []string
}

// Do calls try until it succeeds or nothing is left to try. If ctx ends, it returns context.Canceled.
func (r *Route) Do(ctx context.Context, try func(model string) (discarded []string, err error)) error {
	for attempt := 1; ; attempt++ {
		discarded, err := try(r.Models[r.current])
		if err == nil {
			return nil
		}
		failure := asError(err)
		if ctx.Err() != nil && (failure.Passing() || errors.Is(err, context.Canceled)) {
			return context.Canceled
		}
		delay, again := r.Policy.delay(failure, attempt)
		if !again {
			if !r.advance(ctx, failure) {
				return err
			}
			attempt, delay = 0, 0
		}
		r.Announce(Retry{Failure: failure, Delay: delay, Model: r.Models[r.current], Discarded: discarded})
		select {
		case <-ctx.Done():
			return context.Canceled
		case <-time.After(delay):
		}
	}
}

// delay says whether the same model is tried again, and when.
func (p Policy) delay(failure *llm.Error, attempt int) (time.Duration, bool) {
	if failure.Kind == llm.KindQuota && p.WaitForReset && !failure.ResetsAt.IsZero() {
		if wait := time.Until(failure.ResetsAt); wait > 0 {
			return wait, true
		}
		// The provider's clock is behind ours.
		return min(8*p.Delay<<min(attempt, 16), p.MaxDelay), attempt <= p.Attempts
	}
	switch {
	case !failure.Passing() || attempt >= p.Attempts || failure.RetryAfter > p.MaxDelay:
		return 0, false
	case failure.RetryAfter > 0:
		return failure.RetryAfter, true
	}
	backoff := min(p.Delay<<min(attempt-1, 16), p.MaxDelay)
	return backoff - rand.N(backoff/4+1), true //nolint:gosec // jitter
}

// advance moves to the next model that can take the turn, if the failure is a reason to.
func (r *Route) advance(ctx context.Context, failure *llm.Error) bool {
	switch failure.Kind {
	case llm.KindQuota, llm.KindRateLimit, llm.KindOverloaded, llm.KindNetwork, llm.KindTimeout, llm.KindStream:
	case llm.KindAuth, llm.KindBudget:
		r.flatRateOnly = true // neither is a reason to spend
	case llm.KindContextOverflow, llm.KindModelNotFound, llm.KindUnsupported:
		// With the user's own choice these are for the user to fix. A fallback is merely unfit.
		if r.current == 0 {
			return false
		}
	default:
		return false
	}
	for next := r.current + 1; next < len(r.Models) && ctx.Err() == nil; next++ {
		if name := r.Vet(ctx, r.Models[next], r.flatRateOnly); name != "" {
			r.current, r.Models[next] = next, name
			return true
		}
	}
	return false
}

func asError(err error) *llm.Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return e
	}
	return &llm.Error{Message: err.Error(), Cause: err}
}
