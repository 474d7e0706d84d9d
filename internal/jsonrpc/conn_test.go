package jsonrpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

type echo struct{}

func (echo) Urgent(string) bool { return false }
func (echo) Stop()              {}

func (echo) Handle(r *Request) {
	if r.Method == "panic" {
		panic("on purpose")
	}
	r.Reply(r.Method, nil)
}

func serve(t *testing.T, input string) string {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	var out bytes.Buffer
	NewConn(Withdrawal{}).Serve(t.Context(), strings.NewReader(input), &out, echo{})
	return out.String()
}

func TestAPanicFailsOnlyItsRequest(t *testing.T) {
	got := serve(t, `[{"jsonrpc":"2.0","id":1,"method":"panic"},{"jsonrpc":"2.0","id":2,"method":"fine"}]`)
	want := `[{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"internal error: on purpose"}},{"jsonrpc":"2.0","id":2,"result":"fine"}]` + "\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestNotificationsGetNoReply(t *testing.T) {
	if got := serve(t, `{"jsonrpc":"2.0","method":"panic"}`+"\n"+`[{"jsonrpc":"2.0","method":"a"}]`); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestAReplyShowsNULsButKeepsItsID(t *testing.T) {
	got := serve(t, `{"jsonrpc":"2.0","id":"\u0000","method":"\u0000\u0000 \\u0000 \\\u0000 \\\\u0000\u0000"}`)
	if want := `{"jsonrpc":"2.0","id":"\u0000","result":"␀␀ \\u0000 \\␀ \\\\u0000␀"}` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnOversizeBodyIsSkipped(t *testing.T) {
	f := framer{in: bufio.NewReader(strings.NewReader("Content-Length: 31\r\n\r\n" + strings.Repeat("x", 31) + "Content-Length: 2\r\n\r\n{}")), limit: 30, onHeaders: func() {}}
	if _, err := f.next(); err == nil || !strings.Contains(err.Error(), "larger than") {
		t.Errorf("got %v", err)
	}
	if body, err := f.next(); string(body) != "{}" || err != nil {
		t.Errorf("got %q, %v", body, err)
	}
}

// Whatever comes in, only well-framed JSON goes out, and in line framing the next request is still answered.
// Input that starts as UTF-16 gets its one error instead.
func FuzzFraming(f *testing.F) {
	const request = `{"jsonrpc":"2.0","id":"last","method":"last"}`
	for _, seed := range []string{
		request, "[" + request + ",1,{}]", "Content-Length: 2\r\n\r\n{}", "content-length:-1\n\n", "\uFEFF\r\n", `{"jsonrpc":"2.0","id":1,"result":1}`,
		`{"jsonrpc":"2.0","id":1,"error":"x"}`, `{"jsonrpc":"2.0","id":"\ud800","method":"\ud800"}`, "Content-Length: 99999999999\n\n",
		"\x000\x00",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		output := serve(t, input+"\n"+request+"\n")
		replies := framer{in: bufio.NewReader(strings.NewReader(output)), limit: MaxMessageBytes, onHeaders: func() {}}
		for reply, err := replies.next(); !errors.Is(err, io.EOF); reply, err = replies.next() {
			if err != nil || !jsontext.Value(reply).IsValid(jsontext.AllowInvalidUTF8(true)) {
				t.Fatalf("%v in %q", err, output)
			}
		}
		wide := strings.Count(output, "\n") == 1 && strings.Contains(output, "the input is UTF-16")
		if !wide && !strings.Contains(strings.ToLower(input), "content-") && !strings.HasSuffix(output, `"result":"last"}`+"\n") {
			t.Fatalf("the last request was not answered: %q", output)
		}
	})
}
