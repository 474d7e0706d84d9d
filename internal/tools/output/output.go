// Package output bounds what a tool tells the model, and keeps the rest where it can be read.
package output

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"yoi/internal/text"
)

const (
	// Limit is the most text in a result, a closing note aside.
	Limit = 15000
	// The end of a command's output usually says more than its start.
	headBytes = Limit / 3
	tailBytes = Limit - headBytes

	maxSpillBytes = 8 << 20
	maxSpills     = 16
	// foldBytes keeps each line of a spill short enough for one read.
	foldBytes = 4000
	// staleAfter is when the spills of a server that was killed are removed.
	staleAfter = 7 * 24 * time.Hour
)

// A Store keeps the latest long outputs in a folder of its own under Parent, made on need.
type Store struct {
	Parent string

	mu     sync.Mutex
	dir    string
	spills int
}

func (s *Store) create() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := os.Stat(s.dir); err != nil {
		if err := os.MkdirAll(s.Parent, 0o700); err != nil {
			return nil, err
		}
		removeStale(s.Parent)
		if s.dir, err = os.MkdirTemp(s.Parent, ""); err != nil {
			return nil, err
		}
	}
	name := func(n int) string { return filepath.Join(s.dir, fmt.Sprint(n, ".txt")) }
	s.spills++
	_ = os.Remove(name(s.spills - maxSpills))
	return os.OpenFile(name(s.spills), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func removeStale(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > staleAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

// Close removes what the store holds.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = os.RemoveAll(s.dir)
}

// Clip bounds a text that is already in memory. That is data and not a terminal's output, so its controls stay.
func (s *Store) Clip(whole string) string {
	capture := s.Capture()
	capture.keep([]byte(text.Valid(whole)))
	return capture.Finish()
}

// Capture starts to collect one output.
func (s *Store) Capture() *Capture {
	c := &Capture{store: s}
	c.screen.scroll = c.keep
	return c
}

// A Capture takes any amount of output in bounded memory, and keeps what a terminal would show of it.
// Writing to it never fails.
type Capture struct {
	store      *Store
	screen     screen
	total      int64
	head, tail []byte // the first and the last Limit bytes
	file       *os.File
	spill      *bufio.Writer
	column     int
	err        error
}

func (c *Capture) Write(p []byte) (int, error) {
	c.screen.write(p)
	return len(p), nil
}

func (c *Capture) keep(p []byte) {
	if c.total+int64(len(p)) > Limit && c.file == nil && c.err == nil {
		if c.file, c.err = c.store.create(); c.err == nil {
			c.spill = bufio.NewWriter(c.file)
			c.save(c.head)
		}
	}
	if room := maxSpillBytes - c.total; c.file != nil && room > 0 {
		c.save(p[:min(int64(len(p)), room)])
	}
	c.total += int64(len(p))
	c.head = append(c.head, p[:min(len(p), Limit-len(c.head))]...)
	c.tail = append(c.tail, p[max(len(p)-Limit, 0):]...)
	c.tail = c.tail[:copy(c.tail, c.tail[max(len(c.tail)-Limit, 0):])]
}

// save leaves errors to Flush, which repeats them.
func (c *Capture) save(p []byte) {
	for _, b := range p {
		if b == '\n' {
			c.column = -1
		} else if c.column >= foldBytes && utf8.RuneStart(b) {
			_ = c.spill.WriteByte('\n')
			c.column = 0
		}
		_ = c.spill.WriteByte(b)
		c.column++
	}
}

// Finish returns the output as valid UTF-8: all of it, or its start and end around a note.
func (c *Capture) Finish() string {
	c.screen.flush()
	// A mark of one byte, since U+FFFD would make binary output outgrow the limit.
	clean := func(s string) string { return strings.ToValidUTF8(s, "?") }
	if c.total <= Limit {
		return clean(string(c.head))
	}
	head, tail := text.Head(string(c.head), headBytes), text.Tail(string(c.tail), tailBytes)
	left := c.total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s\n[%d bytes left out. %s]\n%s", clean(head), left, c.closeSpill(), clean(tail))
}

func (c *Capture) closeSpill() string {
	if c.file != nil {
		c.err = c.spill.Flush()
		_ = c.file.Close()
	}
	switch {
	case c.err != nil:
		return "They could not be saved: " + c.err.Error()
	case c.total > maxSpillBytes:
		return fmt.Sprintf("Read or grep the first %d MiB in %s", maxSpillBytes>>20, c.file.Name())
	}
	return "Read or grep the whole output in " + c.file.Name()
}
