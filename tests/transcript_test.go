package tests

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"yoi/tests/fake"
	"yoi/tests/release"
)

// A transcript is played line by line:
//
//	--> is written to the server, with "jsonrpc" added if it is missing
//	<-- is waited for; the server may add members, and notifications must come in this order
//	=== is the provider's next reply
//
// A string "$name" takes any value the first time, and stands for that value afterwards.
type transcript struct {
	*server
	values map[string]any
	next   int
}

var (
	ellipsis    = regexp.MustCompile(`,?\.\.\.}`)
	placeholder = regexp.MustCompile(`"\$[a-z]+"`)
)

func play(s *server, text string) {
	s.t.Helper()
	tr := &transcript{server: s, values: map[string]any{}}
	for line := range strings.Lines(text) {
		mark, body, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch mark {
		case "===":
			var reply fake.Reply
			must(s.t, json.Unmarshal([]byte(body), &reply))
			s.script(reply)
		case "-->":
			tr.put(body)
		case "<--":
			tr.find(body)
		case "", "#":
		default:
			s.t.Fatalf("a transcript has the line %q", line)
		}
	}
	s.finish()
}

func (tr *transcript) put(line string) {
	if strings.HasPrefix(line, `{"`) && !strings.Contains(line, `"jsonrpc"`) {
		line = `{"jsonrpc":"2.0",` + line[1:]
	}
	tr.writeLine(placeholder.ReplaceAllStringFunc(line, func(name string) string {
		value, _ := json.Marshal(tr.values[strings.Trim(name, `"`)])
		return string(value)
	}))
}

func (tr *transcript) find(line string) {
	tr.t.Helper()
	var pattern any
	must(tr.t, json.Unmarshal([]byte(ellipsis.ReplaceAllString(line, "}")), &pattern))
	ordered, from := gjson.Get(ellipsis.ReplaceAllString(line, "}"), "method").Exists(), 0
	if ordered {
		from = tr.next
	}
	tr.expect(line, func() bool {
		for ; from < len(tr.messages); from++ {
			bound := map[string]any{}
			if tr.matches(pattern, tr.messages[from].Value(), bound) {
				maps.Copy(tr.values, bound)
				if ordered {
					tr.next = from + 1
				}
				return true
			}
		}
		return false
	})
}

func (tr *transcript) matches(pattern, value any, bound map[string]any) bool {
	switch pattern := pattern.(type) {
	case map[string]any:
		object, ok := value.(map[string]any)
		for name, member := range pattern {
			_, there := object[name]
			ok = ok && there && tr.matches(member, object[name], bound)
		}
		return ok
	case []any:
		list, ok := value.([]any)
		ok = ok && len(list) == len(pattern)
		for i := range pattern {
			ok = ok && tr.matches(pattern[i], list[i], bound)
		}
		return ok
	case string:
		if known, ok := tr.values[pattern]; ok {
			return known == value
		}
		if placeholder.MatchString(`"` + pattern + `"`) {
			bound[pattern] = value
			return true
		}
	}
	return pattern == value
}

func TestExamplesOfTheProtocolPage(t *testing.T) {
	w := newWorld(t)
	var examples strings.Builder
	for _, block := range regexp.MustCompile("(?s)```jsonrpc\n(.*?)```").FindAllStringSubmatch(readRepo(t, "protocol.md"), -1) {
		examples.WriteString(block[1])
	}
	w.script(say("3,776 metres."), use("weather", `{"place":"Fuji"}`), say("Yes, -18 °C."),
		fake.Reply{Text: "From July", Fault: fake.Cut, After: 1}, say("From July to September."), hang("Long "),
		use("write", `{"path":"fuji.txt","content":"3776\n"}`), say("Noted."))
	play(w.start(), examples.String())
	equal(t, len(w.fake.Requests()), 8)
}

// The scripts in testdata/released are a promise: every later version passes them, but for release/exceptions.txt.
func TestReleasedTranscripts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/released")))
	must(t, release.ExceptTranscripts(dir))
	runScripts(t, dir)
}

func TestScripts(t *testing.T) {
	t.Parallel()
	runScripts(t, "testdata/cli")
}

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(e *testscript.Env) error {
			w := newSerialWorld(e.T().(testing.TB))
			w.cwd, e.Values["world"] = e.WorkDir, w
			e.Vars = append(append(e.Vars, w.env...), "FAKE="+w.fake.URL, "PATH="+filepath.Dir(binary)+string(os.PathListSeparator)+os.Getenv("PATH"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// serve FILE plays a transcript against a new server.
			"serve": func(ts *testscript.TestScript, _ bool, args []string) {
				play(ts.Value("world").(*world).start(), ts.ReadFile(args[0]))
			},
			// reply JSON queues the provider's next reply.
			"reply": func(ts *testscript.TestScript, _ bool, args []string) {
				var reply fake.Reply
				ts.Check(json.Unmarshal([]byte(args[0]), &reply))
				ts.Value("world").(*world).script(reply)
			},
			// request prints the body of the provider's last call.
			"request": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Stdout().Write([]byte(ts.Value("world").(*world).last().Body))
			},
		},
	})
}
