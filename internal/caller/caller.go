// Package caller makes calls to models: it chooses the model, compacts and fits the history, reserves the
// cost, sends the request and settles the ledger. It knows a session only as a Log and a Sink.
package caller

import (
	"cmp"

	"yoi/catalog"
	"yoi/internal/budget"
	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/providers"
)

// A Log is the history that calls are made from, and that their replies and summaries join.
type Log interface {
	Snapshot() (*history.Log, error)
	// Commit stores records, and only then sends the notification, unless that is nil.
	Commit(n protocol.Notification, records ...history.Record) error
	// AddCost counts a call, and returns what the log's calls have cost in all.
	AddCost(usage llm.Usage, costUSD *float64) protocol.Spending
}

// A Sink takes the notifications that store nothing.
type Sink interface {
	Notify(protocol.Notification)
	// WarnOnce sends a warning, unless one with that key has been sent.
	WarnOnce(key, code, message string)
}

// Silent is a Sink that drops everything.
type Silent struct{}

// Notify implements Sink.
func (Silent) Notify(protocol.Notification) {}

// WarnOnce implements Sink.
func (Silent) WarnOnce(_, _, _ string) {}

// A Caller makes the calls of one turn, compaction or preview, one at a time.
type Caller struct {
	Log    Log
	Sink   Sink
	Setup  *config.Setup
	Shared *Shared
	// Limits is asked at each call, so that a change holds inside a turn too.
	Limits func() Limits
	// Turn is the one that records join. It is empty outside a turn.
	Turn string
	// Payer has the Session, Turn and Subagent of every charge.
	Payer store.Charge

	Model    string
	Fallback []string
	// Base is every request, less its messages.
	Base llm.Request
	// Tools picks those of Base that a model is told of.
	Tools func(*providers.Model) []llm.Tool
	// MayPrune says that old tool results may become stubs, because the model has a tool to read them again.
	MayPrune bool
	// NeedsVision rules out a fallback that cannot see images.
	NeedsVision bool

	tally     Tally
	spending  protocol.Spending // of the whole log, as of the last call
	turnState providers.Turn
	// compactionStalled says that a summary has not made enough room, so the next one waits until a call
	// would not fit at all.
	compactionStalled bool
	// needsWholeLimit says that a lowered output limit has cut a reply, so none is lowered again.
	needsWholeLimit bool
	// refusals counts the rate limits hit in a row. servedAtRefusal is how many calls had been served at the last.
	refusals, servedAtRefusal int
}

// Limits say what may be spent.
type Limits struct {
	Caps budget.Caps
	// Catalog has each provider's allow_credits and max_concurrent.
	Catalog *catalog.Catalog
}

// request returns Base as it is for a model.
func (c *Caller) request(model *providers.Model) llm.Request {
	request := c.Base
	request.Tools = c.Tools(model)
	return request
}

// providerEntry returns a model's provider as it is configured now.
func (c *Caller) providerEntry(model *providers.Model) *catalog.Provider {
	return cmp.Or(c.Limits().Catalog.Provider(model.Provider), c.Setup.Catalog.Provider(model.Provider))
}

// A Tally is what a Caller has done.
type Tally struct {
	Calls []protocol.Call
	Sum   store.Sum
	// LastModel is the model that Open was last asked for.
	LastModel string
	// OutputCapped says that the last call's output limit was lowered to fit a budget.
	OutputCapped bool
}

// Tally returns the calls so far.
func (c *Caller) Tally() Tally { return c.tally }

func (c *Caller) warn(code, message string) {
	c.Sink.Notify(&protocol.SessionWarning{Code: code, Message: message})
}
