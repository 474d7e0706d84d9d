package schemes_test

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"yoi/llm"
	"yoi/schemes/openairesponses"
)

func newThread(t *testing.T) (llm.Scheme, llm.Thread) {
	scheme, err := openairesponses.New(openairesponses.Options{WebSocket: true, CustomTools: true})
	if err != nil {
		t.Fatal(err)
	}
	return scheme, scheme.(llm.Threader).NewThread()
}

func TestAThreadGoesOnOnlyFromAReplyThatItKnowsWhole(t *testing.T) {
	const (
		created = `{"type":"response.created","response":{"id":"r"}}`
		first   = `{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":"A"}]}}`
		done    = `{"type":"response.completed","response":{"id":"r"}}`
	)
	for name, c := range map[string]struct {
		events []string
		want   int // the input items of the next message
	}{
		"a whole reply":      {[]string{created, first, done}, 1},
		"no id":              {[]string{first, `{"type":"response.completed"}`}, 3},
		"another's end":      {[]string{created, first, strings.Replace(done, `"r"`, `"s"`, 1)}, 3},
		"only deltas":        {[]string{created, `{"type":"response.output_text.delta","delta":"A"}`, done}, 3},
		"an unknown item":    {[]string{created, first, `{"type":"response.output_item.done","output_index":1,"item":{"type":"web_search_call"}}`, done}, 3},
		"unsigned reasoning": {[]string{created, first, `{"type":"response.output_item.done","output_index":1,"item":{"type":"reasoning"}}`, done}, 3},
		"other words":        {[]string{created, strings.Replace(first, `"A"`, `"B"`, 1), done}, 3},
	} {
		scheme, thread := newThread(t)
		// The schema has the text with which the input starts.
		request := &llm.Request{Model: "m", Tools: []llm.Tool{{Name: "t", InputSchema: `{"type":"object","default":{"a":1,"input":[1]}}`}}}
		frame := func(roles ...llm.Role) gjson.Result {
			for _, role := range roles {
				request.Messages = append(request.Messages, llm.Message{Role: role, Content: []llm.Block{llm.Text("A")}})
			}
			encoded, _ := scheme.Encode(request)
			return gjson.ParseBytes(thread.Frame(encoded.Body, nil))
		}
		frame(llm.RoleUser)
		for _, err := range thread.Decode(http.StatusOK, http.Header{}, strings.NewReader("data: "+strings.Join(c.events, "\n\ndata: "))) {
			if err != nil {
				t.Fatal(name, err)
			}
		}
		if next := frame(llm.RoleAssistant, llm.RoleUser); len(next.Get("input").Array()) != c.want || next.Get("previous_response_id").Exists() != (c.want == 1) {
			t.Errorf("after %s, the message is %s", name, next.Raw)
		}
	}
}

func TestAPlansLimitsAreReadFromASocketsFirstEvent(t *testing.T) {
	scheme, thread := newThread(t)
	header := http.Header{}
	status := thread.Preface([]byte(`{"type":"codex.rate_limits",
		"rate_limits":{"limit_reached":true,"primary":{"used_percent":99,"window_minutes":300,"reset_at":2000000000},"secondary":null},
		"additional_rate_limits":{"GPT-6 Astra":{"primary":null,"secondary":{"used_percent":7,"window_minutes":10080,"reset_after_seconds":60}}},
		"credits":{"has_credits":true,"unlimited":false,"balance":null}}`), header)
	quota := scheme.(llm.QuotaReader).QuotaOf(header, "m")
	if status != 0 || quota == nil || len(quota.Windows) != 2 || !quota.Credits.Available || quota.Credits.Balance != nil {
		t.Fatalf("status %d, quota %+v", status, quota)
	}
	if w := quota.Windows[0]; w.UsedPercent != 100 || w.Label != "5 h" || w.ResetsAt.Unix() != 2000000000 {
		t.Errorf("the plan's window is %+v", w)
	}
	if w := quota.Windows[1]; w.UsedPercent != 7 || w.Family != "gpt-6-astra" || w.ResetsAt.IsZero() {
		t.Errorf("the family's window is %+v", w)
	}
}

func TestOfTwoFullWindowsTheLaterResetCounts(t *testing.T) {
	for _, resets := range [][]string{{"2000000000", "1900000000"}, {"1900000000", "2000000000"}} {
		scheme, thread := newThread(t)
		header := http.Header{}
		for _, at := range resets {
			thread.Preface([]byte(`{"type":"codex.rate_limits","rate_limits":{"primary":{"used_percent":100,"window_minutes":300,"reset_at":`+at+`}}}`), header)
		}
		if w := scheme.(llm.QuotaReader).QuotaOf(header, "m").Windows; len(w) != 1 || w[0].ResetsAt.Unix() != 2000000000 {
			t.Errorf("after %v, the windows are %+v", resets, w)
		}
	}
}

func TestARequestWrittenOntoTheLastHasTheSameBytes(t *testing.T) {
	if reflect.TypeFor[llm.Block]().NumField() != 20 {
		t.Fatal("if the Responses scheme encodes the new field of a block, its piece must have that field too")
	}
	scheme, _ := newThread(t)
	random := rand.New(rand.NewPCG(1, 9))
	word := func() string { return []string{"a", "b\n"}[random.IntN(2)] }
	request, last, extended := &llm.Request{Model: "m"}, llm.Encoded{}, 0
	for range 3000 {
		for range 1 + random.IntN(3) {
			use := llm.Block{Type: llm.BlockToolUse, ToolCallID: word(), Name: word(), Input: `{"input":"a"}`}
			result := llm.Block{Type: llm.BlockToolResult, ToolCallID: word(), Content: []llm.Block{llm.Text(word()), {Type: llm.BlockImage, Data: "AA"}}}
			request.Messages = append(request.Messages, []llm.Message{
				{Role: llm.RoleUser, Content: []llm.Block{llm.Text(word())}},
				{Role: llm.RoleAssistant, Content: []llm.Block{llm.Text(word()), use}},
				{Role: llm.RoleAssistant, Content: []llm.Block{{Type: llm.BlockThinking}}},
				{Role: llm.RoleTool, Content: []llm.Block{result}},
			}[random.IntN(4)])
		}
		// Any part may change in place.
		m := request.Messages[random.IntN(len(request.Messages))]
		b := &m.Content[random.IntN(len(m.Content))]
		if len(b.Content) > 0 && random.IntN(2) == 0 {
			b = &b.Content[random.IntN(len(b.Content))]
		}
		fields := []*string{&b.Text, &b.ToolCallID, &b.Name, &b.Input, &b.MediaType, &b.Data, &request.System}
		switch n := random.IntN(24); {
		case n < len(fields):
			*fields[n] = word()
		case n == 7:
			b.IsError = !b.IsError
		case n == 8:
			b.Opaque = `{"phase":"final_answer"}`
		case n == 9:
			request.Messages = request.Messages[:random.IntN(len(request.Messages))]
		case n == 10:
			request.Tools = []llm.Tool{{Name: word(), InputSchema: "{}", Grammar: "g"}}
		}
		fresh, _ := newThread(t)
		want, _ := fresh.Encode(request)
		reusing := *request
		reusing.Buffer, reusing.Memo = last.Body, last.Memo
		if last, _ = scheme.Encode(&reusing); string(last.Body) != string(want.Body) {
			t.Fatalf("got %s, want %s", last.Body, want.Body)
		}
		if last.Memo == reusing.Memo {
			extended++
		}
	}
	if extended < 500 {
		t.Errorf("only %d requests were written onto the last", extended)
	}
}

func FuzzSocketPreface(f *testing.F) {
	f.Add([]byte(`{"type":"codex.rate_limits","rate_limits":{"limit_reached":true,"primary":{"used_percent":1e9,"window_minutes":-1}},"additional_rate_limits":{"a b":{}}}`))
	f.Add([]byte(`{"type":"error","status":429,"headers":{"retry-after":1},"error":{"code":"rate_limit_exceeded"}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		scheme, thread := newThread(t)
		header := http.Header{}
		if status := thread.Preface(message, header); status != 0 && status != http.StatusOK && (status < 400 || status > 599) {
			t.Errorf("the status is %d", status)
		}
		if _, err := json.Marshal(scheme.(llm.QuotaReader).QuotaOf(header, "m")); err != nil {
			t.Errorf("the quota cannot be stored: %v", err)
		}
	})
}
