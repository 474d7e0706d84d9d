package oracle

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"google.golang.org/genai"

	"yoi/tests/fake"
)

// scripted is the reply that each SDK must put together again.
func scripted() fake.Reply {
	return fake.Reply{
		Thinking: "Two files to read.", Text: "Reading them, 読みます.",
		ToolCalls: []fake.ToolCall{{ID: "call_a", Name: "read", Input: `{"path":"a"}`}, {ID: "call_b", Name: "read", Input: `{"path":"b"}`}},
		Usage:     &fake.Usage{Input: 100, Output: 20, CacheRead: 60, Reasoning: 5},
	}
}

func serve(t *testing.T) *fake.Server {
	t.Setenv("HOME", t.TempDir())
	s := fake.New(fake.Options{Key: "key", PageSize: 2, Models: []fake.Model{{ID: "a"}, {ID: "b"}, {ID: "c"}}})
	t.Cleanup(s.Close)
	s.Script(scripted())
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		gotText, _ := json.Marshal(got)
		wantText, _ := json.Marshal(want)
		t.Errorf("got  %s\nwant %s", gotText, wantText)
	}
}

func usage[N int32 | int64](input, output, cacheRead, reasoning N) *fake.Usage {
	return &fake.Usage{Input: int(input), Output: int(output), CacheRead: int(cacheRead), Reasoning: int(reasoning)}
}

func TestAnthropicSDKReadsTheFake(t *testing.T) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(serve(t).URL), anthropicoption.WithAPIKey("key"))
	params := anthropic.MessageNewParams{Model: "a", MaxTokens: 99, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("hi"))}}
	read := func() (message anthropic.Message) {
		stream := client.Messages.NewStreaming(t.Context(), params)
		for stream.Next() {
			must(t, message.Accumulate(stream.Current()))
		}
		must(t, stream.Err())
		return message
	}
	message := read()
	u := message.Usage
	got := fake.Reply{Usage: usage(u.InputTokens+u.CacheReadInputTokens, u.OutputTokens, u.CacheReadInputTokens, u.OutputTokensDetails.ThinkingTokens)}
	var results []anthropic.ContentBlockParamUnion
	for _, block := range message.Content {
		got.Thinking += block.Thinking
		got.Text += block.Text
		if block.Type == "tool_use" {
			got.ToolCalls = append(got.ToolCalls, fake.ToolCall{ID: block.ID, Name: block.Name, Input: string(block.Input)})
			results = append(results, anthropic.NewToolResultBlock(block.ID, "done", false))
		}
	}
	equal(t, got, scripted())
	equal(t, message.StopReason, anthropic.StopReasonToolUse)

	params.Messages = append(params.Messages, message.ToParam(), anthropic.NewUserMessage(results...))
	equal(t, read().StopReason, anthropic.StopReasonEndTurn)

	var ids []string
	for pages := client.Models.ListAutoPaging(t.Context(), anthropic.ModelListParams{}); pages.Next(); {
		ids = append(ids, pages.Current().ID)
	}
	equal(t, ids, []string{"a", "b", "c"})
}

func openAI(t *testing.T) *openai.Client {
	return new(openai.NewClient(openaioption.WithBaseURL(serve(t).URL+"/v1"), openaioption.WithAPIKey("key")))
}

func TestOpenAISDKReadsTheFakesChat(t *testing.T) {
	stream := openAI(t).Chat.Completions.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
		Model: "a", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("hi")},
		StreamOptions: openai.ChatCompletionStreamOptionsParam{IncludeUsage: openai.Bool(true)},
	})
	var all openai.ChatCompletionAccumulator
	var got fake.Reply
	for stream.Next() {
		chunk := stream.Current()
		equal(t, all.AddChunk(chunk), true)
		for _, choice := range chunk.Choices {
			var thinking string // OpenAI itself has no such field
			json.Unmarshal([]byte(choice.Delta.JSON.ExtraFields["reasoning_content"].Raw()), &thinking)
			got.Thinking += thinking
		}
	}
	must(t, stream.Err())
	u, choice := all.Usage, all.Choices[0]
	got.Text, got.Usage = choice.Message.Content, usage(u.PromptTokens, u.CompletionTokens, u.PromptTokensDetails.CachedTokens, u.CompletionTokensDetails.ReasoningTokens)
	for _, call := range choice.Message.ToolCalls {
		got.ToolCalls = append(got.ToolCalls, fake.ToolCall{ID: call.ID, Name: call.Function.Name, Input: call.Function.Arguments})
	}
	equal(t, got, scripted())
	equal(t, choice.FinishReason, "tool_calls")
}

func TestOpenAISDKReadsTheFakesResponses(t *testing.T) {
	stream := openAI(t).Responses.NewStreaming(t.Context(), responses.ResponseNewParams{Model: "a", Input: responses.ResponseNewParamsInputUnion{
		OfInputItemList: responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("hi", "user")},
	}})
	var got fake.Reply
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case nil:
			t.Errorf("unknown event %s", stream.Current().Type)
		case responses.ResponseReasoningSummaryTextDeltaEvent:
			got.Thinking += event.Delta
		case responses.ResponseTextDeltaEvent:
			got.Text += event.Delta
		case responses.ResponseOutputItemAddedEvent:
			if event.Item.Type == "function_call" {
				got.ToolCalls = append(got.ToolCalls, fake.ToolCall{ID: event.Item.CallID, Name: event.Item.Name})
			}
		case responses.ResponseFunctionCallArgumentsDeltaEvent:
			got.ToolCalls[len(got.ToolCalls)-1].Input += event.Delta
		case responses.ResponseCompletedEvent:
			u := event.Response.Usage
			got.Usage = usage(u.InputTokens, u.OutputTokens, u.InputTokensDetails.CachedTokens, u.OutputTokensDetails.ReasoningTokens)
			equal(t, event.Response.OutputText(), scripted().Text)
			equal(t, event.Response.Output[0].EncryptedContent, fake.Signature(fake.Responses, "a", ""))
		}
	}
	must(t, stream.Err())
	equal(t, got, scripted())
}

func TestGeminiSDKReadsTheFake(t *testing.T) {
	where := genai.HTTPOptions{BaseURL: serve(t).URL, APIVersion: "v1beta"}
	client, err := genai.NewClient(t.Context(), &genai.ClientConfig{APIKey: "key", Backend: genai.BackendGeminiAPI, HTTPOptions: where})
	must(t, err)
	var got fake.Reply
	var step, results []*genai.Part
	for chunk, err := range client.Models.GenerateContentStream(t.Context(), "a", genai.Text("hi"), nil) {
		must(t, err)
		for _, part := range chunk.Candidates[0].Content.Parts {
			switch call := part.FunctionCall; {
			case call != nil:
				input, _ := json.Marshal(call.Args)
				got.ToolCalls = append(got.ToolCalls, fake.ToolCall{ID: call.ID, Name: call.Name, Input: string(input)})
				step = append(step, part)
				results = append(results, &genai.Part{FunctionResponse: &genai.FunctionResponse{ID: call.ID, Name: call.Name, Response: map[string]any{"output": "done"}}})
			case part.Thought:
				got.Thinking += part.Text
			default:
				got.Text += part.Text
			}
		}
		if u := chunk.UsageMetadata; u != nil {
			got.Usage = usage(u.PromptTokenCount, u.CandidatesTokenCount+u.ThoughtsTokenCount, u.CachedContentTokenCount, u.ThoughtsTokenCount)
		}
	}
	equal(t, got, scripted())

	history := append(genai.Text("hi"), genai.NewContentFromParts(step, "model"), genai.NewContentFromParts(results, "user"))
	for _, err := range client.Models.GenerateContentStream(t.Context(), "a", history, nil) {
		must(t, err)
	}

	var names []string
	for model, err := range client.Models.All(t.Context()) {
		must(t, err)
		names = append(names, model.Name)
	}
	equal(t, names, []string{"models/a", "models/b", "models/c"})
}
