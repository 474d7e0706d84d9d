// Package schemes_test holds every scheme to the contract of llm.Scheme.
package schemes_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"yoi/llm"
	"yoi/schemes/anthropic"
	"yoi/schemes/gemini"
	"yoi/schemes/openaichat"
	"yoi/schemes/openairesponses"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

var (
	claude    = must(anthropic.New(anthropic.Options{}))
	google    = must(gemini.New(gemini.Options{}))
	responses = must(openairesponses.New(openairesponses.Options{}))
	chat      = chatWith(openaichat.Options{ReasoningReplay: "reasoning_details", UsageCost: true})

	schemes = map[string]llm.Scheme{"anthropic": claude, "gemini": google, "openai_responses": responses, "openai_chat": chat}
)

func chatWith(opts openaichat.Options) llm.Scheme { return must(openaichat.New(opts)) }

// A reply is all that a response decoded to.
type reply struct {
	blocks []llm.Block
	finish llm.FinishReason
	err    *llm.Error
	llm.Report
}

// decode reads a response and checks the rules that hold for any input.
func decode(t testing.TB, scheme llm.Scheme, status int, header http.Header, body io.Reader) (r reply) {
	t.Helper()
	open := map[int]bool{}
	use := func(index int) *llm.Block {
		if !open[index] {
			t.Fatalf("block %d is not open", index)
		}
		return &r.blocks[index]
	}
	for event, err := range scheme.Decode(status, header, body) {
		if r.finish != "" || r.err != nil {
			t.Fatalf("%v, %v came after the end", event, err)
		}
		if err != nil && (!errors.As(err, &r.err) || r.err.Kind == "" || r.err.Message == "") {
			t.Fatalf("unclassified error %#v", err)
		}
		switch e := event.(type) {
		case llm.BlockStart:
			if e.Index != len(r.blocks) {
				t.Fatalf("block %d started as number %d", e.Index, len(r.blocks))
			}
			open[e.Index] = true
			r.blocks = append(r.blocks, llm.Block{Type: e.Type, Name: e.Name, IssuedID: e.IssuedID})
		case llm.BlockDelta:
			b := use(e.Index)
			if e.Delta == "" || !utf8.ValidString(e.Delta) || string(b.Type) != strings.Replace(string(e.Type), "input_json", "tool_use", 1) {
				t.Fatalf("bad delta %+v in a %s block", e, b.Type)
			}
			b.Text += e.Delta
		case llm.BlockStop:
			use(e.Index).Opaque = e.Opaque
			delete(open, e.Index)
		case llm.BlockAbort:
			use(e.Index).Unfinished = true
			delete(open, e.Index)
		case llm.Report:
			r.note(t, e)
		case llm.Finish:
			r.finish = e.Reason
		}
	}
	if len(open) > 0 || r.finish == "" && r.err == nil {
		t.Fatalf("ended with open blocks %v and finish %q", open, r.finish)
	}
	return r
}

func (r *reply) note(t testing.TB, e llm.Report) {
	if e.Model != "" {
		r.Model = e.Model
	}
	if u := e.Usage; u != nil {
		if r.Usage = u; u.TotalTokens != u.InputTokens+u.OutputTokens {
			t.Fatalf("wrong total in %+v", u)
		}
	}
	if e.CostUSD != nil {
		r.CostUSD = e.CostUSD
	}
	if e.Quota != nil {
		r.Quota = e.Quota
	}
}

// String gives the blocks and the ending, with ! after an aborted block.
func (r reply) String() string {
	var s strings.Builder
	for _, b := range r.blocks {
		name := string(b.Type)
		if b.Type == llm.BlockToolUse {
			name = b.Name
		}
		fmt.Fprintf(&s, "%s(%s)%s ", name, b.Text, map[bool]string{true: "!"}[b.Unfinished])
	}
	if r.err != nil {
		return s.String() + "error:" + string(r.err.Kind)
	}
	return s.String() + string(r.finish)
}

// followUp is the request that sends the reply back.
func (r reply) followUp() *llm.Request {
	answer := llm.Message{Role: llm.RoleAssistant}
	next := llm.Message{Role: llm.RoleUser, Content: []llm.Block{llm.Text("Go on.")}}
	var results []llm.Block
	for i, b := range r.blocks {
		if b.Unfinished || b.Type == llm.BlockText && strings.TrimSpace(b.Text) == "" {
			continue
		}
		if b.Type == llm.BlockToolUse {
			b.ToolCallID, b.Input, b.Text = fmt.Sprint("c", i), "{}", ""
			results = append(results, result(b.ToolCallID, llm.Text("ok")))
			next = llm.Message{Role: llm.RoleTool, Content: results}
		}
		answer.Content = append(answer.Content, b)
	}
	return request(user(llm.Text("hi")), answer, next)
}

func request(messages ...llm.Message) *llm.Request {
	if messages == nil {
		messages = []llm.Message{user(llm.Text("hi"))}
	}
	return &llm.Request{Model: "m", MaxTokens: 2000, Messages: messages}
}

func user(blocks ...llm.Block) llm.Message { return llm.Message{Role: llm.RoleUser, Content: blocks} }
func assistant(blocks ...llm.Block) llm.Message {
	return llm.Message{Role: llm.RoleAssistant, Content: blocks}
}
func results(blocks ...llm.Block) llm.Message {
	return llm.Message{Role: llm.RoleTool, Content: blocks}
}
func call(id string) llm.Block {
	return llm.Block{Type: llm.BlockToolUse, ToolCallID: id, Name: "f", Input: "{}"}
}
func result(id string, content ...llm.Block) llm.Block {
	return llm.Block{Type: llm.BlockToolResult, ToolCallID: id, Name: "f", Content: content}
}

// stream frames each line as an event.
func stream(lines string) string {
	var s strings.Builder
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		s.WriteString("data: " + strings.TrimSpace(line) + "\n\n")
	}
	return s.String()
}

func decodeText(t testing.TB, scheme llm.Scheme, body string) reply {
	t.Helper()
	return decode(t, scheme, 200, nil, strings.NewReader(body))
}

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("missing %s\nin %s", want, got)
		}
	}
}
