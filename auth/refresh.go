package auth

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"yoi/llm"
)

const (
	// expiryMargin is how long before its end a token is refreshed. The Codex CLI uses the same.
	expiryMargin  = 5 * time.Minute
	exchangeLimit = 30 * time.Second
)

// refreshing is held for reading by each refresh in flight. Unlike a WaitGroup, it lets one start during Wait.
var refreshing sync.RWMutex

// detach runs a refresh that Wait waits for, and returns a channel that is closed at its end.
func detach(refresh func()) <-chan struct{} {
	done := make(chan struct{})
	refreshing.RLock()
	go func() {
		defer refreshing.RUnlock()
		defer close(done)
		refresh()
	}()
	return done
}

// awaitRefresh lets the caller leave while the refresh goes on to its end. The error then says what was awaited.
func awaitRefresh[T any](ctx context.Context, what string, refresh func() (T, error)) (T, error) {
	var (
		renewed, none T
		err           error
	)
	select {
	case <-detach(func() { renewed, err = refresh() }):
		return renewed, err
	case <-ctx.Done():
		return none, llm.Errorf(llm.KindNetwork, "stopped waiting for %s: %w", what, ctx.Err())
	}
}

// Wait blocks until refreshes in flight are saved. Call it before exit: a refresh token works once,
// so a refresh that is lost signs the user out.
func Wait() {
	refreshing.Lock()
	defer refreshing.Unlock()
	for home := range unsaved.Range {
		if _, err := (&codex{home: home.(string)}).current(); err != nil {
			slog.Error("the refreshed Codex login is lost", "error", err)
		}
	}
	for slot := range unsavedGrants.Range {
		slot.(grantSlot).save()
	}
}
