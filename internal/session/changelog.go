package session

import (
	"slices"

	"yoi/internal/tools"
	"yoi/internal/tools/snapshot"
)

// A changeLog is a session's tools.ChangeLog, in the store. A read that fails finds nothing; the write after it reports the fault.
type changeLog struct{ session *session }

func (c changeLog) Add(changes ...tools.Change) ([]int64, error) {
	s := c.session
	log, err := s.journal.Snapshot()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(changes, func(c tools.Change) bool { return c.ByCommand && c.Gap == "" }) {
		kept, err := s.store.CommandBytes(s.key)
		if err != nil {
			return nil, err
		}
		changes = snapshot.Bound(changes, kept)
	}
	return s.store.AddChanges(s.key, log.Length, changes)
}

func (c changeLog) Drop(keys []int64) {
	_ = c.session.store.DropChanges(keys) // Undo sees through most of those that stay
}

func (c changeLog) Latest(resolved string) []tools.Change {
	changes, _ := c.session.store.LatestChanges(c.session.key, resolved)
	return changes
}

func (c changeLog) ByOthers(since int64) []tools.Change {
	changes, _ := c.session.store.OthersChanges(c.session.key, since)
	return changes
}
