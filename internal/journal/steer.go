package journal

import (
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
)

// Steer keeps a user's message for the running turn's next call. It reports false if no turn can take it.
func (j *Journal) Steer(blocks []llm.Block) (accepted bool) {
	j.locked(func() {
		if accepted = j.live != nil && !j.live.refusesSteers; accepted {
			j.live.steers = append(j.live.steers, blocks)
		}
	})
	return accepted
}

// TurnID returns the running turn's id, or "".
func (j *Journal) TurnID() (id string) {
	j.locked(func() {
		if j.live != nil {
			id = j.live.turnID
		}
	})
	return id
}

// The methods below are only for the running turn.

// CommitSteers adds the waiting steers to the history.
func (j *Journal) CommitSteers() error {
	var turn string
	var steers [][]llm.Block
	j.locked(func() { turn, steers = j.live.turnID, j.live.steers })
	for _, blocks := range steers {
		if err := j.Commit(&protocol.TurnSteered{Content: protocol.ContentOf(blocks)}, history.Said(turn, llm.RoleUser, blocks...)); err != nil {
			return err
		}
		j.locked(func() { j.live.steers = j.live.steers[1:] })
	}
	return nil
}

// RefuseSteersIfNone reports whether no steer is waiting. If so, none is accepted any more.
func (j *Journal) RefuseSteersIfNone() (none bool) {
	j.locked(func() {
		none = len(j.live.steers) == 0
		j.live.refusesSteers = none
	})
	return none
}

// RefuseSteers accepts no more, and returns those that never joined the history.
func (j *Journal) RefuseSteers() (unsent []protocol.Content) {
	j.locked(func() {
		j.live.refusesSteers = true
		for _, steer := range j.live.steers {
			unsent = append(unsent, protocol.ContentOf(steer))
		}
	})
	return unsent
}
