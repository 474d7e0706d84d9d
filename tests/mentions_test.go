package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func (s *server) search(query string) string {
	s.t.Helper()
	return s.call("files/search", obj{"cwd": ".", "query": query}).Get("paths").Raw
}

func TestFilesAreFoundByPartOfTheirPath(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{
		".git/server", "dist/server.js", "README.md", "rpc/acp/server.go", "rpc/server.go", "rpc/server_test.go", "observer.go", "src/Cafe\u0301.ts", "set/river.go",
	} {
		w.write("project/"+name, "")
	}
	w.write("project/.gitignore", "dist\r\n")
	// An index of folders that have just changed is not kept.
	for _, name := range []string{"", "rpc", "rpc/acp", "src", "set", ".gitignore"} {
		must(t, os.Chtimes(w.path("project/"+name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	s := w.start()
	for query, want := range map[string]string{
		"server":       `["rpc/server.go","rpc/acp/server.go","rpc/server_test.go","observer.go","set/river.go"]`,
		"ACP serv":     `["rpc/acp/server.go"]`,
		`.\rpc\server`: `["rpc/server.go","rpc/server_test.go","rpc/acp/server.go"]`,
		"srvtst":       `["rpc/server_test.go"]`,
		"acp":          `["rpc/acp/","rpc/acp/server.go"]`,
		"café":         jsonOf([]string{"src/Cafe\u0301.ts"}),
		"*":            `[]`,
	} {
		equal(t, s.search(query), want)
	}
	has(t, s.call("files/search", obj{"cwd": w.cwd, "query": "", "limit": 4}), "paths", `["rpc/","set/","src/","README.md"]`)

	w.write("project/.gitignore", "")
	equal(t, s.search("server.js"), `["dist/server.js"]`)
	must(t, os.Rename(w.path("project/rpc/acp/server.go"), w.path("project/rpc/acp/front.go")))
	equal(t, s.search("acp/ .go"), `["rpc/acp/front.go"]`)
	contains(t, s.fail("", "files/search", obj{"cwd": "README.md", "query": ""}).Raw, "not a folder")
	contains(t, s.fail("", "files/search", obj{"cwd": ".", "query": "", "limit": 5000}).Raw, "limit")
}

func TestAFolderIsAttachedAsItsListing(t *testing.T) {
	w := newWorld(t)
	w.configure("[permissions]\ndeny_paths = [\"**/secret*\"]\n")
	for _, name := range []string{"src/a.go", "src/deep/b.go", "src/a.o", "src/secret.txt", "big/top.txt"} {
		w.write("project/"+name, "contents")
	}
	for i := range 501 {
		w.write(fmt.Sprint("project/big/many/", i), "")
	}
	w.write("project/.gitignore", "*.o\n")
	must(t, os.Mkdir(w.path("project/.git"), 0o700))
	s := w.open(obj{"cwd": "."})
	attach := func(path string) string {
		s.send([]obj{{"type": "file", "path": path}})
		return s.await("turn/start").Get("params.content.0.text").Str
	}
	equal(t, attach("src/"), "[This is a folder. Its files are listed, except those that git ignores.]\na.go\ndeep/\ndeep/b.go\n")
	contains(t, w.last().Body, "deep/b.go")
	contains(t, attach("big"), "Only its first levels", "]\nmany/\ntop.txt\n")
	equal(t, strings.Count(attach("big/many"), "\n"), 501)
}

// BenchmarkFileSearch types a query in a tree of 200,000 files in 20,000 folders.
func BenchmarkFileSearch(b *testing.B) {
	w := newWorld(b)
	for i := range 200_000 {
		w.write(fmt.Sprintf("project/package%d/module%d/component%d.ts", i/1000, i/10, i), "")
	}
	s := w.start()
	b.Run("changed", func(b *testing.B) {
		for b.Loop() {
			must(b, os.Chtimes(w.cwd, time.Time{}, time.Now()))
			s.search("c")
		}
	})
	b.Run("keystroke", func(b *testing.B) {
		const query = "component123456.ts"
		s.search("")
		for i := 0; b.Loop(); i++ {
			s.search(query[:1+i%len(query)])
		}
	})
}
