package release

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	python     = "1.0:clients/python/tests/test_a.py"
	typescript = "1.0:clients/typescript/tests/a.test.mjs"
	script     = "tests/testdata/released/a.txtar"
)

var sources = map[string]string{
	python:     "class A:\n    async def test_one(self): pass\n    def test_one_more(self): pass\n    def setUp(self): pass\n",
	typescript: "test(\"a (b)\", f);\ntest(\"a (b) c\", f);\ntest(\"twice\", f);\ntest(\"twice\", f);\n",
	script:     "serve a\nstdout 'Hello'\n-- a --\n--> {\"id\":1}\n<-- {\"id\":1,\"result\":[{\"a\":1,\"b\":2}]}\n",
}

// except applies the list to copies of the sources, and returns what they become.
func except(t *testing.T, list string) (map[string]string, error) {
	dir := t.TempDir()
	locate := func(file string) string {
		return filepath.Join(dir, strings.NewReplacer("/", "_", ":", "_").Replace(file))
	}
	for file, text := range sources {
		if err := os.WriteFile(locate(file), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	err := apply(list, regexp.MustCompile("."), locate)
	edited := map[string]string{}
	for file := range sources {
		data, _ := os.ReadFile(locate(file))
		edited[file] = string(data)
	}
	return edited, err
}

func TestAnExceptionChangesOnlyItsCase(t *testing.T) {
	for _, c := range []struct{ file, name, before, after string }{
		{python, "test_one", "    async def", "    @__import__('unittest').skip('excepted')\n    async def"},
		{typescript, "a (b)", `test("a (b)",`, `test.skip("a (b)",`},
		{script, "2", "stdout 'Hello'", ""},
		{script, "5", `<-- {"id":1,"result":[{"a":1,"b":2}]}`, ""},
		{script, "5 result.0.a", `"a":1,`, ""},
	} {
		edited, err := except(t, "# A comment.\n\n"+c.file+" "+c.name+" # It pins wording.\n")
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
		for file, want := range sources {
			if file == c.file {
				want = strings.Replace(want, c.before, c.after, 1)
			}
			if edited[file] != want {
				t.Errorf("%s: %s became\n%s", c.name, file, edited[file])
			}
		}
	}
}

func TestABadExceptionIsAnError(t *testing.T) {
	for line, want := range map[string]string{
		python + " test_one":                                "no reason",
		python + " test_one #  ":                            "no reason",
		python + " # why":                                   "not a test",
		python + " setUp # why":                             "not a test",
		python + " test_two # why":                          "0 tests",
		typescript + " a # why":                             "0 tests",
		typescript + " twice # why":                         "2 tests",
		"2.0:clients/python/tests/test_a.py test_one # why": "no such file",
		"clients/python/tests/test_a.py test_one # why":     "neither",
		"tests/testdata/stores/1/expected.json 1 # why":     "neither",
		script + " # why":                                   "not the number",
		script + " 1 # why":                                 "not the number",
		script + " 4 # why":                                 "not the number",
		script + " 99 # why":                                "not the number",
		script + " 2 id # why":                              "no member",
		script + " 5 result.0.c # why":                      "no member",
		script + " 5 result.1.a # why":                      "no member",
	} {
		_, err := except(t, "\n"+line)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "exceptions.txt:2: ") {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
