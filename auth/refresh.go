package auth

import (
	"log/slog"
	"sync"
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
