package session

import (
	"fmt"

	"yoi/internal/protocol"
	"yoi/llm"
)

// Cancel ends a running subagent's turn; package queue ends any other. It fails if the turn is out of this process's reach.
func (m *Manager) Cancel(id string) error {
	if s := m.lookup(id); s != nil {
		if t := s.turn.Load(); t != nil && s.subagent != nil {
			t.cancel()
		}
		return nil
	}
	if stored, err := m.disk.Find(id); err != nil || !stored.Busy {
		return err
	}
	stored, contents, err := m.disk.Read(id)
	if err == nil && stored.Busy && contents.Log.OpenTurn() != "" {
		return llm.Errorf(protocol.KindSessionInUse, "the turn of the session %q runs in another yoi-server; cancel it there", id)
	}
	return err
}

// running returns the ids of the sessions that have a turn in this process, from turn/start to turn/end.
func (m *Manager) running() map[string]bool {
	ids := map[string]bool{}
	for _, held := range m.held.Range {
		if s := held.(*session); s.store == m.disk && s.journal.TurnID() != "" {
			ids[s.id] = true
		}
	}
	return ids
}

// ListMark returns a text that changes whenever List would answer differently.
func (m *Manager) ListMark() string {
	return fmt.Sprint(m.disk.ListMark(), m.running())
}
