// Fakeprovider is a scriptable model provider on loopback, for testing a frontend with no model.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-json-experiment/json"

	"yoi/tests/fake"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "fakeprovider:", err)
		os.Exit(1)
	}
}

func run() error {
	configDir := flag.String("config-dir", "", "write a configuration for YOI_CONFIG_DIR into this `folder`")
	scheme := flag.String("scheme", fake.Anthropic, "that configuration's wire `format`: anthropic, openai_chat, openai_responses or gemini")
	script := flag.String("script", "", "take replies from the JSON list in this `file`")
	window := flag.Int("window", 200_000, "the model's context window in `tokens`")
	key := flag.String("key", "", "refuse every API `key` but this one; the provider \"fake\" then needs a login")
	signIn := flag.Bool("sign-in", false, "point the providers chatgpt and openrouter, and their sign-ins, at this program too")
	withStdin := flag.Bool("exit-with-stdin", false, "exit when stdin closes")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := fake.New(fake.Options{Window: *window, Key: *key})
	defer server.Close()
	addControls(server)

	if *script != "" {
		if err := queueFile(server, *script); err != nil {
			return fmt.Errorf("-script %s: %w", *script, err)
		}
	}
	if *configDir != "" {
		if err := writeConfig(*configDir, *scheme, server, *window, *key != "", *signIn); err != nil {
			return err
		}
	}
	if *withStdin {
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, os.Stdin)
		}()
	}
	fmt.Println(server.URL)
	<-ctx.Done()
	return nil
}

func addControls(server *fake.Server) {
	server.Handle("POST /script", func(w http.ResponseWriter, r *http.Request) {
		if err := queue(server, r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	})
	server.Handle("GET /requests", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if err := json.MarshalWrite(w, server.Requests()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

func queueFile(server *fake.Server, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return queue(server, file)
}

func queue(server *fake.Server, script io.Reader) error {
	var replies []fake.Reply
	if err := json.UnmarshalRead(script, &replies, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("want a JSON list of replies: %w", err)
	}
	for i, reply := range replies {
		if err := reply.Validate(); err != nil {
			return fmt.Errorf("reply %d: %w", i+1, err)
		}
	}
	server.Script(replies...)
	return nil
}

// mark starts each file that writeConfig makes. It replaces no other file.
const mark = "# Written by fakeprovider.\n"

const providers = `[[provider]]
id = "fake"
scheme = %q
base_url = %q
auth = %q
billing = "metered"
`

const models = `[[model]]
provider = "fake"
id = "model"
context_window = %d
max_output_tokens = %d
price = { input = 3.0, output = 15.0, cache_read = 0.3, cache_write = 3.75 }
capability = { vision = true }
`

func writeConfig(dir, scheme string, server *fake.Server, window int, keyed, signIn bool) error {
	suffix, known := map[string]string{fake.Anthropic: "", fake.Gemini: "", fake.Chat: "/v1", fake.Responses: "/v1"}[scheme]
	if !known {
		return fmt.Errorf("unknown -scheme %q; see -help", scheme)
	}
	auth := "none"
	if keyed {
		auth = "api_key"
	}
	files := map[string]string{
		"config.toml":    "model = \"fake/model\"\n",
		"providers.toml": fmt.Sprintf(providers, scheme, server.URL+suffix, auth),
		"models.toml":    fmt.Sprintf(models, window, min(window/4, 32_000)),
	}
	if signIn {
		files["providers.toml"] += server.SignInProviders()
	}
	for name := range files {
		if old, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.HasPrefix(old, []byte(mark)) {
			return fmt.Errorf("%s already has a %s; name an empty folder", dir, name)
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(mark+text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
