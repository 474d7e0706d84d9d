package tests

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"yoi/tests/fake"
)

const (
	createLine = `{"jsonrpc":"2.0","id":1,"method":"session/create","params":{"sessionId":"s"}}`
	sendLine   = `{"jsonrpc":"2.0","id":2,"method":"session/send","params":{"sessionId":"s","content":"富士山"}}`
)

func framed(message string) string {
	return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(message), message)
}

func TestAPipeIsServedInEveryFraming(t *testing.T) {
	t.Parallel()
	for name, input := range map[string]string{
		"lines":       createLine + "\n" + sendLine + "\n",
		"as saved":    "\uFEFF\r\n  " + createLine + " \r\n\r\n" + sendLine,
		"headers":     framed(createLine) + framed(sendLine),
		"odd headers": "\uFEFFContent-Type: x\r\n" + strings.ToLower(framed(createLine)[:15]) + framed(createLine)[15:] + "\n" + framed(sendLine),
		"bad length":  "Content-Length: 3\r\n\r\n{\"cut\":1}" + framed(createLine) + "Content-Length: x\r\n\r\n" + framed(sendLine),
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, status := newWorld(t).run(input, "--stdio")
			equal(t, []any{stderr, status}, []any{"", 0})
			last := stdout[strings.LastIndex(stdout, `{"jsonrpc"`):]
			has(t, gjson.Parse(last), "id", "2", "result.text", `"富士山"`)
			equal(t, strings.HasSuffix(stdout, framed(last)), strings.Contains(input, "Content"))
		})
	}
}

func TestIDsComeBackAsTheyWereSent(t *testing.T) {
	s := newWorld(t).start()
	for _, id := range []string{"0", "-1", "1.50", "1e3", "123456789012345678901234567890", `""`, `"\u0041"`, "null"} {
		s.writeLine(`{"jsonrpc":"2.0","id":` + id + `,"method":"session/list"}`)
		has(t, s.reply(id), "result.sessions", "[]")
	}
}

func TestWrongParamsAreNamed(t *testing.T) {
	s := newWorld(t).open()
	for want, params := range map[string]obj{
		"maxTokens must be a whole number":            {"maxTokens": "many"},
		"reasoning.efort is unknown":                  {"reasoning": obj{"efort": "low"}},
		"reasoning.effort must be one of":             {"reasoning": obj{"effort": "huge"}},
		"reasoning must be an object":                 {"reasoning": []int{1}},
		"tools[1].name is already used by an earlier": {"tools": []obj{{"name": "a"}, {"name": "a"}}},
		"tools[0].name must have":                     {"tools": []obj{{"name": "a b"}}},
		"tools[0].inputSchema must be an":             {"tools": []obj{{"name": "a", "inputSchema": 1}}},
		"builtinTools needs a session with":           {"builtinTools": []string{"read"}},
		"budget.maxUsd must not be negative":          {"budget": obj{"maxUsd": -1}},
		"model cannot change during a turn":           {"model": "x/y", "now": true},
		"sessionId is required":                       {"sessionId": nil},
	} {
		contains(t, s.fail("", "session/configure", about(params)).Raw, want)
	}
	for want, content := range map[string]any{
		"content is empty":            " \n",
		"content must be a string or": 7,
		"content[0].type must be one": []obj{{"type": "thinking", "text": "x"}},
		"content[0].text is required": []obj{{"type": "text"}},
		"content[0].txt is unknown":   []obj{{"type": "text", "txt": "x"}},
	} {
		contains(t, s.failSend("", content).Raw, want)
	}
	s.writeLine(`{"jsonrpc":"2.0","id":0,"method":"session/configure","params":{"sessionId":"s","maxTokens":1000.0}}`)
	has(t, s.reply(0), "result.maxTokens", "1000")
	has(t, s.get(), "messages", "[]")
}

func TestLuasEmptyListIsAnObject(t *testing.T) {
	w := newWorld(t)
	none := []int{}
	schema := obj{"type": "object", "properties": obj{"any": none, "nested": obj{"properties": none}}, "required": none}
	s := w.open(obj{"budget": none, "tools": []obj{{"name": "a", "inputSchema": none}, {"name": "b", "inputSchema": schema}}})
	s.send("Hello")
	has(t, gjson.Parse(w.last().Body), "tools.1.input_schema.properties", `{"any":{},"nested":{"properties":{}}}`, "tools.1.input_schema.required", "[]")
}

func TestInputPastALimitIsRefusedAndTheServerGoesOn(t *testing.T) {
	w := newWorld(t)
	s := w.start()
	greeting := s.call("initialize", nil)
	contains(t, greeting.Get("features").Raw, `"session/steer"`, `"session/send.responseFormat"`, `"session/create.model"`)
	limits := greeting.Get("limits")
	limit := func(name string) int { return int(limits.Get(name).Int()) }
	for want, line := range map[string]string{
		"larger than 64 MiB":  strings.Repeat("x", limit("messageBytes")+1),
		"nested more than":    `{"jsonrpc":"2.0","id":"deep","method":"initialize","params":` + strings.Repeat("[", limit("nestingDepth")) + strings.Repeat("]", limit("nestingDepth")) + "}",
		"a batch may hold":    "[" + strings.Repeat("1,", limit("batchLength")) + "1]",
		"not UTF-8":           "{\"jsonrpc\":\"2.0\",\"id\":\"latin\",\"method\":\"caf\xe9\"}",
		"one value per line":  createLine + createLine,
		"exceeded max depth":  strings.Repeat("[", 1<<20),
		"must be a string or": `{"jsonrpc":"2.0","id":{},"method":"initialize"}`,
	} {
		before := len(s.all())
		s.writeLine(line)
		s.call("initialize", nil)
		contains(t, s.all()[before].Raw, want)
	}
	s.call("session/create", about())
	images := make([]obj, limit("images")+1)
	for i := range images {
		images[i] = imagePart(pngData(1))
	}
	contains(t, s.failSend("", images).Raw, "20 images at most")
	w.script(fake.Reply{Text: "x", Repeat: limit("eventBytes") + 1, Whole: true})
	contains(t, s.failSend("stream", "Say a lot").Raw, "16 MiB")
	s.send("Hello")
}

func TestAFullQueueRefusesRequestsButNotACancel(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Wait "))
	s := w.open()
	s.monitor.schema = nil // ten thousand equal messages prove no more than one
	running := s.begin("Hello")
	s.await("block/delta")
	// The race detector allows fewer goroutines than the queue holds requests, so there the bytes fill it.
	count, content := 10000, "x"
	if raceEnabled() {
		count, content = 8, strings.Repeat("x", 32<<20)
	}
	last := 0
	for range count {
		last = s.begin(content)
	}
	contains(t, s.reply(last).Raw, "are already waiting")
	s.call("session/cancel", about())
	has(t, s.result(running), "stopReason", `"cancelled"`)
	has(t, s.result(last-1), "stopReason", `"cancelled"`)
	equal(t, len(w.fake.Requests()), 1)
}

func TestVeryLongLinesAreReadWhole(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("長い行\u2028", 5<<20/12)
	w.script(fake.Reply{Text: long, Whole: true})
	s := w.open()
	equal(t, s.send(long).Get("text").Str == long, true)
	messages := s.restart().get().Get("messages.#.content.0.text").Array()
	equal(t, len(messages) == 2 && messages[0].Str == long && messages[1].Str == long, true)
}

func TestStdoutHoldsOnlyMessages(t *testing.T) {
	w := newWorld(t)
	w.script(use("shell", `{"command":"echo out; echo err >&2"}`), say("a\u2028b\u2029c"))
	s := w.start("--log-level", "debug")
	s.call("session/create", about(obj{"cwd": ".", "permissionMode": "full"}))
	has(t, s.send("Hello"), "text", `"a\u2028b\u2029c"`)
	s.finish()
	contains(t, s.stderr.String(), "level=DEBUG")
}

func TestASlowReaderLosesNothing(t *testing.T) {
	w := newWorld(t)
	deltas := make([]string, 10000)
	for i := range deltas {
		deltas[i] = fmt.Sprint(i, ",")
	}
	w.script(fake.Reply{Deltas: deltas})
	s := w.open()
	s.reading.Lock()
	id := s.begin("Count")
	w.request(1)
	s.reading.Unlock()
	s.result(id)
	var text strings.Builder
	size := 0
	for _, m := range s.all() {
		text.WriteString(m.Get("params.delta").Str)
		size += len(m.Raw)
	}
	equal(t, text.String(), strings.Join(deltas, ""))
	equal(t, size < 250*len(deltas), true)
}

// stall returns a server that is blocked in mid-stream, because its output is not read.
func stall(w *world) (s *server, send int) {
	w.script(fake.Reply{Deltas: []string{strings.Repeat("x", 1000)}, Repeat: 60000, Fault: fake.Hang, After: 59999})
	s = w.open()
	send = s.begin("Go on")
	s.await("block/delta")
	s.reading.Lock()
	// Text is saved only while it arrives, so once the saved text stops growing the server is blocked.
	reader := w.start()
	for last, saved := -1, 0; saved == 0 || saved != last; {
		last, saved = saved, len(reader.call("session/get", about()).Get("running.blocks.0.text").Str)
	}
	return s, send
}

func TestCancelActsWhileNobodyReads(t *testing.T) {
	w := newWorld(t)
	s, send := stall(w)
	s.writeLine("not JSON")
	s.post("session/cancel", about())
	_, err := w.fake.WaitLeft(w.ctx(), 1)
	must(t, err)
	s.reading.Unlock()
	result := s.result(send)
	has(t, result, "stopReason", `"cancelled"`)
	equal(t, len(result.Get("text").Str) < 30<<20, true)
}

func TestEveryWayOfStoppingSavesTheTurn(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]func(*server){
		"SIGTERM":   func(s *server) { s.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGINT":    func(s *server) { s.cmd.Process.Signal(syscall.SIGINT) },
		"no reader": func(s *server) { s.stdout.Close() },
		"shutdown": func(s *server) {
			s.call("shutdown", nil)
			s.writeJSON(obj{"jsonrpc": "2.0", "method": "exit"})
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script(hang("So far "))
			s := w.open()
			s.begin("Hello")
			s.begin("Never sent")
			s.await("block/delta")
			stop(s)
			s.exits()
			has(t, w.start().get(), "turns.#.stopReason", `["cancelled"]`, "messages.1.content.0.text", `"So far "`)
		})
	}
}

func TestAtTheEndOfInputRequestsToTheClientFail(t *testing.T) {
	w := newWorld(t)
	w.script(use("lookup", `{}`, "write", `{"path":"a","content":"x"}`), say("Done"))
	s := w.start()
	s.post("initialize", obj{"capabilities": obj{"approvals": true, "fs": true}})
	s.post("session/create", about(obj{"cwd": ".", "tools": lookup}))
	id := s.begin("Go")
	s.finish()
	has(t, s.result(id), "text", `"Done"`)
	has(t, s.seen("tool/end"), "#.status", `["error","denied"]`)
	contains(t, s.warnings(), "approval_denied")
	equal(t, w.exists("project/a"), false)
}

func TestChangesKeepTheirOrderAndReadsDoNotWait(t *testing.T) {
	w := newWorld(t)
	release := make(chan struct{})
	w.script(fake.Reply{Deltas: []string{"One ", "two"}, Fault: fake.Hang, After: 1, Release: release})
	s := w.start()
	s.post("session/create", about())
	s.begin("First")
	s.post("session/configure", about(obj{"system": "Changed"}))
	dropped := s.begin("Dropped")
	last := s.begin("Last")
	waited := s.post("session/get", about(obj{"wait": true}))
	seq := s.await("block/delta").Get("params.seq").Raw

	has(t, s.get(), "running.blocks.#.text", `["One "]`, "seq", seq, "system", "", "messages.#", "1")
	has(t, s.set(obj{"title": "Now", "now": true}), "title", `"Now"`)
	s.call("$/cancelRequest", obj{"id": dropped})
	has(t, s.result(dropped), "stopReason", `"cancelled"`, "calls", "[]")
	s.call("session/create", obj{"sessionId": "other"})
	s.call("session/send", obj{"sessionId": "other", "content": "Side by side"})

	close(release)
	s.result(last)
	equal(t, w.last().System, "Changed")
	has(t, s.result(waited), "messages.#.content.0.text", `["First","One two","Last","Last"]`, "running", "")
}

func TestAMessageThatIsTooLargeStillSettlesItsRequest(t *testing.T) {
	w := newWorld(t)
	w.script(use("lookup", "{}"))
	s := w.open(obj{"tools": lookup})
	id := s.begin("Go")
	huge := strings.Repeat("x", 64<<20)
	fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":%s,"result":{"content":"%s"}}`+"\n", s.await("tool/call").Get("id").Raw, huge)
	s.result(id)
	contains(t, w.last().Body, "larger than 64 MiB")
	fmt.Fprintf(s.stdin, `{"jsonrpc":"2.0","id":"big","method":"initialize","params":"%s"}`+"\n", huge)
	has(t, s.reply(`"big"`), "error.code", "-32600")
}

func TestUTF16InputIsNamed(t *testing.T) {
	w := newWorld(t)
	const lines = `{"jsonrpc":"2.0","id":1,"method":"initialize"}` + "\r\n" + `{"jsonrpc":"2.0","id":2,"method":"session/list"}` + "\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, bom := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			for _, text := range []string{lines, "\r\n" + lines, "Content-Length: 2\r\n\r\n{}"} {
				input, err := unicode.UTF16(order, bom).NewEncoder().String(text)
				must(t, err)
				out, _, _ := w.run(input)
				has(t, gjson.Parse(out), "error.code", "-32700")
				contains(t, out, "the input is UTF-16")
				equal(t, strings.Count(out, "\n"), 1)
			}
		}
	}
}
