package tests

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"yoi/catalog"
	"yoi/llm"
	"yoi/providers"
	"yoi/tests/fake"
)

// Each history is made by really calling the fake as a mix of models, then spoilt as crashes, cancels and
// imports spoil one. The fake's checker shares no code with the schemes.
func TestAnyHistoryFitsAnyModel(t *testing.T) {
	w := newSerialWorld(t)
	names := []string{
		"anthropic/claude-opus-5-5", "anthropic/claude-haiku-4-5", "openai/gpt-6.2-sol", "gemini/gemini-4-argon", "gemini/gemini-2.5-flash",
		"openrouter/anthropic/claude-sonnet-5.5", "deepseek/deepseek-v4-pro", "mistral/mistral-large-4", "groq/openai/gpt-oss-20b",
	}
	w.builtin("anthropic", "openai", "gemini", "openrouter", "deepseek", "mistral", "groq")
	w.fake.Configure(func(o *fake.Options) { o.NoRecord = true })
	t.Setenv("TEST_KEY", "test-key")
	entries, err := catalog.Load(w.config)
	must(t, err)
	registry := providers.New(entries, providers.Options{})
	seeded(t, func(t *rapid.T) {
		request := llm.Request{Session: "0d7c3f5e-0000-4000-8000-000000000000", System: rapid.SampledFrom([]string{"", " ", "Be brief."}).Draw(t, "system")}
		if rapid.IntRange(0, 4).Draw(t, "tools") > 0 {
			request.Tools = []llm.Tool{{Name: "lookup", InputSchema: `{"type":"object"}`}}
		}
		fit := func(name string) *providers.Call {
			model, err := registry.Model(t.Context(), name, false)
			if err != nil {
				t.Fatal(err)
			}
			request.Reasoning = &llm.ReasoningControl{Effort: rapid.SampledFrom(append(llm.Efforts(), "")).Draw(t, "effort")}
			fitted, _, _ := model.Fit(request)
			call, err := model.NewCall(fitted)
			if err != nil {
				t.Fatal(err)
			}
			url, _, body := call.Preview()
			if err := fake.Check(entries.Provider(model.Provider).Scheme, strings.TrimPrefix(url, w.fake.URL), body); err != nil {
				t.Fatalf("%s: %v\n%s", name, err, body)
			}
			return call
		}
		for step := range rapid.IntRange(0, 8).Draw(t, "steps") {
			if rapid.Bool().Draw(t, "user speaks") || step == 0 {
				request.Messages = append(request.Messages, randomMessage(t))
			}
			name := rapid.SampledFrom(names).Draw(t, "issuer")
			w.script(randomReply(t))
			request.Messages = append(request.Messages, answered(t, fit(name), name, step)...)
		}
		for _, name := range names {
			fit(name)
		}
	})
}

func randomContent(t *rapid.T) []llm.Block {
	image, _ := llm.Image(pngData(1))
	file := llm.Block{Type: llm.BlockText, File: &llm.FileRange{Path: "empty.txt"}}
	return rapid.SliceOfN(rapid.SampledFrom([]llm.Block{llm.Text("Hello"), llm.Text(""), llm.Text(" \n"), image, file}), 0, 3).Draw(t, "content")
}

func randomMessage(t *rapid.T) llm.Message {
	return rapid.SampledFrom([]llm.Message{
		{Role: llm.RoleUser, Content: randomContent(t)},
		{Role: llm.RoleUser, Content: []llm.Block{llm.Text("Go on")}},
		{Role: llm.RoleAssistant, Content: []llm.Block{{Type: llm.BlockThinking, Text: "Imported"}, llm.Text("Imported")}},
		{Role: llm.RoleAssistant, Content: []llm.Block{{Type: llm.BlockToolUse, ToolCallID: "functions.read:0", Name: "a b", Input: "{}"}}},
		{Role: llm.RoleTool, Content: []llm.Block{{Type: llm.BlockToolResult, ToolCallID: "orphan"}}},
	}).Draw(t, "message")
}

func randomReply(t *rapid.T) fake.Reply {
	reply := fake.Reply{Thinking: rapid.SampledFrom([]string{"", "Let me think"}).Draw(t, "thinking"), Text: rapid.SampledFrom([]string{"", " ", "An answer"}).Draw(t, "text")}
	for _, id := range rapid.SliceOfN(rapid.SampledFrom([]string{"", "same", "functions.lookup:0"}), 0, 3).Draw(t, "calls") {
		reply.ToolCalls = append(reply.ToolCalls, fake.ToolCall{ID: id, Name: "lookup", Input: "{}"})
	}
	if rapid.IntRange(0, 3).Draw(t, "cut") == 0 {
		reply.Fault, reply.After = fake.Cut, rapid.IntRange(0, 6).Draw(t, "after")
	}
	return reply
}

// answered returns a call's reply, kept as a cancel keeps it if it was cut, and results for some of its tool uses.
func answered(t *rapid.T, call *providers.Call, issuer string, step int) []llm.Message {
	var blocks []llm.Block
	for event := range call.Events(t.Context()) {
		switch e := event.(type) {
		case llm.BlockStart:
			blocks = append(blocks, llm.Block{Type: e.Type, Name: e.Name, IssuedID: e.IssuedID, Unfinished: true})
		case llm.BlockDelta:
			blocks[e.Index].Text += e.Delta
		case llm.BlockStop:
			blocks[e.Index].Opaque, blocks[e.Index].Unfinished = e.Opaque, false
		}
	}
	messages := []llm.Message{{Role: llm.RoleAssistant, Issuer: issuer}}
	for i, b := range blocks {
		if b.Type == llm.BlockToolUse {
			if b.ToolCallID, b.Input, b.Text = fmt.Sprint("call_", step, "_", i), "{}", ""; b.Unfinished {
				continue
			}
			result := llm.Block{Type: llm.BlockToolResult, ToolCallID: b.ToolCallID, Content: randomContent(t), IsError: rapid.Bool().Draw(t, "error")}
			if rapid.IntRange(0, 3).Draw(t, "answered") > 0 {
				messages = append(messages, llm.Message{Role: llm.RoleTool, Content: []llm.Block{result}})
			}
		}
		messages[0].Content = append(messages[0].Content, b)
	}
	return messages
}

func seeded(t *testing.T, property func(*rapid.T)) {
	must(t, flag.Set("rapid.seed", "1"))
	must(t, flag.Set("rapid.nofailfile", "true"))
	must(t, flag.Set("rapid.checks", fmt.Sprint(rounds(300, 10000))))
	rapid.Check(t, property)
}
