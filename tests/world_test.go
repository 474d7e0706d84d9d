package tests

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"yoi/tests/fake"
)

type obj = map[string]any

// patience bounds every wait, so that a hang fails with a message.
const patience = 2 * time.Minute

// formats are the providers of a world, one for each scheme. Each has the model "m".
var formats = []string{fake.Anthropic, fake.Chat, fake.Responses, fake.Gemini}

// A world is a user's machine: a scratch home, a project, and a fake in place of every provider.
type world struct {
	t                        testing.TB
	root, config, state, cwd string
	fake                     *fake.Server
	env                      []string
	// mayReject says that the test expects the fake to refuse a request.
	mayReject bool
	// slow gives the test ten times the patience.
	slow bool
	// sockets makes the providers that speak Responses use WebSockets.
	sockets bool
	// attributes may name another user for the programs that are started.
	attributes *syscall.SysProcAttr
}

func newWorld(t testing.TB) *world {
	if t, ok := t.(*testing.T); ok {
		t.Parallel()
	}
	return newSerialWorld(t)
}

func newSerialWorld(t testing.TB) *world {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, root: root, fake: fake.New(fake.Options{})}
	w.config, w.state, w.cwd = w.path("home/.config/yoi"), w.path("home/.local/state/yoi"), w.path("project")
	for _, dir := range []string{w.cwd, w.path("tmp")} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.path("home"), "TMPDIR=" + w.path("tmp"), "YOI_CONFIG_DIR=" + w.config, "YOI_STATE_DIR=" + w.state,
		"OLLAMA_HOST=" + w.fake.URL, "CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + w.fake.URL + fake.TokenPath, "GORACE=atexit_sleep_ms=0",
		"TZ=" + zone(0),
	}
	w.configure("")
	w.providers("")
	w.models("")
	t.Cleanup(func() {
		for _, r := range w.fake.Requests() {
			if r.Rejection != "" && !w.mayReject {
				t.Errorf("the provider rejected request %d: %s\n%.2000s", r.N, r.Rejection, r.Body)
			}
		}
		w.fake.Close()
	})
	return w
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) write(name, text string) {
	w.t.Helper()
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	must(w.t, os.WriteFile(w.path(name), []byte(text), 0o600))
}

func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	must(w.t, err)
	return string(data)
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(w.path(name))
	return err == nil
}

// configure writes config.toml, with a default model and quick retries unless the text has its own.
func (w *world) configure(text string) {
	if !strings.Contains(text, "model =") {
		text = "model = \"t-anthropic/m\"\n" + text
	}
	if !strings.Contains(text, "[retry]") {
		text += "\n[retry]\ndelay_seconds = 0.001\n"
	}
	w.write("home/.config/yoi/config.toml", text)
}

// providers writes providers.toml: one for each format, the Codex backend, and the text.
func (w *world) providers(text string) {
	options := map[bool]string{true: "options = { websocket = true }\n"}
	for _, format := range formats {
		url := w.fake.URL
		if strings.HasPrefix(format, "openai") {
			url += "/v1"
		}
		text += fmt.Sprintf("\n[[provider]]\nid = \"t-%s\"\nscheme = %[1]q\nbase_url = %q\nauth = \"none\"\n", format, url)
		text += options[w.sockets && format == fake.Responses]
	}
	w.write("home/.config/yoi/providers.toml", text+fmt.Sprintf("[[provider]]\nid = \"codex\"\nbase_url = %q\n", w.fake.URL+fake.CodexPath)+options[w.sockets])
}

func (w *world) useSockets() *world {
	w.sockets = true
	w.providers("")
	return w
}

// models writes models.toml: each provider's "m", at $3 in and $15 out, and the text.
func (w *world) models(text string) {
	for _, format := range formats {
		text += fmt.Sprintf("\n[[model]]\nprovider = \"t-%s\"\nid = \"m\"\ncontext_window = 10000000\nmax_output_tokens = 8000\n"+
			"price = { input = 3.0, output = 15.0, cache_read = 0.3, cache_write = 3.75 }\n", format)
	}
	w.write("home/.config/yoi/models.toml", text)
}

// builtin points built-in providers at the fake, with a key.
func (w *world) builtin(ids ...string) {
	text := ""
	for _, id := range ids {
		url := w.fake.URL
		if id != "anthropic" && id != "gemini" {
			url += "/v1"
		}
		text += fmt.Sprintf("[[provider]]\nid = %q\nbase_url = %q\napi_key_env = \"TEST_KEY\"\n", id, url)
	}
	w.providers(text)
	w.env = append(w.env, "TEST_KEY=test-key")
}

func (w *world) signIn(life time.Duration) {
	w.write("home/.codex/auth.json", string(w.fake.Login(life)))
}

func (w *world) script(replies ...fake.Reply) { w.fake.Script(replies...) }

func (w *world) respond(f func(fake.Request) fake.Reply) {
	w.fake.Configure(func(o *fake.Options) { o.Respond = f })
}

// patience is longer in a benchmark, which may move gigabytes.
func (w *world) patience() time.Duration {
	if _, benchmark := w.t.(*testing.B); benchmark || w.slow {
		return 10 * patience
	}
	return patience
}

func (w *world) ctx() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), w.patience()*time.Duration(rounds(2, 30)))
	w.t.Cleanup(cancel)
	return ctx
}

// request waits for the provider's n-th call.
func (w *world) request(n int) fake.Request {
	w.t.Helper()
	r, err := w.fake.WaitRequest(w.ctx(), n)
	must(w.t, err)
	return r
}

func (w *world) last() fake.Request { return w.request(len(w.fake.Requests())) }

func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.ctx(), binary, args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = w.env, w.cwd, w.attributes
	return cmd
}

// run runs the program to its end, and returns stdout, stderr and the exit status.
func (w *world) run(stdin string, args ...string) (string, string, int) {
	var stdout, stderr strings.Builder
	cmd := w.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.Run()
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

func say(text string) fake.Reply { return fake.Reply{Text: text} }

// use is a reply that calls tools, given as pairs of name and input.
func use(pairs ...string) fake.Reply {
	var r fake.Reply
	for i := 0; i < len(pairs); i += 2 {
		r.ToolCalls = append(r.ToolCalls, fake.ToolCall{Name: pairs[i], Input: pairs[i+1]})
	}
	return r
}

func refuse(name string) fake.Reply { return fake.Reply{Error: &fake.Error{Name: name}} }

// hang streams one word and then only pings.
func hang(word string) fake.Reply {
	return fake.Reply{Deltas: []string{word, "never"}, Fault: fake.Hang, After: 1}
}

var lookup = []obj{{"name": "lookup", "inputSchema": obj{"type": "object", "properties": obj{"q": obj{"type": "string"}}, "additionalProperties": false}}}

func pngData(side int) []byte {
	var out bytes.Buffer
	png.Encode(&out, image.NewGray(image.Rect(0, 0, side, side)))
	return out.Bytes()
}

func imagePart(data []byte) obj {
	return obj{"type": "image", "mediaType": "image/png", "data": base64.StdEncoding.EncodeToString(data)}
}

func textPart(text string) obj { return obj{"type": "text", "text": text} }

func eachFormat(t *testing.T, test func(t *testing.T, w *world, model string)) {
	t.Parallel()
	for _, format := range formats {
		t.Run(format, func(t *testing.T) { test(t, newWorld(t), "t-"+format+"/m") })
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.1000s, want %.1000s", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.2000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in %.2000s", part, text)
		}
	}
}

// has compares members, given as pairs of a gjson path and the JSON expected there, or "" for none.
func has(t testing.TB, value gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := value.Get(pairs[i]), gjson.Parse(pairs[i+1])
		near := got.Type == gjson.Number && want.Type == gjson.Number && math.Abs(got.Num-want.Num) < 1e-9
		if !near && (got.Exists() != want.Exists() || !reflect.DeepEqual(got.Value(), want.Value())) {
			t.Errorf("%s is %.500s, want %s, in %.2000s", pairs[i], got.Raw, pairs[i+1], value.Raw)
		}
	}
}
