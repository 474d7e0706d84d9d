package providers

import (
	"context"
	"sync"
)

// maxInbox lets a client pause for the length of a long reply while the provider's pings are still answered.
const maxInbox = 4 << 20

// An inbox passes a socket's messages from its reader to a call.
type inbox struct {
	filled, drained chan struct{}

	mu       sync.Mutex
	open     bool
	messages [][]byte
	size     int
}

func newInbox() *inbox {
	return &inbox{filled: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// reset empties the inbox. Between calls it is not open, and drops what it is given.
func (b *inbox) reset(open bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.open, b.messages, b.size = open, nil, 0
	signal(b.drained)
}

// put adds a message, and then waits for as long as the inbox is full.
func (b *inbox) put(ctx context.Context, message []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.open || len(message) == 0 && len(b.messages) > 0 {
		return
	}
	b.messages, b.size = append(b.messages, message), b.size+cap(message)
	for signal(b.filled); b.size > maxInbox && ctx.Err() == nil; b.mu.Lock() {
		b.mu.Unlock()
		select {
		case <-b.drained:
		case <-ctx.Done():
		}
	}
}

func (b *inbox) take() (message []byte, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.messages) == 0 {
		return nil, false
	}
	message, b.messages[0] = b.messages[0], nil
	b.messages, b.size = b.messages[1:], b.size-cap(message)
	signal(b.drained)
	return message, true
}
