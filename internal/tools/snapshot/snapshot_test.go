package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type folderUnderTest struct {
	*testing.T
	*Tree
}

func newFolder(t *testing.T, limits Limits) folderUnderTest {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	tree := Open(dir, t.TempDir(), nil, limits)
	t.Cleanup(tree.Close)
	return folderUnderTest{t, tree}
}

func (f folderUnderTest) put(name, content string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f folderUnderTest) around(command func()) []Change {
	before, err := f.Take(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	command()
	after, err := f.Take(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	return new(Turn).Changes(before, after)
}

// The writes have one size and come faster than the clock ticks. Together they would fill the copy many times.
func TestQuickRewritesAreSeenAndTheCopyStaysBounded(t *testing.T) {
	f := newFolder(t, Limits{Entries: 10, Bytes: 2000})
	content := func(i int) string { return fmt.Sprintf("%100d", i) }
	f.put("a", content(0))
	for i := range 300 {
		changes := f.around(func() { f.put("a", content(i+1)) })
		if len(changes) != 1 || changes[0].Gap != "" {
			t.Fatal(i, changes)
		}
		if before, err := changes[0].Before.Content(); before != content(i) || f.pack.size.Load() > 2000 {
			t.Fatal(i, before, err, f.pack.size.Load())
		}
	}
}

func TestFilesPastTheTotalAreGaps(t *testing.T) {
	f := newFolder(t, Limits{Entries: 10, Bytes: 1000})
	f.put("a", strings.Repeat("a", 600))
	f.put("b", strings.Repeat("b", 600))
	changes := f.around(func() {
		f.put("a", "")
		f.put("b", "")
	})
	if len(changes) != 2 || changes[0].Gap != "" || !strings.Contains(changes[1].Gap, "more than the limit") {
		t.Error(changes)
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	f := newFolder(t, Limits{Entries: 3, Bytes: 1000})
	f.put(".gitignore", "*.o")
	for i := range 5 {
		f.put(fmt.Sprint(i, ".o"), "")
	}
	if changes := f.around(func() { f.put("0.o", "ignored") }); changes != nil {
		t.Error(changes)
	}
	f.put(".gitignore", "")
	if _, err := f.Take(t.Context()); err == nil || !strings.Contains(err.Error(), "more than 3 files") {
		t.Error(err)
	}
}

func TestASessionsCommandsAreBounded(t *testing.T) {
	large := Version{Exists: true, Size: 5 << 20, Read: Text("").Read}
	changes := []Change{{Before: large, After: large}, {After: large}}
	if kept := Bound(changes, 0); len(kept) != 2 || kept[0].After.Read == nil || kept[1].After.Read != nil {
		t.Error(kept)
	}
	if kept := Bound(changes, maxSessionBytes-1<<20); len(kept) != 1 || !strings.Contains(kept[0].Gap, "1024 MiB") {
		t.Error(kept)
	}
}
