package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	historyTurns = 200
	historyBytes = 2048 // in each of the question and the answer
)

// A history is the texts of a long session's messages, in order.
type history []string

// openLong starts the backend and runs the long turns in a new session.
func (b *bench) openLong() (c *conn, session string, h history, err error) {
	if c, session, err = b.open(); err != nil {
		return nil, "", nil, err
	}
	limit := 8 * b.timeout
	end := time.Now().Add(limit)
	for i := range historyTurns {
		if time.Now().After(end) {
			return nil, "", nil, fmt.Errorf("only %d turns of history in %v", i, limit)
		}
		question, s := prose(historyBytes), b.mock.plan(modeBulk, historyBytes)
		if _, err := c.exchange(session, s, question+" "); err != nil {
			return nil, "", nil, fmt.Errorf("turn %d: %w", i, err)
		}
		h = append(h, question, s.text)
	}
	return c, session, h, nil
}

// check fails unless the model was shown each message once, and in order.
func (h history) check(shown []byte) error {
	last := -1
	for i, text := range h {
		if n := bytes.Count(shown, []byte(text)); n != 1 {
			return fmt.Errorf("the model was shown message %d of %d %d times", i+1, len(h), n)
		}
		at := bytes.Index(shown, []byte(text))
		if at < last {
			return fmt.Errorf("the model was shown message %d of %d out of order", i+1, len(h))
		}
		last = at
	}
	return nil
}

func measureHistory(b *bench, out []cell) error {
	c, session, h, err := b.openLong()
	if err != nil {
		return err
	}
	if err := sampleFirstDelta(c, session, 2*b.runs, &out[0]); err != nil {
		return err
	}
	return h.check(b.mock.lastRequest())
}

func measureLink(b *bench, out []cell) error {
	l, err := startLink(b.mock.addr)
	if err != nil {
		return err
	}
	defer l.listener.Close()
	b.connectTo(l.listener.Addr().String())
	b.websocket = true
	c, session, h, err := b.openLong()
	if err != nil {
		return err
	}
	l.shaped.Store(true)
	var transports []string
	var shown [][]byte
	err = b.repeat(2*b.runs, func() error {
		s, before := b.mock.plan(modeShort, 0), l.up.bytes.Load()
		t, err := c.exchange(session, s, "")
		if err != nil {
			return err
		}
		time.Sleep(breather) // what a backend sends right after the turn counts too
		attempts, _ := s.record()
		answered := attempts[len(attempts)-1]
		out[0].add(ms(t.toFirstDelta()))
		out[1].add(float64(l.up.bytes.Load() - before))
		out[2].add(float64(answered.size))
		if !slices.Contains(transports, answered.transport) {
			transports = append(transports, answered.transport)
		}
		shown = append(shown, b.mock.lastRequest())
		return nil
	})
	out[3].Text = strings.Join(transports, " and ")
	for i := 0; err == nil && i < len(shown); i++ {
		err = h.check(shown[i])
	}
	return err
}
