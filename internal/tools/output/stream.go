package output

import (
	"sync"
	"unicode/utf8"

	"yoi/internal/text"
)

const maxStreamBytes = 1 << 20

// A Stream shows the start of an output as it arrives, in whole characters. Writing never waits for the
// viewer, so a slow client cannot make a command miss its time limit.
type Stream struct {
	wake, done chan struct{}

	mu      sync.Mutex
	pending []byte
	room    int
	cut     bool
}

// NewStream passes what is written to show, until Close.
func NewStream(show func(delta string)) *Stream {
	s := &Stream{wake: make(chan struct{}, 1), done: make(chan struct{}), room: maxStreamBytes}
	go func() {
		defer close(s.done)
		for open := true; open; {
			_, open = <-s.wake
			if delta := s.take(!open); delta != "" {
				show(delta)
			}
		}
	}()
	return s
}

func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cut {
		return len(p), nil
	}
	n := min(len(p), s.room)
	s.pending, s.room = append(s.pending, p[:n]...), s.room-n
	if s.cut = n < len(p); s.cut {
		s.pending = append(s.pending[:wholeCharacters(s.pending)], "\n[further output is not shown live]\n"...)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (s *Stream) take(last bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.pending)
	if !last {
		n = wholeCharacters(s.pending)
	}
	delta := string(s.pending[:n])
	s.pending = s.pending[n:]
	return text.Valid(delta)
}

// wholeCharacters returns the length of p without a character that has only begun.
func wholeCharacters(p []byte) int {
	for i := max(len(p)-utf8.UTFMax+1, 0); i < len(p); i++ {
		if !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

// Close returns once everything has been shown.
func (s *Stream) Close() {
	close(s.wake)
	<-s.done
}
