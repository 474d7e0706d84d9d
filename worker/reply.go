package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

// MaxReplyBytes limits the text of one reply, against a provider that never stops.
const MaxReplyBytes = 32 << 20

// A Reply is what one call brought.
type Reply struct {
	// Content is what belongs in the history: no tool use that was cut.
	Content  []llm.Block
	BlockIDs []string
	Finish   llm.FinishReason
	// Failure is set if Finish is an error.
	Failure *llm.Error
	// Report has the latest of each field.
	Report llm.Report
	// Received estimates the tokens of all that arrived.
	Received int
	// FirstBlock is zero if none came.
	FirstBlock, Duration time.Duration

	cutCall  bool
	badInput map[string]string // tool call id to what the model wrote
}

// collector assembles a Reply.
type collector struct {
	Reply
	call   Call
	prefix string
	began  time.Time
	blocks []*draft
	size   int
}

type draft struct {
	llm.Block
	text   strings.Builder
	closed bool
}

// Collect makes a call, shows its blocks as they come, and ends it. A cancelled call is a Reply, not an error.
func Collect(ctx context.Context, call Call) (*Reply, error) {
	c := &collector{call: call, prefix: strings.ToLower(rand.Text()[:10]), began: time.Now()}
	err := c.read(ctx)
	c.Duration = time.Since(c.began)
	switch {
	case c.Finish != "":
		err = nil
	case ctx.Err() != nil:
		c.Finish, err = llm.FinishCancelled, nil
	default:
		c.Finish, c.Failure = llm.FinishError, asError(err)
	}
	c.assemble()
	return &c.Reply, cmp.Or(call.End(&c.Reply), err)
}

func (c *collector) read(ctx context.Context) (err error) {
	defer Recover(&err) // the call must still be ended and paid for
	for event, err := range c.call.Events(ctx) {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			break
		}
		if c.apply(event); c.size > MaxReplyBytes {
			return &llm.Error{Kind: llm.KindStream, Final: true, Message: fmt.Sprintf("the reply is longer than the limit of %d MiB", MaxReplyBytes>>20)}
		}
	}
	return llm.Errorf(llm.KindStream, "the reply ended early")
}

func (c *collector) apply(event llm.Event) {
	index := 0
	switch e := event.(type) {
	case llm.BlockStart:
		index = c.start(e)
	case llm.BlockDelta:
		index = e.Index
		c.blocks[index].text.WriteString(e.Delta)
		c.size += len(e.Delta)
	case llm.BlockStop:
		index = e.Index
		c.blocks[index].Opaque, c.blocks[index].closed = e.Opaque, true
		c.size += len(e.Opaque)
	case llm.BlockAbort:
		index = e.Index
		c.blocks[index].Unfinished, c.blocks[index].closed = true, true
	case llm.Report:
		r := &c.Report
		*r = llm.Report{Model: cmp.Or(e.Model, r.Model), Usage: cmp.Or(e.Usage, r.Usage), CostUSD: cmp.Or(e.CostUSD, r.CostUSD), Quota: cmp.Or(e.Quota, r.Quota)}
		return
	case llm.Finish:
		c.Finish = e.Reason
		return
	}
	c.call.Show(event, c.BlockIDs[index], &c.blocks[index].Block)
}

func (c *collector) start(e llm.BlockStart) int {
	const blockCost = 1 << 10 // so that empty blocks without end reach the limit too
	c.size += blockCost
	if len(c.blocks) == 0 {
		c.FirstBlock = max(time.Since(c.began), 1)
	}
	id := c.prefix + strconv.Itoa(len(c.blocks))
	b := &draft{Block: llm.Block{Type: e.Type, Name: e.Name, IssuedID: e.IssuedID}}
	if e.Type == llm.BlockToolUse {
		b.ToolCallID = "call_" + id
	}
	c.blocks, c.BlockIDs = append(c.blocks, b), append(c.BlockIDs, id)
	return len(c.blocks) - 1
}

// assemble aborts what is still open, and keeps what can be kept.
func (c *collector) assemble() {
	for i, b := range c.blocks {
		if !b.closed {
			c.apply(llm.BlockAbort{Index: i, Reason: c.Finish})
		}
		text := strings.Clone(b.text.String()) // without the builder's spare room
		c.Received += llm.TextTokens(text)
		switch {
		case b.Type != llm.BlockToolUse:
			b.Text = text
		case b.Unfinished:
			c.cutCall = true
			continue
		default:
			b.Input = c.input(b.ToolCallID, text)
		}
		c.Content = append(c.Content, b.Block)
	}
}

// input returns a tool's input as an object. Broken JSON is never patched up: the call is refused.
func (c *collector) input(toolCallID, text string) string {
	value := jsontext.Value(cmp.Or(strings.TrimSpace(text), "{}"))
	if value.Kind() == '{' && value.Format(jsontext.AllowInvalidUTF8(true)) == nil && shallow(value) {
		return string(value)
	}
	if c.badInput == nil {
		c.badInput = map[string]string{}
	}
	c.badInput[toolCallID] = text
	return "{}"
}

// shallow reports whether a value leaves room to be nested in a request or a notification.
func shallow(value jsontext.Value) bool {
	const maxDepth = 100
	decoder := jsontext.NewDecoder(strings.NewReader(string(value)))
	for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
		if decoder.StackDepth() > maxDepth {
			return false
		}
	}
	return true
}
