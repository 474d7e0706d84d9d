package main

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

const project = `
-- go.mod --
module app
go 1.26
require (
	lib.test/all v1.0.0
	lib.test/windows v1.2.0
)
replace lib.test/all => ./all
replace lib.test/windows => ./windows
-- LICENSE --
our own terms
-- main.go --
package main
import _ "lib.test/all/copied"
-- main_windows.go --
package main
import _ "lib.test/windows"
-- all/go.mod --
module lib.test/all
-- all/COPYING --
terms for all
-- all/NOTICE --
credit for all
-- all/copied/LICENSE-MIT --
terms of the copy
-- all/copied/license.go --
package copied
-- all/unused/LICENSE --
terms of unused code
-- windows/go.mod --
module lib.test/windows
-- windows/License.md --
terms for Windows
-- windows/NOTICE --
credit for Windows
-- windows/license.go --
package windows
-- meta.json --
{"inputs": {"src/main.ts": {}, "node_modules/outer/node_modules/@scope/inner/lib/index.js": {}}}
-- node_modules/outer/LICENSE --
terms of outer
-- node_modules/outer/node_modules/@scope/inner/package.json --
{"name": "@scope/inner", "version": "3.0.0"}
-- node_modules/outer/node_modules/@scope/inner/LICENSE.txt --
terms of inner
-- node_modules/outer/node_modules/@scope/inner/lib/index.js --
`

func TestNotices(t *testing.T) {
	for name, c := range map[string]struct {
		find            func(string) ([]component, error)
		of, goos        string
		removed         string
		want, wantNever []string
	}{
		"only what is linked": {
			find: linked, of: ".", goos: "linux",
			want:      []string{"The Go Authors", "lib.test/all v1.0.0: COPYING", "terms for all", "credit for all", "terms of the copy"},
			wantNever: []string{"for Windows", "unused code", "our own", "package copied", "error:"},
		},
		"another platform": {find: linked, of: ".", goos: "windows", want: []string{"terms for all", "terms for Windows"}},
		"a module with no licence": {
			find: linked, of: ".", goos: "windows", removed: "windows/License.md",
			want: []string{"error: lib.test/windows v1.2.0 has no licence file"},
		},
		"only what is bundled": {
			find: bundled, of: "meta.json",
			want: []string{"@scope/inner 3.0.0: LICENSE.txt", "terms of inner"}, wantNever: []string{"of outer", "our own"},
		},
		"an npm package with no licence": {
			find: bundled, of: "meta.json", removed: "node_modules/outer/node_modules/@scope/inner/LICENSE.txt",
			want: []string{"error: @scope/inner 3.0.0 has no licence file"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("GOOS", c.goos)
			if err := txtar.Write(txtar.Parse([]byte(project)), "."); err != nil {
				t.Fatal(err)
			}
			os.Remove(c.removed)
			components, err := c.find(c.of)
			if err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			if err := write(&out, components); err != nil {
				out.WriteString("error: " + err.Error())
			}
			for _, text := range c.want {
				if !strings.Contains(out.String(), text) {
					t.Errorf("%q is missing from:\n%s", text, &out)
				}
			}
			for _, text := range c.wantNever {
				if strings.Contains(out.String(), text) {
					t.Errorf("%q is in:\n%s", text, &out)
				}
			}
		})
	}
}
