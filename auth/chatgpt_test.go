package auth

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestARefreshThatCannotBeSavedIsKeptUntilItCan(t *testing.T) {
	var refreshes atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d","expires_in":3600}`, refreshes.Add(1))
	}))
	defer issuer.Close()
	// Even root cannot save this file: its name leaves room for the lock's, but not for a temporary file's.
	dir := t.TempDir()
	file, unwritable := filepath.Join(dir, "logins.json"), filepath.Join(dir, strings.Repeat("x", 250))
	stored := fmt.Sprintf(`{"p":{"issuer":%q,"client_id":"c","access_token":"old","refresh_token":"old","expires_at":1}}`, issuer.URL)
	os.WriteFile(unwritable, []byte(stored), 0o600)
	if err := os.Symlink(unwritable, file); err != nil {
		t.Skip(err)
	}
	source := &ChatGPT{Provider: "p", File: file, Issuer: issuer.URL}
	for range 2 {
		if got, err := source.Credential(t.Context()); err != nil || got.Key != "access-1" {
			t.Fatalf("got %q, %v", got.Key, err)
		}
	}
	Wait()
	if data, _ := os.ReadFile(file); string(data) != stored {
		t.Fatalf("the file could be written after all: %s", data)
	}

	os.Rename(unwritable, file)
	Wait()
	if data, _ := os.ReadFile(file); !strings.Contains(string(data), "refresh-1") {
		t.Errorf("the new token was not saved: %s", data)
	}
}
