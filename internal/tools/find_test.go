//go:build unix

package tools_test

import (
	"fmt"
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/worker"
)

func TestSearchOptions(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	w.put("src/a.go", "1\nPin\n3\npin\n5\n6\n7\npin")
	w.put("src/deep/b.go", "pin\n2\n")
	w.put("c.go", "")
	w.gives("grep", args{"pattern": "pin", "context": 1, "ignore_case": true},
		"src/a.go-1-1\nsrc/a.go:2:Pin\nsrc/a.go-3-3\nsrc/a.go:4:pin\nsrc/a.go-5-5\n--\nsrc/a.go-7-7\nsrc/a.go:8:pin\n--\nsrc/deep/b.go:1:pin\nsrc/deep/b.go-2-2")
	w.gives("grep", args{"pattern": "pin", "path": "src/deep/b.go", "context": 1e12}, "src/deep/b.go:1:pin\nsrc/deep/b.go-2-2")
	w.gives("grep", args{"pattern": "none|PIN", "files_only": true, "ignore_case": true, "context": 2}, "src/a.go\nsrc/deep/b.go")
	w.put("many", strings.Repeat("hay\n\n", 1000))
	w.expect("grep", args{"pattern": "hay", "context": 1}, worker.ToolOK, "many-200-\n[Only the first 200")

	for _, pattern := range []string{"*.go", "src/*.go", w.path("src/*.go")} {
		w.gives("glob", args{"pattern": pattern, "path": "src"}, "src/a.go")
	}
	w.gives("glob", args{"pattern": "deep/*", "path": w.path("src")}, "src/deep/b.go")
	w.expect("glob", args{"pattern": "*", "path": "c.go"}, worker.ToolError, "not a folder")
	w.expect("glob", args{"pattern": "*", "path": "../outside"}, worker.ToolDenied, "said no")
}

func TestMatchesThatGitIgnores(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk, withRules(tools.Rules{DenyPaths: []string{"private"}}))
	w.put(".gitignore", "dist/\n*.log\nprivate/\n.env\nbig/")
	for name := range strings.FieldsSeq(".git/HEAD dist/js/app.js dist/private/app.js private/app.js .env dist/.git/app.js") {
		w.put(name, "pin")
	}
	w.put("src/run.log", "trace")
	w.expect("glob", args{"pattern": "**/app.js"}, worker.ToolOK, "git ignores, such as:\ndist/js/app.js\nTo search")
	w.expect("grep", args{"pattern": "pin"}, worker.ToolOK, "git ignores, such as:\ndist/js/app.js\nTo search")
	w.expect("glob", args{"pattern": "src/*.log"}, worker.ToolOK, "such as:\nsrc/run.log\n")
	w.gives("glob", args{"pattern": "**/app.js", "path": "dist"}, "dist/js/app.js")
	w.gives("grep", args{"pattern": "pin", "glob": "*.go"}, "No line matches.")
	for i := range 2001 {
		w.put(fmt.Sprint("big/", i), "")
	}
	w.expect("grep", args{"pattern": "absent"}, worker.ToolOK, "No line matches.\nWhat git ignores is too large to check in full.")
}
