// Package history is a session's append-only log, and what a model and a client each see of it.
package history

import (
	"slices"
	"sync/atomic"
	"time"

	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// A Record is one entry of the log; several of its members may be set.
// Package store has its stored form, to which a new member must be added too.
type Record struct {
	Turn string
	// Start marks the first record of a turn, and End is its last.
	Start   bool
	End     *End
	Message *llm.Message
	// Retries is set on the start of a turn that goes on from the one before, which it names.
	Retries string
	// At is when the message was written, or zero.
	At time.Time
	// Author is the model of a reply that has no Issuer, because it was imported or a crash cut it.
	Author string
	// Notices are those of its turn since the record before.
	Notices []protocol.Notice

	// Instructions are the workspace's as of the first turn. They stay in the system prompt for good.
	Instructions *string
	// KnownFacts are what the model knows once it has read this record's message.
	KnownFacts *KnownFacts
	// Prefix is a digest of the system prompt and the tools from here on.
	Prefix string
	// ResetReasoning says that earlier thinking is never sent again. So does a Summary, to those who see it.
	ResetReasoning bool
	Summary        *Summary
	// Withhold keeps from models what made this turn fail (its first message, or the images since the
	// last reply), which would fail every later turn too.
	Withhold Withheld
	// Rewind is how many entries stay in force.
	Rewind *int
	// Redo takes back the last rewind.
	Redo    bool
	Measure *Measure
	// PruneBefore is the first entry whose long tool results and arguments are still sent. Before it, models get stubs.
	PruneBefore int
	Draft       *Draft
	// Plan replaces the one before.
	Plan *Plan
}

// Opens reports whether it starts a turn with a message of the user's, which a retry does not.
func (r *Record) Opens() bool { return r.Start && r.Retries == "" }

// A Draft is a summary as far as one piece of a long history. It spares a compaction that failed from paying for that again.
type Draft struct {
	// Digest is that of the prompt which it answers.
	Digest, Text string
}

// Withheld names a part of a turn.
type Withheld string

// The parts that can be withheld.
const (
	WithheldOpening Withheld = "message"
	WithheldImages  Withheld = "images"
)

// End says how a turn ended.
type End struct {
	StopReason worker.Stop
	Error      *protocol.Error
	CostUSD    *float64
}

// KnownFacts are those that change during a session, and so cannot be in the system prompt.
type KnownFacts struct {
	Date string
	// Instructions is a digest.
	Instructions string
}

// A Summary stands in for the messages of the entries before From.
type Summary struct {
	Text string
	From int
	// For names the one model that sees it, if it was made for a fallback. The session's own model may have
	// a far larger window, and an outage should not cost it its memory.
	For string
}

// A Measure pairs our estimate of a request with the provider's count of it, if it gave one.
type Measure struct {
	Model     string
	Estimated int
	Actual    int
	Context   protocol.Context
	// At is when the call ended, or zero.
	At time.Time
}

// An Entry is a record that is in force.
type Entry struct {
	Record
	// Position counts all the records before it, those that were rewound too.
	Position int
	view     *atomic.Pointer[view]
}

// A Log is a value: adding to one copy leaves the entries of an earlier Snapshot as they were.
type Log struct {
	Entries []Entry
	// Length counts all records.
	Length int
	// rewound is the last rewind, until a new entry follows it.
	rewound *rewound
}

// rewound is a log as it was before a rewind.
type rewound struct {
	entries []Entry
	// position is that of the rewind's record.
	position int
	earlier  *rewound
}

// Add applies records.
func (l *Log) Add(records ...Record) {
	for _, r := range records {
		if r.Message != nil {
			llm.Weigh(r.Message.Content)
		}
		switch {
		case r.Rewind != nil:
			l.rewound = &rewound{slices.Clip(l.Entries), l.Length, l.rewound}
			l.Entries = slices.Clip(l.Entries[:min(max(*r.Rewind, 0), len(l.Entries))])
		case r.Redo && l.rewound != nil:
			l.Entries, l.rewound = l.rewound.entries, l.rewound.earlier
		default:
			l.Entries, l.rewound = append(l.Entries, Entry{r, l.Length, newViewCache(r.Message)}), nil
		}
		l.Length++
	}
}

// Snapshot returns a copy that may be read and added to on its own.
func (l *Log) Snapshot() *Log { return &Log{slices.Clip(l.Entries), l.Length, l.rewound} }

// LastRewind returns the position of the rewind that a redo would take back, and the first turn that it undid.
func (l *Log) LastRewind() (position int, turn string, ok bool) {
	if l.rewound == nil || len(l.rewound.entries) == len(l.Entries) {
		return 0, "", false
	}
	return l.rewound.position, l.rewound.entries[len(l.Entries)].Turn, true
}

// Messages returns all that are in force, with their large values still deferred.
func (l *Log) Messages() (messages []llm.Message) {
	for i := range l.Entries {
		if m := l.Entries[i].Message; m != nil {
			messages = append(messages, *m)
		}
	}
	return messages
}

// Last returns the index of the newest entry that matches, or -1.
func (l *Log) Last(match func(*Record) bool) int {
	for i := range slices.Backward(l.Entries) {
		if match(&l.Entries[i].Record) {
			return i
		}
	}
	return -1
}

// Latest returns the newest value of a member that is not zero.
func Latest[T comparable](l *Log, member func(*Record) T) T {
	var zero T
	if i := l.Last(func(r *Record) bool { return member(r) != zero }); i >= 0 {
		return member(&l.Entries[i].Record)
	}
	return zero
}

// Measure returns the newest measure, which is zero before the first call.
func (l *Log) Measure() Measure {
	if m := Latest(l, func(r *Record) *Measure { return r.Measure }); m != nil {
		return *m
	}
	return Measure{}
}

// OpenTurn returns the id of the turn that has not ended, or "".
func (l *Log) OpenTurn() string {
	if i := l.Last(func(r *Record) bool { return r.Start || r.End != nil }); i >= 0 && l.Entries[i].End == nil {
		return l.Entries[i].Turn
	}
	return ""
}

// Unanswered returns an error result for each tool call of the open turn that has none.
func (l *Log) Unanswered() []Record {
	turn := l.OpenTurn()
	var records []Record
	answered := map[string]bool{}
	for _, e := range slices.Backward(l.Entries) {
		if turn == "" || e.Start {
			break
		}
		if e.Message == nil {
			continue
		}
		for _, b := range e.Message.Content {
			if b.Type == llm.BlockToolResult {
				answered[b.ToolCallID] = true
			} else if b.Type == llm.BlockToolUse && !answered[b.ToolCallID] {
				records = append(records, Said(turn, llm.RoleTool, llm.Interrupted(b.ToolCallID)))
			}
		}
	}
	return records
}

// Said returns the record of a message.
func Said(turn string, role llm.Role, content ...llm.Block) Record {
	return Record{Turn: turn, Message: &llm.Message{Role: role, Content: content}}
}
