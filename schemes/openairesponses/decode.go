package openairesponses

import (
	"io"
	"iter"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

type event struct {
	Type         string         `json:"type"`
	Index        int            `json:"output_index"`
	SummaryIndex int            `json:"summary_index"`
	Delta        wire.Text      `json:"delta"`
	Arguments    wire.Text      `json:"arguments"`
	Input        wire.Text      `json:"input"`
	Item         item           `json:"item"`
	Response     response       `json:"response"`
	Error        jsontext.Value `json:"error"`
}

type item struct {
	Type      string     `json:"type"`
	ID        string     `json:"id"`
	Status    string     `json:"status"`
	Phase     string     `json:"phase"`
	Summary   []itemPart `json:"summary"`
	Content   []itemPart `json:"content"`
	Encrypted string     `json:"encrypted_content"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Namespace string     `json:"namespace"`
	Arguments wire.Text  `json:"arguments"`
	Input     wire.Text  `json:"input"`
}

type itemPart struct {
	Type    string    `json:"type"`
	Text    wire.Text `json:"text"`
	Refusal wire.Text `json:"refusal,omitzero"`
}

type response struct {
	ID         string         `json:"id"`
	Model      string         `json:"model"`
	Status     string         `json:"status"`
	EndTurn    *bool          `json:"end_turn"`
	Output     []item         `json:"output"`
	Error      jsontext.Value `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached  int `json:"cached_tokens"`
			Written int `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

type decoder struct {
	reply *wire.Reply
	event event
	// blocks go by output index, since some gateways change an item's id from event to event.
	blocks map[int]*wire.Block
	// summary is the index of the summary part that is being streamed.
	summary int
	// record is nil unless the reply comes over a WebSocket.
	record *record
}

func (*scheme) Decode(status int, header http.Header, body io.Reader) iter.Seq2[llm.Event, error] {
	return decode(status, header, body, nil)
}

func decode(status int, header http.Header, body io.Reader, r *record) iter.Seq2[llm.Event, error] {
	events := wire.Decode(status, header, body, func(reply *wire.Reply) wire.Decoder {
		return &decoder{reply: reply, blocks: map[int]*wire.Block{}, record: r}
	})
	return withQuota(header, events)
}

func (d *decoder) Event(data []byte) error {
	d.event = event{}
	e := &d.event
	if err := wire.Unmarshal(data, e); err != nil {
		return wire.SkipUnknown(data, err, mustBeRead)
	}
	switch e.Type {
	case "response.created":
		d.record.begin(e.Response.ID)
		d.reply.Model(e.Response.Model)
	case limitsEvent:
		d.reply.Quota(d.record.limits(data))
	case "response.output_item.added":
		d.begin(e.Index, &e.Item)
	case "response.output_text.delta", "response.refusal.delta":
		d.add(e.Index, llm.BlockText, e.Delta)
	case "response.reasoning_text.delta":
		d.add(e.Index, llm.BlockThinking, e.Delta)
	case "response.reasoning_summary_text.delta":
		d.addSummary(e)
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		if b := d.blocks[e.Index]; b != nil && b.Type == llm.BlockToolUse {
			d.reply.Add(b, e.Delta)
		}
	case "response.function_call_arguments.done", "response.custom_tool_call_input.done":
		if b := d.blocks[e.Index]; b != nil && b.Type == llm.BlockToolUse && b.Empty() {
			d.reply.Add(b, e.Arguments+e.Input)
		}
	case "response.output_item.done":
		d.end(e.Index, &e.Item)
	case "response.completed", "response.done", "response.incomplete", "response.failed":
		if !d.record.isStale(e.Response.ID) {
			return d.finish(strings.TrimPrefix(e.Type, "response."), &e.Response)
		}
	default:
		if e.Type == "error" || wire.Present(e.Error) {
			return wire.Failure(data)
		}
	}
	return nil
}

func (*decoder) End() {}

func (d *decoder) Whole(data []byte) error {
	var r response
	if wire.Unmarshal(data, &r) != nil || r.Output == nil || r.Status == "queued" || r.Status == "in_progress" {
		return nil
	}
	return d.finish(r.Status, &r)
}

// mustBeRead is true of the events without which the reply would be wrong.
func mustBeRead(typ string) bool {
	switch typ {
	case "error", "response.completed", "response.done", "response.incomplete", "response.failed":
		return true
	}
	return strings.HasPrefix(typ, "response.") && (strings.HasSuffix(typ, ".delta") || strings.Contains(typ, ".output_item."))
}

func (d *decoder) begin(index int, it *item) {
	d.stop(index)
	switch it.Type {
	case "reasoning":
		d.blocks[index], d.summary = d.reply.Start(llm.BlockThinking), 0
	case "function_call":
		d.blocks[index] = d.reply.StartTool(it.CallID, it.Name)
	case "custom_tool_call":
		d.blocks[index] = d.reply.StartPlainTool(it.CallID, it.Name)
	}
}

func (d *decoder) add(index int, typ llm.BlockType, text wire.Text) {
	if text != "" {
		b := d.reply.Continue(d.blocks[index], typ)
		d.blocks[index] = b
		d.reply.Add(b, text)
	}
}

// addSummary gives each part of a summary its own block, since nothing else separates them.
func (d *decoder) addSummary(e *event) {
	if e.Delta != "" && e.SummaryIndex != d.summary {
		d.summary = e.SummaryIndex
		d.stop(e.Index)
	}
	d.add(e.Index, llm.BlockThinking, e.Delta)
}

func (d *decoder) stop(index int) {
	d.reply.Stop(d.blocks[index])
	delete(d.blocks, index)
}

// end closes an item. Its content counts if no deltas brought it.
func (d *decoder) end(index int, it *item) {
	d.record.add(index, it)
	if d.blocks[index] == nil {
		d.begin(index, it)
	}
	if b := d.blocks[index]; b == nil || b.Empty() {
		d.fill(index, it)
	}
	b := d.blocks[index]
	if b == nil {
		return
	}
	if b.Type == llm.BlockToolUse && it.Status == "incomplete" {
		b.Cut = true
		return
	}
	m := memo{ID: it.ID, Phase: it.Phase}
	if it.Type == "reasoning" {
		m.Summary, m.Content, m.Encrypted = it.Summary, it.Content, it.Encrypted
		if m.Encrypted == "" {
			m.ID, m.Summary = "", nil // nothing is stored, so the id would not be found
		}
	}
	b.Opaque = string(wire.Marshal(m))
	// Plain text does not show that it is whole. If its item does not say so, the end of the reply decides.
	if it.Type != "custom_tool_call" || it.Status == "completed" {
		d.stop(index)
	}
}

func (d *decoder) fill(index int, it *item) {
	switch it.Type {
	case "function_call":
		d.reply.Add(d.blocks[index], it.Arguments)
	case "custom_tool_call":
		d.reply.Add(d.blocks[index], it.Input)
	case "message":
		for _, p := range it.Content {
			d.add(index, llm.BlockText, p.Text+p.Refusal)
		}
	case "reasoning":
		parts := it.Summary
		if len(parts) == 0 {
			parts = it.Content
		}
		for _, p := range parts {
			d.add(index, llm.BlockThinking, p.Text)
		}
	}
}

func (d *decoder) finish(ending string, r *response) error {
	streamed := d.reply.Started()
	for i := range r.Output {
		if !streamed || d.blocks[i] != nil && ending == "completed" {
			d.end(i, &r.Output[i])
		}
	}
	d.reply.Model(r.Model)
	d.reply.Usage(llm.Usage{
		InputTokens: r.Usage.Input, OutputTokens: r.Usage.Output, ReasoningTokens: r.Usage.OutputDetails.Reasoning,
		CacheReadTokens: r.Usage.InputDetails.Cached, CacheWriteTokens: r.Usage.InputDetails.Written,
	})
	switch {
	case ending == "failed" || r.Status == "failed":
		return wire.Failure(r.Error)
	case r.Incomplete.Reason == "max_output_tokens":
		d.reply.Finish(llm.FinishLength)
	case r.Incomplete.Reason == "content_filter":
		d.reply.Finish(llm.FinishContentFilter)
	case ending == "incomplete" || r.Status == "incomplete" || r.Status == "cancelled":
		return llm.Errorf(llm.KindStream, "the provider left the reply incomplete (reason %q)", r.Incomplete.Reason)
	default:
		d.record.complete(r.ID)
		d.reply.End(llm.Finish{Reason: llm.FinishStop, Continues: r.EndTurn != nil && !*r.EndTurn})
	}
	return nil
}
