package journal

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
)

// Text in flight is saved soon after it begins, and then once a second.
const (
	firstSave = 200 * time.Millisecond
	laterSave = time.Second
)

// live is a running turn as the client has been notified of it. The Journal's mu guards it.
type live struct {
	turnID string
	// unstored are the notices that the next record will carry.
	unstored []protocol.Notice
	// model and blocks are those of the call in flight.
	model  string
	blocks []*liveBlock
	saver  *time.Timer // set while text waits to be saved
	saved  bool

	steers        [][]llm.Block
	refusesSteers bool
}

type liveBlock struct {
	protocol.RunningBlock
	text strings.Builder
}

func resumedLive(turnID string, partial []protocol.RunningBlock) *live {
	l := &live{turnID: turnID}
	for _, b := range partial {
		block := &liveBlock{RunningBlock: b}
		block.text.WriteString(b.Text)
		l.blocks = append(l.blocks, block)
	}
	return l
}

// follow keeps the live turn in step with a notification, and gives that the turn's id.
func (j *Journal) follow(n protocol.Notification) {
	if start, ok := n.(*protocol.TurnStart); ok {
		j.live = &live{turnID: start.TurnID}
	}
	l := j.live
	if l == nil {
		return
	}
	n.Head().TurnID = l.turnID
	switch n := n.(type) {
	case *protocol.CallStart:
		l.model = n.Model
	case *protocol.BlockStart:
		l.blocks = append(l.blocks, &liveBlock{RunningBlock: protocol.RunningBlock{BlockID: n.BlockID, Type: n.Type, ToolCallID: n.ToolCallID, Name: n.Name}})
	case *protocol.BlockDelta:
		l.block(n.BlockID).text.WriteString(n.Delta)
		if l.saver == nil {
			delay := firstSave
			if l.saved {
				delay = laterSave
			}
			l.saver = time.AfterFunc(delay, j.savePartial)
		}
	case *protocol.BlockStop:
		l.block(n.BlockID).Done = true
	case *protocol.BlockAbort:
		b := l.block(n.BlockID)
		b.Done, b.Aborted = true, true
	case *protocol.CallEnd:
		l.endCall()
	case *protocol.TurnEnd:
		l.endCall()
		j.live = nil
	}
}

func (l *live) block(id string) *liveBlock {
	for _, b := range slices.Backward(l.blocks) {
		if b.BlockID == id {
			return b
		}
	}
	panic("journal: no block " + id)
}

func (l *live) endCall() {
	if l.saver != nil {
		l.saver.Stop()
	}
	l.blocks, l.saver, l.saved = nil, nil, false
}

func (l *live) running() *protocol.Running {
	if l == nil {
		return nil
	}
	running := &protocol.Running{TurnID: l.turnID, Blocks: make([]protocol.RunningBlock, len(l.blocks))}
	for i, b := range l.blocks {
		running.Blocks[i] = b.RunningBlock
		running.Blocks[i].Text = b.text.String()
	}
	return running
}

// savePartial keeps the text so far against a crash. Half a tool call is of no use to anyone.
func (j *Journal) savePartial() {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	partial := store.Partial{At: now()}
	j.locked(func() {
		if l := j.live; l != nil && l.saver != nil {
			partial.Blocks, partial.Model, l.saver, l.saved = l.running().Blocks, l.model, nil, true
		}
	})
	partial.Blocks = slices.DeleteFunc(partial.Blocks, func(b protocol.RunningBlock) bool { return b.Type == llm.BlockToolUse || b.Text == "" })
	if len(partial.Blocks) == 0 {
		return
	}
	if err := j.options.Store.SavePartial(j.options.Key, partial); err != nil {
		slog.Warn("the reply so far could not be saved, so a crash now would lose it", "error", err) // the call's end will report a store that stays broken
	}
}
