package main

import (
	"errors"
	"fmt"
	"io/fs"
)

const (
	bytesPerToken = 4
	cachedPrice   = 0.30 / 1e6 // dollars a token
	freshPrice    = 3.75 / 1e6
	billWindow    = 1_000_000
)

// A bill prices requests as a provider with a prefix cache would.
type bill struct {
	dollars       float64
	calls, breaks int
	previous      []string
}

// charge adds a request, given as its instructions and tools followed by each item of its input.
func (b *bill) charge(parts []string) usage {
	same := 0
	for same < min(len(parts), len(b.previous)) && parts[same] == b.previous[same] {
		same++
	}
	if same < len(b.previous) {
		b.breaks++
	}
	b.previous = parts
	return b.add(tokens(parts[:same]), tokens(parts[same:]))
}

func (b *bill) add(cached, fresh int) usage {
	b.calls++
	b.dollars += float64(cached)*cachedPrice + float64(fresh)*freshPrice
	return usage{input: cached + fresh, cached: cached, output: 1}
}

func tokens(parts []string) int {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	return size / bytesPerToken
}

func measureBill(b *bench, out []cell) error {
	if b.noProcess {
		return nil
	}
	turns, err := readTrace(b.trace)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w, as there is no trace at %q; name one with -trace", errSkipped, b.trace)
	} else if err != nil {
		return err
	}
	b.defaults, b.window = true, billWindow
	b.timeout *= 10 // one turn runs dozens of commands
	c, session, err := b.open()
	if err != nil {
		return err
	}
	r := &replay{shellCall: c.backend.shellCall}
	b.mock.replay.Store(r)
	for i, turn := range turns {
		if err := r.play(c, session, turn); err != nil {
			return fmt.Errorf("turn %d: %w", i+1, err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	out[0].add(r.bill.dollars)
	out[1].add(float64(r.bill.calls))
	out[2].add(float64(r.bill.breaks))
	out[3].Text = fmt.Sprintf("%d of %d", r.shortened, r.commands)
	return nil
}
