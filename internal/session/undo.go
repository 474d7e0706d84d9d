package session

import (
	"cmp"
	"context"
	"math"
	"slices"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tools"
	"yoi/internal/tools/snapshot"
	"yoi/llm"
)

// findTurn returns the index of the entry that starts a turn, or for "" the last turn that is not a retry.
func findTurn(log *history.Log, id string) (int, error) {
	start := log.Last(func(r *history.Record) bool { return r.Start && r.Turn == id || r.Opens() && id == "" })
	if start < 0 {
		return 0, noTurn(id)
	}
	return start, nil
}

func (m *Manager) holdWithLog(id string) (*session, *history.Log, error) {
	s, err := m.hold(id)
	if err != nil {
		return nil, nil, err
	}
	log, err := s.journal.Snapshot()
	return s, log, err
}

// Rewind returns a session to just before a turn. The log keeps the turns, but only a redo shows them again.
func (m *Manager) Rewind(ctx context.Context, p protocol.RewindParams) (result protocol.RewindResult, err error) {
	s, log, err := m.holdWithLog(p.SessionID)
	if err != nil {
		return result, err
	}
	start, err := findTurn(log, p.TurnID)
	if err != nil {
		return result, err
	}
	first := log.Entries[start]
	said, err := usersPart(first.Message, llm.AnyValue)
	if err != nil {
		return result, err
	}
	changes, err := s.store.Changes(s.key, first.Position, math.MaxInt)
	if err != nil {
		return result, err
	}
	keep := func(overwritten []tools.Change) error {
		return s.store.AddRewindChanges(s.key, log.Length, overwritten)
	}
	var outcome tools.Outcome
	if !p.Files && !p.Commands {
		outcome = tools.LeftAlone(changes)
	} else if outcome, err = s.undo(ctx, changes, tools.UndoOptions{Commands: p.Commands, DryRun: p.DryRun, Keep: keep}); err != nil {
		return result, err
	}
	result = protocol.RewindResult{
		TurnID: first.Turn, Content: protocol.ContentOf(said),
		Restored: outcome.Restored, Conflicts: outcome.Conflicts, Left: outcome.Left, Uncovered: outcome.Uncovered,
	}
	if p.DryRun {
		return result, nil
	}
	// A change that stays unmarked after a crash does no harm: a later rewind finds its file as it was.
	if err := s.move(log, history.Record{Rewind: &start}); err != nil {
		return result, err
	}
	return result, s.store.MarkUndone(outcome.Undone, &log.Length)
}

// usersPart returns a message without what the server added, and with the wanted values read. A retry may have no message.
func usersPart(m *llm.Message, wanted func(*llm.Block) bool) ([]llm.Block, error) {
	if m == nil {
		return nil, nil
	}
	return llm.Filled(slices.DeleteFunc(slices.Clone(m.Content), func(b llm.Block) bool { return b.Synthetic }), wanted)
}

// move commits a rewind or a redo, and then shows the plan and the title if they have changed with it.
func (s *session) move(log *history.Log, record history.Record) error {
	after := log.Snapshot()
	after.Add(record)
	longer, shorter := log.Entries, after.Entries
	if record.Redo {
		longer, shorter = shorter, longer
	}
	rewound := &protocol.SessionRewound{Redo: record.Redo}
	for _, e := range longer[len(shorter):] {
		if e.Start {
			rewound.TurnIDs = append(rewound.TurnIDs, e.Turn)
		}
	}
	if err := s.journal.Commit(rewound, record); err != nil {
		return err
	}
	if !slices.Equal(log.Plan(), after.Plan()) {
		s.journal.Notify(&protocol.PlanUpdated{Steps: after.Plan()})
	}
	s.retitle(log, after)
	return nil
}

func (s *session) undo(ctx context.Context, changes []tools.Change, options tools.UndoOptions) (tools.Outcome, error) {
	if len(changes) == 0 {
		return tools.Outcome{}, nil
	}
	setup, err := s.readConfig()
	if err != nil {
		return tools.Outcome{}, err
	}
	return s.currentToolbox(setup).workspace.Undo(ctx, changes, options)
}

// Redo takes back the last rewind.
func (m *Manager) Redo(ctx context.Context, p protocol.SessionParams) (result protocol.RedoResult, err error) {
	s, log, err := m.holdWithLog(p.SessionID)
	if err != nil {
		return result, err
	}
	position, turn, ok := log.LastRewind()
	if !ok {
		return result, strictjson.Mistakef("sessionId", "has no rewind to take back; one can be redone only until the next send or compaction")
	}
	overwrote, undid, err := s.store.RewindChanges(s.key, position)
	if err != nil {
		return result, err
	}
	outcome, err := s.undo(ctx, overwrote, tools.UndoOptions{Commands: true, Redo: true})
	if err == nil {
		err = s.store.MarkUndone(undid, nil)
	}
	if err != nil {
		return result, err
	}
	return protocol.RedoResult{TurnID: turn, Restored: outcome.Restored, Conflicts: outcome.Conflicts}, s.move(log, history.Record{Redo: true})
}

// Changes returns the net change of a turn, or of a running one so far.
func (m *Manager) Changes(_ context.Context, p protocol.ChangesParams) (result protocol.ChangesResult, err error) {
	s, state, done, err := m.peek(p.SessionID)
	if err != nil {
		return result, err
	}
	defer done()
	log := state.Log
	start, err := findTurn(log, p.TurnID)
	if err != nil {
		return result, err
	}
	first, until := log.Entries[start], math.MaxInt
	lastTurn := cmp.Or(p.TurnID, log.Entries[log.Last(func(r *history.Record) bool { return r.Start })].Turn)
	if end := log.Last(func(r *history.Record) bool { return r.End != nil && r.Turn == lastTurn }); end >= 0 {
		until = log.Entries[end].Position
	}
	changes, err := s.store.Changes(s.key, first.Position, until)
	return protocol.ChangesResult{TurnID: first.Turn, Diffs: snapshot.Diffs(changes), Uncovered: tools.Uncovered(changes)}, err
}
