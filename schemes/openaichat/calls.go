package openaichat

import (
	"cmp"
	"slices"
	"strings"

	"yoi/schemes/internal/wire"
)

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments wire.Text `json:"arguments"`
	} `json:"function"`
	Extra extraContent `json:"extra_content"`
}

// A call stays open until the reply ends, since the deltas of several may interleave.
type call struct {
	index     *int
	id        string
	signature string
	// block is nil until the name has come, and early holds the arguments until then.
	block *wire.Block
	early wire.Text
}

func (c *call) whole() bool { return c.block != nil && c.block.Whole() }

func (d *decoder) addCall(delta *callDelta) {
	if delta.ID == "null" { // what Mistral's SDK fills in
		delta.ID = ""
	}
	c := d.continued(delta)
	if c == nil {
		c = &call{index: delta.Index}
		d.calls = append(d.calls, c)
	}
	c.id, c.signature = cmp.Or(c.id, delta.ID), cmp.Or(delta.Extra.Google.Signature, c.signature)
	c.early += delta.Function.Arguments
	if c.block == nil && delta.Function.Name != "" {
		d.stopProse()
		c.block = d.reply.StartTool(c.id, delta.Function.Name)
	}
	if c.block != nil {
		d.reply.Add(c.block, c.early)
		c.early, c.block.Opaque = "", c.signature
	}
}

// continued returns the call that a delta belongs to, or nil if it starts one. Servers leave out, repeat
// and reuse both ids and indexes, so neither decides alone.
func (d *decoder) continued(delta *callDelta) *call {
	named := delta.Function.Name != ""
	atIndex := func(c *call) bool { return delta.Index == nil || c.index == nil || *c.index == *delta.Index }
	hasID := func(c *call) bool { return delta.ID != "" && c.id == delta.ID }

	c := d.lastCall(func(c *call) bool { return hasID(c) && atIndex(c) })
	if c == nil && !named {
		c = d.lastCall(hasID)
	}
	if c == nil {
		c = d.lastCall(atIndex)
		if c != nil && delta.ID != "" && c.id != "" && (named || delta.Function.Arguments == "" || c.whole()) {
			return nil // a new id
		}
	}
	if c != nil && named && strings.HasPrefix(string(delta.Function.Arguments), "{") && c.whole() {
		return nil // a second input
	}
	return c
}

func (d *decoder) lastCall(match func(*call) bool) *call {
	for _, c := range slices.Backward(d.calls) {
		if match(c) {
			return c
		}
	}
	return nil
}

func (d *decoder) callsAreWhole() bool {
	return d.lastCall(func(c *call) bool { return !c.whole() }) == nil
}

func (d *decoder) hasNamelessCall() bool {
	return d.lastCall(func(c *call) bool { return c.early != "" }) != nil
}
