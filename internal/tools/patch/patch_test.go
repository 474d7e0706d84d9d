package patch

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

// A tree has the text of each file by its path.
type tree map[string]string

// applyAll returns the tree after a patch, or nil if the patch is refused.
func applyAll(before tree, text string) (after tree, notes []string, err error) {
	sections, err := Parse(text)
	if err != nil {
		return nil, nil, err
	}
	after = tree{}
	maps.Copy(after, before)
	for _, s := range sections {
		old, exists := after[s.Path]
		if !exists && s.Kind != Add {
			return nil, nil, errors.New("no such file")
		}
		next, more, err := s.Apply(old)
		if err != nil {
			return nil, nil, err
		}
		notes = append(notes, more...)
		switch delete(after, s.Path); {
		case s.MoveTo != "":
			after[s.MoveTo] = next
		case s.Kind != Delete:
			after[s.Path] = next
		}
	}
	return after, notes, nil
}

func wrap(sections string) string { return "*** Begin Patch\n" + sections + "\n*** End Patch" }
func update(chunks string) string { return wrap("*** Update File: f\n" + chunks) }
func one(text string) tree        { return tree{"f": text} }

// An example with no tree after it is refused. What it says is a part of its error or of its notes.
type example struct {
	name   string
	before tree
	patch  string
	after  tree
	says   string
}

const classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n"

// agreements are the examples that Codex treats in the same way.
var agreements = []example{
	{"the run occurs twice", one("a\nb\na\n"), update("@@\n-a\n+x"), one("x\nb\na\n"), "first place, line 1; the next was line 3"},
	{"both occurrences are changed", one("a\nb\na\n"), update("@@\n-a\n+x\n@@\n-a\n+y"), one("x\nb\ny\n"), ""},
	{"an anchor chooses the occurrence", one(classes), update("@@ class A:\n-    x\n+    y"), one(strings.Replace(classes, "x", "y", 1)), ""},
	{"the anchor occurs twice too", one(classes), update("@@   def f():\n-    x\n+    y"), one(strings.Replace(classes, "x", "y", 1)), "line 3; the next was line 6"},
	{"a strict match beats an earlier loose one", one(" a\na \na\n"), update("@@\n-a\n+x"), one(" a\na \nx\n"), ""},
	{"kept lines keep their bytes", one("\t“a” – b\u00a0c \nd\n"), update("@@\n \"a\" - b c\n-d\n+  e"), one("\t“a” – b\u00a0c \n  e\n"), ""},
	{"a run that overlaps a partial match", one("a\na\nb\na\na\nb\na\nc\n"), update("@@\n a\n a\n b\n a\n-c"), one("a\na\nb\na\na\nb\na\n"), ""},
	{"no @@, and an empty line as context", one("a\n\nb\n"), update(" a\n\n-b\n+x"), one("a\n\nx\n"), ""},
	{"an empty line between chunks", one("a\nb\nc\n"), update("@@\n a\n+x\n\n@@\n-c\n+y"), one("a\nx\nb\ny\n"), ""},
	{"an insertion below a missing empty line", one("a\nb\n"), update("@@\n a\n\n+x"), one("a\n\nx\nb\n"), ""},
	{"a missing empty line is removed", one("a\nb\n"), update("@@\n a\n-\n+x"), one("a\nx\nb\n"), ""},
	{"only insertions and no anchor", one("a\nb\n"), update("@@\n+x\n@@\n-a\n+y"), one("y\nb\nx\n"), ""},
	{"End of File chooses the last run", one("a\nb\na\n"), update("@@\n-a\n+x\n*** End of File\n"), one("a\nb\nx\n"), ""},
	{"End of File outweighs an anchor", one("a\nb\n"), update("@@ a\n+x\n*** End of File"), one("a\nb\nx\n"), ""},
	{"End of File, but the run is elsewhere", one("a\nb\n"), update("@@\n-a\n+x\n*** End of File"), nil, "at line 1, not at the end"},
	{"a line after End of File", one("a\n"), update("@@\n-a\n*** End of File\n+x"), nil, "line 6 of the patch"},
	{"a CRLF file", one("a\r\nb\r\n"), update("@@\n+w\n a\n-b\n+x\n+y"), one("w\r\na\r\nx\r\ny\r\n"), ""},
	{"a CRLF patch", one("a\nb\n"), strings.ReplaceAll(update("@@\n-b\n+x"), "\n", "\r\n"), one("a\nx\n"), ""},
	{"an empty file", one(""), update("@@\n+x"), one("x\n"), ""},
	{"every line is removed", one("a\nb\n"), update("@@\n-a\n-b"), one(""), ""},
	{"nothing changes", one("a\n"), update("@@\n a"), one("a\n"), "leaves the file as it was"},
	{"a BOM that the patch repeats", one("\ufeffa\n"), update("@@\n-\ufeffa\n+\ufeffx"), one("\ufeffx\n"), ""},
	{"markers as context", one("*** End Patch\n*** Add File: g\n@@\na\n"), update("@@\n *** End Patch\n *** Add File: g\n @@\n-a"), one("*** End Patch\n*** Add File: g\n@@\n"), ""},
	{"not UTF-8", one("a\n\xff\n"), update("@@\n-a\n+x"), nil, "not UTF-8"},
	{"a move with a chunk", one("a\n"), update("*** Move to: d/g h\n@@\n-a\n+x"), tree{"d/g h": "x\n"}, ""},
	{"an Add with no lines", nil, wrap("*** Add File: f"), one(""), ""},
	{"an Add ignores the old text", one("\ufeffa\r\n"), wrap("*** Add File: f\n+x\n+"), one("x\n\n"), ""},
	{"a table with ids", nil, wrap("*** Add File: f.tsv\n+1\ta\n+2\tb"), tree{"f.tsv": "1\ta\n2\tb\n"}, ""},
	{"one file in two sections", one("a\n"), update("@@\n-a\n+b\n*** Update File: f\n@@\n-b\n+c"), one("c\n"), ""},
	{"delete, then add", one("a\n"), wrap("*** Delete File: f\n*** Add File: f\n+x"), one("x\n"), ""},
	{"blanks around markers", one("a\n"), "\n *** Begin Patch \n  *** Delete File: f \n *** Add File: g\t\n+x\n  *** End Patch \n\n", tree{"g": "x\n"}, ""},
	{"a here-document", nil, "<<'EOF'\n" + wrap("*** Add File: f\n+x") + "\nEOF\n", one("x\n"), ""},
	{"nothing", nil, " \n", nil, "the patch is empty"},
	{"no Begin line", nil, "diff --git a/f b/f\n*** End Patch", nil, `line 1 of the patch: the first line must be`},
	{"no End line", nil, "*** Begin Patch\n*** Add File: f\n+x\n", nil, `line 3 of the patch: the last line must be "*** End Patch", not "+x"`},
	{"no section", nil, "*** Begin Patch\n*** End Patch", nil, "names no file"},
	{"two patches", nil, wrap("*** Add File: f\n+x") + "\n" + wrap("*** Add File: g"), nil, "all the files in one patch"},
	{"no path", nil, wrap("*** Add File: "), nil, "path is missing"},
	{"no path to move to", one("a\n"), update("*** Move to:\n@@\n-a"), nil, "path to move to is missing"},
	{"an Update with nothing", one("a\n"), wrap("*** Update File: f"), nil, "line 2 of the patch: nothing follows"},
	{"a chunk with no lines", one("a\n"), update("@@\n-a\n@@"), nil, "line 5 of the patch: the chunk has no lines"},
	{"lines after a Delete", one("a\n"), wrap("*** Delete File: f\n-a"), nil, "Delete File has no more lines"},
	{"a line of an Add without a plus", nil, wrap("*** Add File: f\nx"), nil, `line 3 of the patch: "x" was not expected`},
	{"a miss", one("a\n"), update("@@\n-b\n-c"), nil, "The lines sought:\nb\nc"},
	{"a near miss", one("z\na\nb\nc\n"), update("@@\n a\n b\n-d"), nil, `at line 2, but line 4 of the file is "c", not "d"`},
	{"a missing anchor", one("a\n"), update("@@ z\n-a"), nil, `begins with "z"`},
	{"an anchor that begins two lines", one(classes), update("@@ class\n-    x"), nil, "both line 1 and line 4"},
	{"an anchor below the run", one("a\nb\nc\n"), update("@@ c\n-a"), nil, "at line 1, which is above its @@ line, at line 3"},
	{"out of order, and not unique", one("a\na\nb\n"), update("@@\n-b\n@@\n-a"), nil, "both at line 1 and at line 2"},
	{"one line is changed twice", one("a\nb\n"), update("@@\n-a\n+x\n@@\n-a\n+y"), nil, "both change the file at line 1"},
	{"one insertion is sent twice", one("a\nb\n"), update("@@\n a\n+x\n@@\n a\n+x"), nil, "both change the file at line 2"},
	{"line numbers behind the signs", one("a\nb\n"), update("@@\n 1\ta\n-2\tb"), nil, "they have line numbers"},
	{"line numbers in place of the signs", one("a\nb\n"), update("@@\n1\ta\n-b"), nil, "The number and the tab"},
	{"a line number in the anchor", one("a\nb\n"), update("@@ 1\ta\n-b"), nil, "it has a line number"},
	{"a miss in a table with ids", one("1\ta\n"), update("@@\n-1\tb"), nil, "read the file again"},
}

// A departure is an example that Codex treats in another way, which leaves this tree, or nil if it refuses.
type departure struct {
	example
	codex tree
}

var departures = []departure{
	{example{"an insertion goes below its anchor", one("a\nb\n"), update("@@ a\n+x"), one("a\nx\nb\n"), ""}, one("a\nb\nx\n")},
	{example{"an insertion's anchor occurs twice", one("a\na\n"), update("@@ a\n+x"), one("a\nx\na\n"), "more than once"}, one("a\na\nx\n")},
	{example{"anchors narrow step by step", one(classes), update("@@ class B:\n@@   def f():\n-    x"), one(strings.TrimSuffix(classes, "    x\n")), ""}, nil},
	{example{"an anchor is the start of one line", one("x\n func f(a int) {\nx\n"), update("@@ func f(\n-x"), one("x\n func f(a int) {\n"), ""}, nil},
	{example{"the anchor is repeated as context", one("a\nb\n"), update("@@ a\n a\n-b"), one("a\n"), ""}, nil},
	{example{"the anchor is repeated in a later chunk", one("a\nb\nc\n"), update("@@ a\n-b\n@@ a\n-c"), one("a\n"), ""}, nil},
	{example{"ranges are a bare @@", one("a\nb\n"), update("@@ -1,2 +1,2 @@\n-a\n+x\n@@ -2 +2 @@ func f\n-b"), one("x\n"), ""}, nil},
	{example{"chunks out of order", one("a\nb\nc\n"), update("@@\n-c\n+z\n@@\n-a\n+x"), one("x\nb\nz\n"), ""}, nil},
	{example{"chunks share context", one("a\nb\nc\n"), update("@@\n-a\n b\n@@\n b\n-c"), one("b\n"), ""}, nil},
	{example{"no final line end", one("a\nb"), update("@@\n-a\n+x"), one("x\nb"), ""}, one("x\nb\n")},
	{example{"an insertion below a last line with no end", one("a\r\nb"), update("@@\n b\n+x"), one("a\r\nb\r\nx"), ""}, one("a\r\nb\r\nx\r\n")},
	{example{"a last line with no end is removed", one("a\nb"), update("@@\n-b"), one("a"), ""}, one("a\n")},
	{example{"new lines end as their neighbours do", one("a\nb\r\nc\n"), update("@@\n-b\n+x\n c\n+y"), one("a\nx\r\nc\ny\n"), ""}, one("a\nx\nc\ny\n")},
	{example{"a lone CR ends no line, as in read", one("a\rb\n"), update("@@\n-b"), nil, "not found"}, one("a\r")},
	{example{"line 1 of a file with a BOM", one("\ufeffa\n"), update("@@\n-a\n+x"), one("\ufeffx\n"), ""}, nil},
	{example{"a move with no chunk", one("a\xff"), update("*** Move to: g"), tree{"g": "a\xff"}, ""}, nil},
	{example{"blank lines in an Add", nil, wrap("*** Add File: f\n+a\n\n+b\n\n*** Add File: g"), tree{"f": "a\n\nb\n", "g": ""}, ""}, nil},
	{example{"a blank line before a Move", one("a\n"), update("\n*** Move to: g\n\n@@\n-a"), tree{"g": ""}, ""}, nil},
	{example{"an empty line is the only context, and is missing", one("a\n"), update("@@\n\n+x"), one("a\n\nx\n"), ""}, one("\nx\na\n")},
	{example{"a Markdown fence", nil, "```diff\n" + wrap("*** Add File: f") + "\n```", one(""), ""}, nil},
	{example{"a whole command", nil, "apply_patch <<END\n" + wrap("*** Add File: f") + "\nEND", one(""), ""}, nil},
	{example{"source code with line numbers", nil, wrap("*** Add File: f.go\n+1\ta\n+2\tb"), nil, "starts with its number"}, tree{"f.go": "1\ta\n2\tb\n"}},
}

func examples() []example {
	all := slices.Clone(agreements)
	for _, d := range departures {
		all = append(all, d.example)
	}
	return all
}

func same(a, b tree) bool { return (a == nil) == (b == nil) && maps.Equal(a, b) }

func TestExamples(t *testing.T) {
	for _, e := range examples() {
		after, notes, err := applyAll(e.before, e.patch)
		said := strings.Join(notes, " ")
		if err != nil {
			said = err.Error()
		}
		if !same(after, e.after) || !strings.Contains(said, e.says) || e.says == "" && said != "" {
			t.Errorf("%s: got %q and %q, want %q and %q", e.name, after, said, e.after, e.says)
		}
	}
}

func TestLargeInputTakesBoundedTimeAndGetsAShortAnswer(t *testing.T) {
	const repeated = "the same line, again and again.\n"
	file := strings.Repeat(repeated, 8<<20/len(repeated))
	var numbered, reversed strings.Builder
	for i := range 1 << 20 {
		fmt.Fprintf(&numbered, "%07d\n", i)
	}
	for i := 5000; i > 0; i-- {
		fmt.Fprintf(&reversed, "@@\n-%07d\n", i)
	}
	longRun := "@@\n" + strings.Repeat(" "+repeated, 100_000)
	for _, c := range []struct{ name, file, patch, says string }{
		{"a long run that misses", file, update(longRun + "-last"), "line 100001 of the file"},
		{"a long run at the end", file + "last\n", update(longRun + "-last"), ""},
		{"many chunks that fit everywhere", file, update(strings.Repeat("@@\n "+repeated+"+x\n "+repeated, 20_000) + "+x"), "Later chunks also"},
		{"many chunks that each search the file", numbered.String(), update(reversed.String() + "+x"), "too many chunks"},
		{"a long line", "a\n", update("@@ " + strings.Repeat("x", 8<<20) + "\n-a"), "no line"},
		{"too many lines", "a\n", update(strings.Repeat("\n", 8<<20)), "send it in parts"},
	} {
		start := time.Now()
		_, notes, err := applyAll(one(c.file), c.patch)
		said := strings.Join(notes, " ")
		if err != nil {
			said = err.Error()
		}
		if !strings.Contains(said, c.says) || c.says == "" && said != "" || len(said) > 3000 {
			t.Errorf("%s: got %.3000q", c.name, said)
		}
		// A quadratic search would take many minutes. The limit leaves room for a busy machine and the race detector.
		if took := time.Since(start); took > 2*time.Minute {
			t.Errorf("%s took %v", c.name, took)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.patch, e.before["f"])
	}
	f.Fuzz(func(t *testing.T, patch, old string) {
		sections, err := Parse(patch)
		if (err == nil) != (len(sections) > 0) {
			t.Fatalf("got %d sections and the error %v", len(sections), err)
		}
		for _, s := range sections {
			if s.Path == "" || strings.Contains(s.Path+s.MoveTo, "\n") || s.MoveTo != "" && s.Kind != Update {
				t.Fatalf("got the section %+v", s)
			}
			next, _, err := s.Apply(old)
			if err != nil || len(s.chunks) == 0 {
				continue
			}
			if strings.HasPrefix(old, "\ufeff") && !strings.HasPrefix(next, "\ufeff") || utf8.ValidString(patch) && !utf8.ValidString(next) {
				t.Fatalf("%q became %q", old, next)
			}
			if !strings.Contains(patch, "\r") && strings.HasSuffix(old, "\r\n") && strings.Count(old, "\n") == strings.Count(old, "\r\n") &&
				strings.Count(next, "\n") != strings.Count(next, "\r\n") {
				t.Fatalf("%q lost its line ends and became %q", old, next)
			}
		}
	})
}
