//go:build unix

package tools_test

import (
	"os"
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/worker"
)

func TestNamesAsTheyAreTyped(t *testing.T) {
	for typed, onDisk := range map[string]string{
		"Shot at 9.41 AM.txt": "Shot at 9.41\u202fAM.txt", "café/ガイド": "cafe\u0301/カ\u3099イト\u3099", "e\u0301": "é", "readme.MD": "README.md",
		`Bo's "plan" - 2`: "Bo’s “plan” – 2", "a b/c": "a\u00a0b/c", "photo": "\u200ephoto",
	} {
		w := newWorld(t, protocol.ModeWorkspace)
		w.put(onDisk, "one")
		w.expect("read", at(typed), worker.ToolOK, "1\tone")
		w.expect("grep", args{"pattern": "one", "path": typed}, worker.ToolOK, ":1:one")
		w.ok("edit", editing(typed, "one", "two"))
		w.holds(onDisk, "two")
	}
	w := newWorld(t, protocol.ModeWorkspace)
	w.put("a\u202fb", "narrow")
	w.gives("read", at("a b"), `[The name on disk is spelled "a\u202fb".]`+"\n1\tnarrow\n")
	w.put("a\u00a0b", "wide")
	w.expect("read", at("a b"), worker.ToolError, "no such file")
	w.put("a b", "exact")
	w.gives("read", at("a b"), "1\texact\n")
}

func TestARespelledNameIsJudgedAsItself(t *testing.T) {
	w := newWorld(t, protocol.ModeWorkspace, withRules(tools.Rules{DenyPaths: []string{"pay\u00a0roll", "my notes"}, AllowPaths: []string{"../outside/a b"}}))
	for _, name := range []string{"pay\u00a0roll/a", "my\u00a0notes", "id_rsa", "../outside/a\u202fb"} {
		w.put(name, "x")
	}
	os.Symlink("pay\u00a0roll/a", w.path("a\u00a0link"))
	for _, typed := range []string{"pay roll/a", "a link"} {
		if got := w.expect("read", at(typed), worker.ToolError, "no such file"); strings.Contains(got, "\u00a0") {
			t.Error("a denied name is revealed:", got)
		}
		w.expect("edit", editing(typed, "x", "y"), worker.ToolError, "does not exist")
	}
	w.expect("read", at("my notes"), worker.ToolDenied, "deny_paths")
	for _, typed := range []string{"id_\u200brsa", "../outside/a b"} {
		if got := w.outcome("read", at(typed)); got != "asks" {
			t.Errorf("%s: %s", typed, got)
		}
	}
}

func TestAnAttachmentsNameAsItIsTyped(t *testing.T) {
	w := newWorld(t, protocol.ModeAsk)
	w.put("9.41\u202fAM", "x")
	if data, err := w.ReadAttachment(t.Context(), "9.41 AM"); string(data) != "x" {
		t.Error(err)
	}
}
