package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"
)

// mode is how the mock answers a message.
type mode string

const (
	modeShort   mode = "short"   // one small delta
	modeBulk    mode = "bulk"    // one delta of n bytes
	modeBurst   mode = "burst"   // n deltas in one write
	modePaced   mode = "paced"   // n deltas, one every pace
	modeDrop    mode = "drop"    // half of n deltas, then the connection drops; a retry succeeds
	modeEOF     mode = "eof"     // half of n deltas, then the body ends cleanly; a retry succeeds
	modeLimited mode = "limited" // 429 with Retry-After: 1; a retry succeeds
)

const (
	deltaSize    = 4
	pace         = time.Second / 200
	markerPrefix = "SBSMARK"
)

// A script is one planned answer, and the record of the requests that asked for it.
type script struct {
	marker   string // goes in the user message
	mode     mode
	text     string // the whole answer
	response response

	mu       sync.Mutex
	attempts []attempt
	written  []time.Time // when each paced delta was written
}

type attempt struct {
	at        time.Time
	size      int // of the request, uncompressed
	transport string
}

// attempt records a request. It returns the response for it, and whether it is the first.
func (s *script) attempt(size int, transport string) (r response, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempts = append(s.attempts, attempt{time.Now(), size, transport}); len(s.attempts) > 1 {
		return s.response.withNewID(), false
	}
	return s.response, true
}

func (s *script) record() ([]attempt, []time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.attempts, s.written
}

// sendPaced sends one delta every pace and records when. It stops once send reports that the reader has gone.
func (s *script) sendPaced(r response, send func([]byte) bool) {
	n := len(r.cuts) - 1
	send(r.stream[:r.cuts[0]])
	start := time.Now()
	for i := range n {
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * pace)))
		s.mu.Lock()
		s.written = append(s.written, time.Now())
		s.mu.Unlock()
		if !send(r.stream[r.cuts[i]:r.cuts[i+1]]) {
			return
		}
	}
	send(r.stream[r.cuts[n]:])
}

// newScript renders an answer ahead of time, so that serving it is only a write.
func newScript(id int, md mode, n int) *script {
	var deltas []string
	switch md {
	case modeShort:
		deltas = []string{"OK."}
	case modeBulk:
		deltas = []string{prose(n)}
	default: // a counter, so that loss, repetition and reordering all show
		const first, count = 36 * 36, 35 * 36 * 36 // the three-digit numbers of base 36
		for i := range n {
			deltas = append(deltas, strconv.FormatInt(int64(first+i%count), 36)+",")
		}
	}
	return &script{
		marker: fmt.Sprintf("%s%d-%s", markerPrefix, id, md), mode: md, text: strings.Join(deltas, ""),
		response: render(deltas, nil, tinyUsage),
	}
}

// prose makes n bytes of random words. Repeated text would all but vanish from a compressed request.
func prose(n int) string {
	text := make([]byte, 0, n+16)
	for len(text) < n {
		// Cubing makes some of the 4,096 words far more common than others, as in a language.
		x := rand.Float64()
		letters := rand.New(rand.NewPCG(uint64(x*x*x*4096), 0))
		for range 2 + letters.IntN(7) {
			text = append(text, byte('a'+letters.IntN(26)))
		}
		text = append(text, ' ')
	}
	return string(text[:n-1]) + "."
}

func filler(n int) string {
	const words = "the quick brown fox jumps over a lazy dog and "
	return strings.Repeat(words, n/len(words)+1)[:n-1] + "."
}
