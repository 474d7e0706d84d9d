package wire

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// A Reply turns what a decoder finds into events, and sees to it that each block is closed exactly once.
type Reply struct {
	yield func(llm.Event, error) bool
	// over says that the last event is out, or that the consumer has left.
	over bool

	open    []*Block
	started int
	hasCall bool
	model   string
	usage   llm.Usage
}

// A Block is one that a Reply has started.
type Block struct {
	Type llm.BlockType
	// Opaque goes out with the block's stop.
	Opaque string
	// Cut keeps the JSON of a plain tool use from being closed, so that the part cannot pass for the whole.
	Cut bool

	index  int
	filled bool
	tail   Text
	input  jsontext.Value
	// waiting marks a tool use that has ended without whole JSON. Only what follows tells if it was cut.
	waiting bool
	// plain marks a tool use whose text goes out as the inside of a JSON string.
	plain bool
}

// Empty reports whether nothing was added to the block.
func (b *Block) Empty() bool { return !b.filled }

// Whole reports whether a tool use's input is complete JSON.
func (b *Block) Whole() bool { return b.input.IsValid(lenient) }

func (r *Reply) emit(event llm.Event) {
	if !r.over {
		r.over = !r.yield(event, nil)
	}
}

// Start opens a text or thinking block.
func (r *Reply) Start(typ llm.BlockType) *Block { return r.start(llm.BlockStart{Type: typ}) }

// StartTool opens a tool use.
func (r *Reply) StartTool(id, name string) *Block {
	r.hasCall = true
	return r.start(llm.BlockStart{Type: llm.BlockToolUse, IssuedID: id, Name: name})
}

// StartPlainTool opens a tool use whose input comes as plain text. Its deltas make the JSON {"input": "text"}.
func (r *Reply) StartPlainTool(id, name string) *Block {
	b := r.StartTool(id, name)
	r.delta(b, `{"input":"`)
	b.plain = true
	return b
}

func (r *Reply) start(event llm.BlockStart) *Block {
	for _, b := range slices.Clone(r.open) {
		if b.waiting && b.Empty() { // the model went on, so the tool takes no input
			r.stop(b)
		}
	}
	event.Index = r.started
	r.started++
	b := &Block{Type: event.Type, index: event.Index}
	r.open = append(r.open, b)
	r.emit(event)
	return b
}

// Continue returns b if it has the type. Otherwise it stops b, which may be nil, and starts such a block.
func (r *Reply) Continue(b *Block, typ llm.BlockType) *Block {
	if b != nil && b.Type == typ {
		return b
	}
	r.Stop(b)
	return r.Start(typ)
}

// Add adds text to an open block.
func (r *Reply) Add(b *Block, text Text) {
	if text == "" || b.Type == llm.BlockToolUse && !b.plain && b.Empty() && text == "null" {
		return
	}
	b.filled = true
	text, b.tail = (b.tail + text).splitTail()
	r.delta(b, text.String())
}

func (r *Reply) delta(b *Block, text string) {
	if text == "" {
		return
	}
	typ := llm.DeltaText
	switch b.Type {
	case llm.BlockThinking:
		typ = llm.DeltaThinking
	case llm.BlockToolUse:
		if typ = llm.DeltaInputJSON; b.plain {
			quoted := Marshal(text)
			text = string(quoted[1 : len(quoted)-1])
		}
		b.input = append(b.input, text...)
	}
	r.emit(llm.BlockDelta{Index: b.index, Type: typ, Delta: text})
}

// Stop ends a block, if b is not nil.
func (r *Reply) Stop(b *Block) {
	switch {
	case b == nil:
	case b.Type == llm.BlockToolUse && !b.plain && !b.Whole():
		b.waiting = true
	default:
		r.stop(b)
	}
}

func (r *Reply) stop(b *Block) {
	r.delta(b, b.tail.String())
	if b.plain && !b.Cut {
		b.plain = false
		r.delta(b, `"}`)
	}
	r.close(b, llm.BlockStop{Index: b.index, Opaque: b.Opaque})
}

func (r *Reply) close(b *Block, event llm.Event) {
	r.open = slices.DeleteFunc(r.open, func(other *Block) bool { return other == b })
	r.emit(event)
}

// Started reports whether the reply has any block.
func (r *Reply) Started() bool { return r.started > 0 }

// Model reports the model that answers, if that is news.
func (r *Reply) Model(model string) {
	if model != "" && model != r.model {
		r.model = model
		r.emit(llm.Report{Model: model})
	}
}

// Usage reports a count, if that is news, and fills in its total.
func (r *Reply) Usage(usage llm.Usage) {
	usage.TotalTokens = usage.InputTokens + usage.OutputTokens
	if usage != r.usage && usage.TotalTokens > 0 {
		r.usage = usage
		r.emit(llm.Report{Usage: &usage})
	}
}

// Quota reports a plan's state, unless that is nil.
func (r *Reply) Quota(quota *llm.Quota) {
	if quota != nil {
		r.emit(llm.Report{Quota: quota})
	}
}

// Cost reports the provider's own price for the call.
func (r *Reply) Cost(usd float64) { r.emit(llm.Report{CostUSD: &usd}) }

// Finish closes the open blocks and ends the reply. FinishStop becomes FinishToolCalls if a tool was called.
func (r *Reply) Finish(reason llm.FinishReason) { r.End(llm.Finish{Reason: reason}) }

// End is Finish for a provider that says more than the reason.
func (r *Reply) End(finish llm.Finish) {
	reason := finish.Reason
	for len(r.open) > 0 {
		if b := r.open[0]; b.Type == llm.BlockToolUse && reason != llm.FinishStop {
			r.close(b, llm.BlockAbort{Index: b.index, Reason: reason})
		} else {
			r.stop(b)
		}
	}
	if reason == llm.FinishStop && r.hasCall {
		finish.Reason = llm.FinishToolCalls
	}
	r.emit(finish)
	r.over = true
}

func (r *Reply) fail(err error) {
	for _, b := range r.open {
		r.emit(llm.BlockAbort{Index: b.index, Reason: llm.FinishError})
	}
	if !r.over {
		r.yield(nil, err)
	}
}
