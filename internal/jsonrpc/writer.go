package jsonrpc

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
)

// queueBytes bounds what waits for a slow reader, for notifications and for replies apart.
const queueBytes = 256 << 10

// writer is the only one to touch the output. It writes whatever is waiting at once, so a lone message
// is never held back and a burst costs few system calls.
type writer struct {
	out    io.Writer
	failed func()
	// turnstile makes blocked senders go first come, first served, so that no session starves.
	turnstile sync.Mutex

	mu         sync.Mutex
	changed    sync.Cond
	queue      []byte
	replyBytes int
	headers    bool // frame with Content-Length
	unbounded  bool
	closed     bool
	done       chan struct{}
}

func newWriter(out io.Writer, failed func()) *writer {
	w := &writer{out: out, failed: failed, done: make(chan struct{})}
	w.changed.L = &w.mu
	go w.run()
	return w
}

// send queues the message that the pieces make, and blocks while the queue is full.
func (w *writer) send(pieces ...[]byte) {
	w.turnstile.Lock()
	defer w.turnstile.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) >= queueBytes && !w.unbounded {
		w.changed.Wait()
	}
	w.push(pieces...)
}

// reply queues a message against a bound of its own, so that a stalled stream does not stop the read
// loop from answering one request and reaching the cancel behind it.
func (w *writer) reply(message []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.replyBytes >= queueBytes && !w.unbounded {
		w.changed.Wait()
	}
	w.replyBytes += len(message)
	w.push(message)
}

func (w *writer) push(pieces ...[]byte) {
	if w.closed {
		return
	}
	const framingBytes = 32
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	if w.queue = slices.Grow(w.queue, size+framingBytes); w.headers {
		w.queue = fmt.Appendf(w.queue, "Content-Length: %d\r\n\r\n", size)
	}
	for _, piece := range pieces {
		w.queue = append(w.queue, piece...)
	}
	if !w.headers {
		w.queue = append(w.queue, '\n')
	}
	w.changed.Broadcast()
}

func (w *writer) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changed.Broadcast()
}

func (w *writer) run() {
	defer close(w.done)
	var batch []byte
	for {
		if batch = w.swap(batch[:0]); len(batch) == 0 {
			return
		}
		if _, err := w.out.Write(batch); err != nil {
			w.update(func() { w.closed, w.unbounded, w.queue = true, true, nil })
			w.failed()
			return
		}
		if size := cap(batch); size > 2*queueBytes {
			batch = nil
			collectAfter(size)
		}
	}
}

// swap waits for output and trades it for an empty buffer. It returns nothing once the writer is closed.
func (w *writer) swap(empty []byte) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) == 0 && !w.closed {
		w.changed.Wait()
	}
	batch := w.queue
	w.queue, w.replyBytes = empty, 0
	w.changed.Broadcast()
	return batch
}

// collectAfter frees the copies that a huge message leaves behind, which the collector would let pile up
// to several times its size.
func collectAfter(size int) {
	if size > 8<<20 {
		runtime.GC()
	}
}
