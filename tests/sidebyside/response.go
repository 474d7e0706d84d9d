package main

import (
	"bytes"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"sync/atomic"
)

// A response is one answer of the model, rendered as server-sent events.
type response struct {
	id     string
	output string // the finished items, separated by commas
	stream []byte
	cuts   []int // delta i is stream[cuts[i]:cuts[i+1]]
}

type toolCall struct{ id, name, arguments string }

// usage counts tokens. Input includes those that were cached.
type usage struct{ input, cached, output int }

// tinyUsage gives no backend a reason to compact.
var tinyUsage = usage{input: 10, output: 10}

var lastID atomic.Int64

// newID pads its number, so that one id can replace another without moving the cuts.
func newID(prefix string) string { return fmt.Sprintf("%s_%08d", prefix, lastID.Add(1)) }

// render makes a response of a message, if there are deltas, and then the calls.
func render(deltas []string, calls []toolCall, u usage) response {
	r, seq := response{id: newID("resp")}, 0
	var items []string
	event := func(kind, fields string) {
		r.stream = fmt.Appendf(r.stream, "event: response.%s\ndata: {\"type\":\"response.%[1]s\",\"sequence_number\":%d,%s}\n\n", kind, seq, fields)
		seq++
	}
	state := func(status, usage string) string {
		return fmt.Sprintf(`"response":{"id":%q,"object":"response","created_at":1700000000,"model":"m","status":%q,"output":[%s],"usage":%s}`, r.id, status, r.output, usage)
	}
	open := func(item string) {
		event("output_item.added", fmt.Sprintf(`"output_index":%d,"item":%s`, len(items), item))
	}
	finish := func(item string) {
		event("output_item.done", fmt.Sprintf(`"output_index":%d,"item":%s`, len(items), item))
		items = append(items, item)
	}

	event("created", state("in_progress", "null"))
	if len(deltas) > 0 {
		const message = `{"id":%q,"type":"message","role":"assistant","status":%q,"content":[%s]}`
		const part = `{"type":"output_text","text":%q,"annotations":[]}`
		id, text := newID("msg"), strings.Join(deltas, "")
		at := fmt.Sprintf(`"item_id":%q,"output_index":0,"content_index":0`, id)
		open(fmt.Sprintf(message, id, "in_progress", ""))
		event("content_part.added", at+`,"part":`+fmt.Sprintf(part, ""))
		for _, d := range deltas {
			r.cuts = append(r.cuts, len(r.stream))
			event("output_text.delta", at+`,"delta":`+strconv.Quote(d))
		}
		r.cuts = append(r.cuts, len(r.stream))
		event("output_text.done", at+`,"text":`+strconv.Quote(text))
		event("content_part.done", at+`,"part":`+fmt.Sprintf(part, text))
		finish(fmt.Sprintf(message, id, "completed", fmt.Sprintf(part, text)))
	}
	for _, call := range calls {
		const item = `{"id":%q,"type":"function_call","status":%q,"call_id":%q,"name":%q,"arguments":%q}`
		id := newID("fc")
		at := fmt.Sprintf(`"item_id":%q,"output_index":%d`, id, len(items))
		open(fmt.Sprintf(item, id, "in_progress", call.id, call.name, ""))
		event("function_call_arguments.delta", at+`,"delta":`+strconv.Quote(call.arguments))
		event("function_call_arguments.done", at+`,"arguments":`+strconv.Quote(call.arguments))
		finish(fmt.Sprintf(item, id, "completed", call.id, call.name, call.arguments))
	}
	r.output = strings.Join(items, ",")
	event("completed", state("completed", fmt.Sprintf(
		`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		u.input, u.cached, u.output, u.input+u.output)))
	return r
}

func (r response) withNewID() response {
	old := r.id
	r.id = newID("resp")
	r.stream = bytes.ReplaceAll(r.stream, []byte(old), []byte(r.id))
	return r
}

// events yields the JSON of each event in a part of a stream.
func events(stream []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.SplitSeq(stream, []byte("\n")) {
			if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok && !yield(data) {
				return
			}
		}
	}
}
