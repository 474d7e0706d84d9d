package ignore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestIgnoreRules(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("# c\n\\#a\nout/\n/top\nd/**\n!d/keep\n{x,y}\n**/p/q\n"), 0o600)
	rules := Rules{}.with(dir, ".gitignore")
	for name, want := range map[string]bool{
		"# c": false, "#a": true, "s/out/": true, "out": false, "top": true, "s/top": false,
		"d/": false, "d/a": true, "d/keep": false, "x": false, "{x,y}": true, "p/q": true, "s/p/q": true,
	} {
		if rules.Ignore(filepath.Join(dir, name), strings.HasSuffix(name, "/")) != want {
			t.Errorf("%s: want ignored = %v", name, want)
		}
	}
}
