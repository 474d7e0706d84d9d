package oracle

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"yoi/llm"
	"yoi/schemes/openairesponses"
	"yoi/tests/fake"
)

const customInput = `{"input":"one \"line\"\n読む\\"}`

// serveCustom returns a fake whose first reply calls the tool "say".
func serveCustom(t *testing.T, unstreamed bool) *fake.Server {
	s := fake.New(fake.Options{Key: "key"})
	t.Cleanup(s.Close)
	s.Script(fake.Reply{Thinking: "Hm.", ToolCalls: []fake.ToolCall{{ID: "call_a", Name: "say", Input: customInput}}, Unstreamed: unstreamed})
	return s
}

func TestACustomCallGoesBackInFieldsThatTheSDKKnows(t *testing.T) {
	scheme, err := openairesponses.New(openairesponses.Options{CustomTools: true})
	must(t, err)
	for _, unstreamed := range []bool{false, true} {
		server, request := serveCustom(t, unstreamed), richRequest(llm.ReasoningEffort, llm.ReasoningControl{Effort: llm.EffortHigh})
		request.Tools = append(request.Tools, llm.Tool{Name: "say", Description: "Say it", Grammar: "start: /(.|\\n)+/"})
		encoded, err := scheme.Encode(request)
		must(t, err)
		reply := send(t, scheme, server.URL+"/v1", encoded)
		equal(t, reply.Content[1].Input, customInput)

		request.Messages = append(request.Messages, reply, llm.Message{Role: llm.RoleTool, Content: []llm.Block{
			{Type: llm.BlockToolResult, ToolCallID: "call_a", Name: "say", Content: request.Messages[0].Content},
		}})
		encoded, err = scheme.Encode(request)
		must(t, err)
		equal(t, unknown("body", decode(t, encoded.Body), reflect.TypeFor[responsesBody]()), []string(nil))
		equal(t, bytes.Contains(encoded.Body, []byte(`"id":"ctc_`)), true)
		send(t, scheme, server.URL+"/v1", encoded)
		seen := server.Requests()[1]
		equal(t, seen.Tools, []string{"read", "say"})
		equal(t, seen.Blocks("tool_use"), []fake.Block{{Type: "tool_use", ID: "call_a", Name: "say", Input: customInput, Custom: true}})
	}
}

func TestOpenAISDKReadsTheFakesCustomCall(t *testing.T) {
	client := openai.NewClient(option.WithBaseURL(serveCustom(t, false).URL+"/v1"), option.WithAPIKey("key"))
	stream := client.Responses.NewStreaming(t.Context(), responses.ResponseNewParams{
		Model: "a", Tools: []responses.ToolUnionParam{responses.ToolParamOfCustom("say")},
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("hi", "user")}},
	})
	var deltas, done, item string
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case nil:
			t.Errorf("unknown event %s", stream.Current().Type)
		case responses.ResponseCustomToolCallInputDeltaEvent:
			deltas += event.Delta
		case responses.ResponseCustomToolCallInputDoneEvent:
			done = event.Input
		case responses.ResponseCompletedEvent:
			item = event.Response.Output[1].AsCustomToolCall().Input
		}
	}
	must(t, stream.Err())
	const want = "one \"line\"\n読む\\"
	equal(t, []string{deltas, done, item}, []string{want, want, want})
}
