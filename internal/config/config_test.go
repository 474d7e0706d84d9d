package config

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"yoi/llm"
)

func TestSetModelChangesOnlyThatLine(t *testing.T) {
	for before, after := range map[string]string{
		"":                                  "model = \"a/b\"\n",
		"[budget]\r\ndaily_usd = 1\r\n":     "model = \"a/b\"\r\n[budget]\r\ndaily_usd = 1\r\n",
		"# mine\nModel = 'x/y' # why\n":     "# mine\nmodel = \"a/b\" # why\n",
		"# model = \"x/y\"\n[retry]\n":      "model = \"a/b\"\n# model = \"x/y\"\n[retry]\n",
		"\uFEFFmodel=\"x/y\"\nshell=\"sh\"": "model = \"a/b\"\nshell=\"sh\"",
	} {
		dirs := Dirs{Config: t.TempDir()}
		os.WriteFile(dirs.File(), []byte(before), 0o600)
		if err := dirs.SetModel("a/b"); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(dirs.File()); string(got) != after {
			t.Errorf("%q became %q", before, got)
		}
	}
}

// Any file either loads, and then every model in it can be described, or is refused with its name and a line.
func FuzzConfiguration(f *testing.F) {
	f.Add(0, "model = 'a/b'\nfallback = ['c/d']\n[retry]\nattempts = 2\n[budget]\ndaily_usd = 5\n[[mcp_server]]\nname = 'x'\ncommand = 'y'\n[permissions]\nallow_commands = ['ls']\n")
	f.Add(1, "[[provider]]\nid = 'g'\nscheme = 'openai_chat'\nbase_url = 'http://localhost'\nheaders = { a = 'b' }\noptions = { grammar_field = 'grammar' }\ndefaults = { context_window = 1 }\n")
	f.Add(2, "[[model]]\nprovider = 'openai'\nid = 'm'\nprice = { input = 1, output = 2, date = 2026-01-01, tiers = [{ above = 1, input = 2, output = 3 }] }\n[model.capability.reasoning]\nkind = 'effort'\n")
	located := regexp.MustCompile(`\.toml:\d+: `)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, which int, text string) {
		path := filepath.Join(dir, []string{"config.toml", "providers.toml", "models.toml"}[uint(which)%3])
		os.WriteFile(path, []byte(text), 0o600)
		defer os.Remove(path)
		setup, err := (&Loader{Dirs: Dirs{Config: dir}}).Current()
		if err != nil {
			if llm.KindOf(err) != llm.KindConfig || !located.MatchString(err.Error()) {
				t.Fatal(err)
			}
			return
		}
		for _, p := range setup.Catalog.Providers {
			if _, err := p.Model("m", nil); err != nil {
				t.Fatal(err)
			}
		}
	})
}
