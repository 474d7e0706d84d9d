package store

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// inUse is the suffix of a file that exists while a slot is taken. Unlike the lock, it outlives a killed process.
const inUse = ".in-use"

// A Slot shows all processes that a call is running. The system frees it at any kind of death.
type Slot struct {
	// Others is how many other slots of its name were taken when it was.
	Others int
	lock   *flock.Flock
}

// TakeSlot takes a slot with a name. It calls abandoned for each one whose process died with it, and until that
// returns, other processes see that slot as taken.
func (s *Store) TakeSlot(name string, abandoned func() error) (*Slot, error) {
	dir := filepath.Join(s.dir, "slots")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, s.explain(err)
	}
	slot := &Slot{}
	// The files are numbered without a gap. Past our own, the first that is missing ends the count.
	for i := 0; ; i++ {
		path := filepath.Join(dir, fmt.Sprint(url.QueryEscape(name), "-", i))
		if _, err := os.Stat(path); err != nil && slot.lock != nil {
			return slot, nil
		}
		if err := slot.visit(flock.New(path), abandoned); err != nil {
			slot.Free()
			return nil, s.explain(err)
		}
	}
}

// visit counts a lock that is taken, and keeps the first that is free.
func (s *Slot) visit(lock *flock.Flock, abandoned func() error) error {
	if free, err := lock.TryLock(); !free {
		s.Others++
		return err
	}
	mark := lock.Path() + inUse
	if _, err := os.Stat(mark); err == nil {
		if err := abandoned(); err != nil {
			_ = lock.Close()
			return err
		}
		_ = os.Remove(mark) // if it stays, the call counts twice, which is the safe side
	}
	if s.lock != nil {
		return lock.Close()
	}
	s.lock = lock
	return os.WriteFile(mark, nil, 0o600)
}

// Free gives a slot back, unless it is nil.
func (s *Slot) Free() {
	if s != nil && s.lock != nil {
		_ = os.Remove(s.lock.Path() + inUse)
		_ = s.lock.Close()
		s.lock = nil
	}
}
