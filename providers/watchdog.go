package providers

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"yoi/llm"
)

// watchdog ends a call that takes too long to begin or goes silent. Pings are no events, so they do not count.
type watchdog struct {
	ctx      context.Context
	cancel   context.CancelFunc
	detach   func() bool
	timer    *time.Timer
	options  Options
	begun    bool
	finished bool
	expired  atomic.Bool
}

func newWatchdog(parent context.Context, options Options) *watchdog {
	w := &watchdog{options: options}
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(parent))
	w.detach = context.AfterFunc(parent, w.cancel)
	w.timer = time.AfterFunc(orNever(options.FirstByte), func() {
		w.expired.Store(true)
		w.cancel()
	})
	return w
}

func orNever(limit time.Duration) time.Duration {
	if limit <= 0 {
		return 1 << 62
	}
	return limit
}

func (w *watchdog) saw(event llm.Event) {
	w.begun = true
	_, w.finished = event.(llm.Finish)
	w.timer.Reset(orNever(w.options.Stall))
}

// blame replaces the error that the watchdog itself caused.
func (w *watchdog) blame(err error) error {
	switch {
	case !w.expired.Load():
		return err
	case w.begun:
		return llm.Errorf(llm.KindTimeout, "the reply stalled for %v; timeouts.stall_seconds in config.toml sets that limit", w.options.Stall)
	}
	return llm.Errorf(llm.KindTimeout, "no reply began within %v; timeouts.first_byte_seconds in config.toml sets that limit", w.options.FirstByte)
}

// release ends the call. After a whole reply, the body's end is awaited on the side, so that the
// connection serves the next call.
func (w *watchdog) release(body io.ReadCloser) {
	w.detach()
	end := func() {
		w.timer.Stop()
		w.cancel()
		if body != nil {
			_ = body.Close()
		}
	}
	if !w.finished {
		end()
		return
	}
	w.timer.Reset(time.Second)
	go func() {
		defer end()
		_, _ = io.CopyN(io.Discard, body, 64<<10)
	}()
}
