package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each file in testdata/keys is the keys.json that a release wrote when given "released-PROVIDER-key" for two providers.
func TestReleasedKeys(t *testing.T) {
	t.Parallel()
	// This file is not in the commit of its release, so scripts/check-release has nothing to compare it with.
	first, err := os.ReadFile("testdata/keys/0.1.0.json")
	must(t, err)
	if fmt.Sprintf("%x", sha256.Sum256(first)) != "2ea5e7b6420d22c0d91b2e6e7184fb3e653d5f1f7f045b38e8aae9f3dca73576" {
		t.Error("testdata/keys/0.1.0.json was edited; restore it")
	}
	files, _ := filepath.Glob("testdata/keys/*.json")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { checkKeys(newWorld(t), file) })
	}
}

func checkKeys(w *world, file string) {
	t := w.t
	data, err := os.ReadFile(file)
	must(t, err)
	w.write("home/.local/state/yoi/keys.json", string(data))
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.fake.URL, "OPENAI_BASE_URL="+w.fake.URL+"/v1", "GOOGLE_GEMINI_BASE_URL="+w.fake.URL)
	succeed := func(stdin string, args ...string) {
		t.Helper()
		if _, stderr, status := w.run(stdin, args...); status != 0 {
			t.Fatalf("%s failed: %s", args, stderr)
		}
	}
	useBothKeys := func() {
		t.Helper()
		succeed("", "ask", "--model", "anthropic/claude-opus-5", "Hello")
		equal(t, w.last().Header.Get("X-Api-Key"), "released-anthropic-key")
		succeed("", "ask", "--model", "openai/gpt-5.4", "Hello")
		equal(t, w.last().Header.Get("Authorization"), "Bearer released-openai-key")
	}
	useBothKeys()
	succeed("another-key", "login", "gemini") // rewrites the file
	useBothKeys()
}

// Each file in testdata/keys/logins has the form of a release's logins.json, with made-up tokens that last until 2100.
func TestReleasedLogins(t *testing.T) {
	w := newWorld(t)
	files, _ := filepath.Glob("testdata/keys/logins/*.json")
	for _, file := range files {
		data, err := os.ReadFile(file)
		must(t, err)
		w.write(loginsFile, strings.ReplaceAll(string(data), "http://issuer.invalid", w.fake.URL))
		w.providers(fmt.Sprintf("[[provider]]\nid = \"chatgpt\"\nissuer = %q\nbase_url = \"%[1]s/v1\"\n", w.fake.URL))
		w.open(obj{"model": "chatgpt/gpt-5.5"}).send("Hello")
	}
	equal(t, len(w.fake.Requests()), max(len(files), 1))
	for _, r := range w.fake.Requests() {
		equal(t, r.Header.Get("Authorization"), "Bearer released-access")
	}
}
