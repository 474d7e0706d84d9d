package conform_test

import (
	"strings"
	"testing"

	"yoi/tests/conform"
)

func rpc(members string) string { return `{"jsonrpc":"2.0",` + members + `}` }

func notification(method, members string) string {
	return rpc(`"method":"` + method + `","params":{"sessionId":"s","seq":1,` + members + `}`)
}

func TestChecker(t *testing.T) {
	steer := func(content string) string {
		return rpc(`"id":1,"method":"session/steer","params":{"sessionId":"s","content":` + content + `}`)
	}
	accepted, empty := rpc(`"id":1,"result":{"accepted":true}`), rpc(`"id":1,"result":{}`)
	created := rpc(`"id":1,"result":{"sessionId":"s","model":"a/b","billing":"local"}`)
	for name, c := range map[string]struct{ sent, received, problem string }{
		"a result":              {steer(`"hi"`), accepted, ""},
		"a batch":               {"[7," + steer(`[{"type":"file","path":"a"}]`) + "]", "[" + accepted + "]", ""},
		"no params":             {rpc(`"id":1,"method":"shutdown"`), empty, ""},
		"Lua's params":          {rpc(`"id":1,"method":"session/create","params":{"budget":[],"model":null,"tools":[{"name":"a","inputSchema":[]}]}`), created, ""},
		"garbage":               {"{", rpc(`"id":null,"error":{"code":-32700,"message":"no"}`), ""},
		"a withdrawal":          {"", rpc(`"method":"$/cancelRequest","params":{"id":1}`), ""},
		"a request":             {"", rpc(`"id":1,"method":"fs/read","params":{"sessionId":"s","path":"/a"}`), ""},
		"parts":                 {"", notification("turn/start", `"content":[{"type":"text","text":"a"}]`), ""},
		"an unasked result":     {"", accepted, "no open request"},
		"a second result":       {steer(`"hi"`), "[" + accepted + "," + accepted + "]", "no open request"},
		"a missing member":      {steer(`"hi"`), empty, "missing properties"},
		"an extra member":       {steer(`"hi"`), rpc(`"id":1,"result":{"accepted":true,"more":1}`), "additional properties"},
		"a member of Empty":     {rpc(`"id":1,"method":"exit"`), accepted, "additional properties"},
		"bad params taken":      {steer(`[{"type":"text"}]`), accepted, "took params"},
		"an unknown method":     {"", notification("turn/pause", `"a":1`), "additional properties"},
		"a string going out":    {"", notification("turn/start", `"content":"a"`), "array"},
		"another part's member": {"", notification("turn/start", `"content":[{"type":"text","text":"a","path":"b"}]`), "anyOf"},
		"an unknown kind":       {"", rpc(`"id":1,"error":{"code":-32000,"message":"no","data":{"kind":"odd"}}`), "enum"},
		"a result and an error": {steer(`"hi"`), rpc(`"id":1,"result":{},"error":{}`), "no JSON-RPC message"},
		"invalid UTF-8":         {"", notification("call/start", "\"model\":\"\xff\""), "UTF-8"},
	} {
		t.Run(name, func(t *testing.T) {
			checker := conform.New()
			checker.Sent([]byte(c.sent))
			err := checker.Received([]byte(c.received))
			if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
				t.Errorf("got %v, want %q", err, c.problem)
			}
		})
	}
}

func BenchmarkDelta(b *testing.B) {
	checker, delta := conform.New(), []byte(notification("block/delta", `"blockId":"b","type":"text","delta":"word "`))
	for b.Loop() {
		if err := checker.Received(delta); err != nil {
			b.Fatal(err)
		}
	}
}
