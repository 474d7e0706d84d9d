package rpc

import (
	"context"
	"time"

	"yoi/internal/protocol"
)

// eventsEvery is how often changes are looked for. Other processes have no way to tell this one of theirs.
const eventsEvery = 250 * time.Millisecond

// watch announces the changes from now on, until the function is called.
func (s *server) watch() (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	for event, mark := range map[protocol.Announcement]func() string{
		protocol.SessionsChanged{}: s.core.Sessions.ListMark, protocol.ProvidersChanged{}: s.core.Account.Mark,
	} {
		last := mark()
		go func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-time.After(eventsEvery):
				}
				if now := mark(); now != last && ctx.Err() == nil {
					last = now
					s.announce(event)
				}
			}
		}()
	}
	return stop
}
