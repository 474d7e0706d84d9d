package providers

import (
	"slices"
	"sync"
	"time"
)

const (
	maxIdleSockets = 16
	socketIdleLife = 5 * time.Minute
	// socketLife leaves a last reply time to end before OpenAI closes the connection, at 60 minutes.
	socketLife = 45 * time.Minute
)

// A socketPool keeps a provider's sockets between calls, one for each session. Its zero value is ready.
type socketPool struct {
	mu   sync.Mutex
	idle []*idleSocket // the oldest first
	// failures counts those in a row, and skips is how many calls are still to go by HTTP because of them.
	failures, skips int
	failedAt        time.Time
}

type idleSocket struct {
	*socket
	session string
	// since has no monotonic reading, which would stand still while a laptop sleeps.
	since time.Time
	timer *time.Timer
}

// take returns the session's socket, or nil unless it is fit for a call to the address.
func (p *socketPool) take(session, address string) *socket {
	s := p.remove(func(s *idleSocket) bool { return s.session == session })
	if s == nil {
		return nil
	}
	if s.life.Err() == nil && s.address == address && time.Since(s.since) < socketIdleLife && time.Since(s.opened) < socketLife {
		return s.socket
	}
	s.close()
	return nil
}

func (p *socketPool) remove(match func(*idleSocket) bool) *idleSocket {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, match)
	if i < 0 {
		return nil
	}
	s := p.idle[i]
	s.timer.Stop()
	p.idle = slices.Delete(p.idle, i, i+1)
	return s
}

// put keeps a socket whose call went well. Only one that was reused shows that sockets work here.
func (p *socketPool) put(session string, s *socket, reused bool) {
	s.inbox.reset(false)
	kept := &idleSocket{socket: s, session: session, since: time.Now().Round(0)}
	p.mu.Lock()
	defer p.mu.Unlock()
	kept.timer = time.AfterFunc(socketIdleLife, func() {
		if p.remove(func(s *idleSocket) bool { return s == kept }) != nil {
			kept.close()
		}
	})
	if reused {
		p.failures = 0
	}
	if p.idle = append(p.idle, kept); len(p.idle) > maxIdleSockets {
		p.idle[0].timer.Stop()
		p.idle[0].close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// failed makes the next calls that need a new socket go by HTTP: one, then 16, and from then on 256.
// Calls that ran at the same time count as one failure, since they probably share its cause.
func (p *socketPool) failed(began time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if began.Before(p.failedAt) {
		p.skips = max(p.skips, 0) + 1
		return
	}
	p.skips, p.failedAt = 1<<(4*min(p.failures, 2)), time.Now()
	p.failures++
}

// mayDial reports whether a call may open a socket.
func (p *socketPool) mayDial() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.skips = max(p.skips-1, -1)
	return p.skips < 0
}
