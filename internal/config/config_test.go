package config

import (
	"fmt"
	"io"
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
		"# mine\nModel = 'x/y' # why\n":     "# mine\nModel = \"a/b\" # why\n",
		"# model = \"x/y\"\n[retry]\n":      "model = \"a/b\"\n# model = \"x/y\"\n[retry]\n",
		"\uFEFFmodel=\"x/y\"\nshell=\"sh\"": "model=\"a/b\"\nshell=\"sh\"",
	} {
		dirs := Dirs{Config: t.TempDir(), State: t.TempDir()}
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

func TestSetModelNeverShowsHalfAFile(t *testing.T) {
	dirs := Dirs{Config: t.TempDir(), State: t.TempDir()}
	const before = "model = \"x/y\"\n[budget]\ndaily_usd = 1\n"
	os.WriteFile(dirs.File(), []byte(before), 0o600)
	// A reader that has opened the file sees every change that is made in place.
	reader, err := os.Open(dirs.File())
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := dirs.SetModel("a/b"); err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(reader); string(got) != before {
		t.Errorf("the file was changed under its reader, to %q", got)
	}
	if entries, _ := os.ReadDir(dirs.Config); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestSetModelKeepsLinksAndPermissions(t *testing.T) {
	dirs, target := Dirs{Config: t.TempDir(), State: t.TempDir()}, filepath.Join(t.TempDir(), "yoi.toml")
	os.WriteFile(target, nil, 0o644)
	os.Chmod(target, 0o644)
	relative, _ := filepath.Rel(dirs.Config, target)
	os.Symlink(relative, dirs.File())
	if err := dirs.SetModel("a/b"); err != nil {
		t.Fatal(err)
	}
	if link, _ := os.Readlink(dirs.File()); link != relative {
		t.Error("the link is gone")
	}
	got, _ := os.ReadFile(target)
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o644 || string(got) != "model = \"a/b\"\n" {
		t.Errorf("the target holds %q, and is %v (%v)", got, info, err)
	}
}

func TestOnlyIDsNamesAndURLsAreTrimmed(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"config.toml": `model = " g/m "
fallback = [" g/n "]
Permission-Mode = " Full "
shell = " sh "
permissions = { deny_commands = [" rm "], deny_paths = [" secret "] }
sandbox.writable = [" out "]
[[MCP_Server]]
name = " cut "
command = " cut "
args = ["--sep", " ", "\t", " a\n"]
env = { SEP = " ", name = " n " }
[[MCP_Server]]
name = "web"
url = " http://localhost/mcp "
headers = { X-Key = " k " }`,
		"providers.toml": `[[provider]]
id = " g "
scheme = " openai_chat "
base_url = " http://localhost/v1 "
billing = " local "
api_key_env = " G_KEY "
api_key_command = [" cut ", "-d", " "]
options = { max_tokens_field = " max_tokens " }
defaults = { billing = " local ", capability = { tool_calling = " none " } }`,
		"models.toml": `[[model]]
provider = " g "
id = " m "
name = " M "
tool_id_pattern = "^[a-z]+ "`,
	} {
		os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
	t.Setenv("YOI_MODEL", "")
	s, err := (&Loader{Dirs: Dirs{Config: dir}}).Current()
	if err != nil {
		t.Fatal(err)
	}
	cut, web, p := s.MCPServers[0], s.MCPServers[1], s.Catalog.Provider("g")
	m, err := p.Model("m", nil)
	if err != nil {
		t.Fatal(err)
	}
	for want, got := range map[string][]any{
		`["g/m" ["g/n"] "full" "sh" ["rm"] ["secret"] ["out"]]`: {
			s.Model, s.Fallback, s.PermissionMode, s.Shell, s.Permissions.DenyCommands, s.Permissions.DenyPaths, s.Sandbox.Writable,
		},
		`["cut" "cut" ["--sep" " " "\t" " a\n"] map["SEP":" " "name":" n "]]`: {cut.Name, cut.Command, cut.Args, cut.Env},
		`["http://localhost/mcp" map["X-Key":"k"]]`:                           {web.URL, web.Headers},
		`["http://localhost/v1" ["G_KEY"] ["cut" "-d" " "]]`:                  {p.BaseURL, p.APIKeyEnv, p.APIKeyCommand},
		`["M" "none" "^[a-z]+ "]`:                                             {m.Name, m.Capability.ToolCalling, m.ToolIDPattern},
	} {
		if got := fmt.Sprintf("%q", got); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
