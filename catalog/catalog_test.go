package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"yoi/llm"
)

func builtin(t *testing.T) *Catalog {
	c, err := Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Built-in entries are not checked at start-up, which saves time and leaves it to this test.
func TestEveryBuiltInEntryIsValid(t *testing.T) {
	count := 0
	for _, p := range builtin(t).Providers {
		if err := p.validate(); err != nil {
			t.Errorf("%s: %v", p.ID, err)
		}
		for _, e := range p.builtin() {
			count++
			if m, err := p.Model(e.id, nil); err != nil || m.Price != nil && m.Price.Date == "" {
				t.Errorf("%s/%s has no date, or: %v", p.ID, e.id, err)
			}
		}
	}
	if want := strings.Count(builtinModels, "[[model]]"); count != want {
		t.Errorf("%d of %d models were found; an entry must start with its provider's line", count, want)
	}
}

func TestTheBuiltInTableIsValidAndCoversEveryMappedProvider(t *testing.T) {
	table := builtinPriceTable()
	for _, name := range table.names() {
		if table.row(name).Model != name {
			t.Errorf("%s cannot be read; run scripts/prices", name)
		}
	}
	for _, p := range builtin(t).Providers {
		if p.LiteLLMProvider == "" {
			continue
		}
		if p.Billing != llm.BillingMetered || !strings.Contains(table.text, rowStart+`"`+p.LiteLLMProvider+"/") {
			t.Errorf("%s is not metered, or has no rows; run scripts/prices", p.ID)
		}
		for _, id := range p.ModelIDs() {
			if m, err := p.Model(id, nil); err != nil || m.Price == nil || m.ContextWindow == 0 {
				t.Errorf("%s/%s has no price or window in the table, so its entry needs one; %v", p.ID, id, err)
			}
		}
	}
}

// What an entry repeats, `models --update` cannot change.
func TestNoEntryRepeatsTheTable(t *testing.T) {
	for _, p := range builtin(t).Providers {
		for _, e := range p.builtin() {
			r := p.row(e.id)
			m, err := p.compose(e.id, row{}, nil)
			if err != nil {
				t.Fatal(err)
			}
			if r.Window > 0 && m.ContextWindow == r.Window || r.Price != nil && m.Price != nil && m.Price.At(0, time.Now()) == r.Price.At(0, time.Now()) {
				t.Errorf("the table has the price or window of %s/%s; remove it from the entry", p.ID, e.id)
			}
		}
	}
}

func TestAnAnnouncedPriceStartsOnItsDay(t *testing.T) {
	m, _ := builtin(t).Provider("gemini").Model("gemini-3.8-flash", nil)
	day := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	if before, after := m.Price.At(10, day.Add(-time.Second)), m.Price.At(10, day); before.Input != 0.75 || after.Input != 1.5 {
		t.Errorf("got %v, then %v", before, after)
	}
}

func TestGPT5AndLaterEditByPatch(t *testing.T) {
	c := builtin(t)
	for want, names := range map[string][]string{
		EditPatch: {
			"codex/gpt-5.5", "codex/gpt-7-new", "openai/gpt-5", "openai/gpt-5.1-codex-max", "openai/gpt-6.2-sol", "openai/gpt-5.4-2026-03-05",
			"azure/gpt-5-mini", "azure/gpt-chat-latest", "bedrock-openai/openai.gpt-5.5", "bedrock-openai/openai.gpt-daybreak-blue-6-sol",
			"openrouter/openai/gpt-5.4", "openrouter/~openai/gpt-latest", "blackbox/blackboxai/openai/gpt-5.5", "litellm/azure/GPT-6-sol",
		},
		EditReplace: {
			"openai/gpt-4.1", "openai/chatgpt-4o-latest", "openai/o3", "azure/gpt-35-turbo", "bedrock-openai/openai.gpt-oss-120b",
			"openrouter/openai/gpt-oss-20b", "openrouter/z-ai/glm-5.4", "ollama/gpt-oss:20b", "ollama/gpt-5-distill", "anthropic/claude-opus-5",
		},
	} {
		for _, name := range names {
			provider, id, _ := strings.Cut(name, "/")
			for _, listed := range []*llm.Listed{nil, {ID: id, ContextWindow: 1000}} {
				if m, err := c.Provider(provider).Model(id, listed); err != nil || m.EditTool != want {
					t.Errorf("%s: got %+v and %v, want %s", name, m, err, want)
				}
			}
		}
	}
}

func TestTheUserChoosesTheEditTool(t *testing.T) {
	load := func(value string) (*Catalog, error) {
		dir := t.TempDir()
		os.WriteFile(filepath.Join(dir, "models.toml"), []byte("[[model]]\nprovider = 'openai'\nid = 'gpt-5'\nedit_tool = '"+value+"'\n"), 0o600)
		return Load(dir)
	}
	c, err := load(" Replace ")
	if err != nil {
		t.Fatal(err)
	}
	if m, _ := c.Provider("openai").Model("gpt-5", nil); m.EditTool != EditReplace {
		t.Errorf("got %s", m.EditTool)
	}
	if _, err := load("diff"); err == nil || !strings.Contains(err.Error(), "models.toml:4") || !strings.Contains(err.Error(), "edit_tool") {
		t.Errorf("got %v", err)
	}
}

func TestCustomToolsGoOnlyWhereTheyAreKnown(t *testing.T) {
	request := &llm.Request{Tools: []llm.Tool{{Name: "f", InputSchema: "{}", Grammar: `start: "a"`}}}
	for _, c := range []struct{ provider, openAIURL, want string }{
		{"codex", "", "custom"}, {"openai", "", "custom"}, {"azure", "", "custom"},
		{"openai", "http://gateway.test/v1", "function"}, {"bedrock-openai", "", "function"},
	} {
		t.Setenv("OPENAI_BASE_URL", c.openAIURL)
		m, _ := builtin(t).Provider(c.provider).Model("gpt-5.5", nil)
		if encoded, _ := m.Scheme().Encode(request); !strings.Contains(string(encoded.Body), `"tools":[{"type":"`+c.want+`"`) {
			t.Errorf("%v: got %s", c, encoded.Body)
		}
	}
}

func TestOllamaHostIsReadAsOllamaReadsIt(t *testing.T) {
	for value, want := range map[string]string{
		"": "http://127.0.0.1:11434", "box": "http://box:11434", `"box:8080"`: "http://box:8080", "http://box": "http://box:80",
		"https://box/llm/": "https://box:443/llm", "::1": "http://[::1]:11434", "[::1]": "http://[::1]:11434", "[::1]:8080": "http://[::1]:8080",
		"0.0.0.0": "http://127.0.0.1:11434", "[::]": "http://127.0.0.1:11434", ":8080": "http://127.0.0.1:8080",
		"box:99999": "http://box:11434", "ollama.com": "https://ollama.com",
	} {
		t.Setenv("OLLAMA_HOST", value)
		if got := builtin(t).Provider("ollama").BaseURL; got != want {
			t.Errorf("%q gives %s, want %s", value, got, want)
		}
	}
}

func TestWebSocketsAreUsedOnlyAtTheProvidersOwnAddress(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "")
	const moved = "base_url = \"http://gateway.invalid\"\n"
	for keys, want := range map[string]bool{
		"": true, "options = { websocket = false }": false, moved: false, moved + "options = { websocket = true }": true,
	} {
		for _, id := range []string{"codex", "chatgpt", "openai"} {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "providers.toml"), []byte("[[provider]]\nid = \""+id+"\"\n"+keys), 0o600); err != nil {
				t.Fatal(err)
			}
			c, err := Load(dir)
			if err != nil {
				t.Fatal(err)
			}
			m, err := c.Provider(id).Model("gpt-5.5", nil)
			if err != nil || m.Scheme().(llm.Threader).NewThread() != nil != want {
				t.Errorf("%s with %q: want a WebSocket: %v (%v)", id, keys, want, err)
			}
		}
	}
}
