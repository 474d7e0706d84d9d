package auth_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"yoi/auth"
	"yoi/llm"
	"yoi/tests/fake"
)

// A home is a scratch CODEX_HOME that is signed in to a fake backend.
type home struct {
	*fake.Server
	t         *testing.T
	dir, file string
	source    auth.Source
}

func signIn(t *testing.T, life time.Duration) *home {
	h := &home{Server: fake.New(fake.Options{}), t: t, dir: t.TempDir()}
	t.Cleanup(h.Close)
	t.Setenv("CODEX_HOME", h.dir)
	t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", h.URL+fake.TokenPath)
	h.file, h.source = filepath.Join(h.dir, "auth.json"), auth.NewCodex(http.DefaultClient)
	h.write(string(h.Login(life)))
	return h
}

func (h *home) write(text string) { must(h.t, os.WriteFile(h.file, []byte(text), 0o644)) }

func (h *home) read() string {
	data, _ := os.ReadFile(h.file)
	return string(data)
}

func (h *home) onRefresh(hook func()) { h.Configure(func(o *fake.Options) { o.OnRefresh = hook }) }

func (h *home) answerRefresh(status int, body string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", h.URL+fake.TokenPath)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	h.t.Cleanup(server.Close)
	h.t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", server.URL)
}

func (h *home) wantFile(fragments ...string) {
	h.t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(h.read(), fragment) {
			h.t.Errorf("auth.json lacks %s: %s", fragment, h.read())
		}
	}
}

func TestRefreshesOnlyNearExpiry(t *testing.T) {
	for life, want := range map[time.Duration]int{330 * time.Second: 0, 280 * time.Second: 1, -time.Hour: 1} {
		h := signIn(t, life)
		if must(t, h.source.Check()); h.Refreshes() != 0 {
			t.Error("Check used the network")
		}
		keyOf(t, h.source)
		got, _ := h.source.Credential(t.Context())
		h.wantFile(got.Key)
		if h.Refreshes() != want || got.Header.Get("Chatgpt-Account-Id") != fake.Account {
			t.Errorf("life %v: %d refreshes, header %v", life, h.Refreshes(), got.Header)
		}
	}
}

func TestTokenWithoutExpiryRefreshesByAge(t *testing.T) {
	for days, want := range map[int]int{7: 0, 9: 1} {
		h := signIn(t, time.Hour)
		h.write(fmt.Sprintf(`{"tokens":{"access_token":"opaque","refresh_token":"refresh-secret-1"},"last_refresh":%q}`,
			time.Now().AddDate(0, 0, -days).Format(time.RFC3339)))
		if keyOf(t, h.source); h.Refreshes() != want {
			t.Errorf("%d days: %d refreshes", days, h.Refreshes())
		}
	}
}

func TestEightProcessesShareOneRefresh(t *testing.T) {
	h := signIn(t, -time.Hour)
	keys := slices.Compact(eightProcesses(t, "codex"))
	if len(keys) != 1 || h.Refreshes() != 1 {
		t.Errorf("%d refreshes gave the keys %q", h.Refreshes(), keys)
	}
	h.wantFile(keys[0], "refresh-secret-2")
}

func TestSaveKeepsUnknownFieldsAndASymlink(t *testing.T) {
	h := signIn(t, -time.Hour)
	h.write("\uFEFF" + strings.Replace(h.read(), `"tokens":{`, `"big":12345678901234567890,"tokens":{"inner":"kept",`, 1))
	target := filepath.Join(t.TempDir(), "real.json")
	must(t, os.Rename(h.file, target))
	must(t, os.Symlink(target, h.file))
	h.wantFile(keyOf(t, h.source), `"big": 12345678901234567890`, `"inner": "kept"`, `"OPENAI_API_KEY": null`, `"account_id": "acct-1"`)
	wantPrivate(t, target)
	wantPrivate(t, target+".lock")
	if link, _ := os.Readlink(h.file); link != target {
		t.Error("the symlink was replaced")
	}
}

func TestPartialAnswerKeepsTheOtherTokens(t *testing.T) {
	h := signIn(t, -time.Hour)
	h.answerRefresh(200, `{"access_token":"new","id_token":"not-a-jwt","refresh_token":null,"expires_in":60}`)
	h.wantFile(`"access_token": "`+keyOf(t, h.source), `"new"`, "refresh-secret-1", `"id_token": "ey`)
}

func TestFailedRefreshLeavesTheFileAlone(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		kind   llm.ErrorKind
	}{
		{401, `{"error":{"code":"refresh_token_reused","message":"refresh-secret-1"}}`, llm.KindAuth},
		{400, `{"error":"invalid_grant"}`, llm.KindAuth},
		{401, ``, llm.KindAuth},
		{500, `refresh-secret-1`, llm.KindNetwork},
		{200, `<html>`, llm.KindNetwork},
		{307, ``, llm.KindNetwork},
	} {
		h := signIn(t, -time.Hour)
		before := h.read()
		h.answerRefresh(c.status, c.body)
		_, err := h.source.Credential(t.Context())
		wantError(t, err, c.kind, "codex login")
		if h.read() != before {
			t.Errorf("%d changed the file", c.status)
		}
	}
}

func TestFailedEarlyRefreshUsesTheOldToken(t *testing.T) {
	h := signIn(t, time.Minute)
	h.answerRefresh(500, "")
	h.wantFile(keyOf(t, h.source))
}

func TestLoginSavedByTheCLIMeanwhileWins(t *testing.T) {
	for _, refused := range []bool{false, true} {
		h := signIn(t, -time.Hour)
		if refused {
			h.RevokeRefresh()
		}
		theirs := string(h.Login(2 * time.Hour))
		h.onRefresh(func() { h.write(theirs) })
		if key := keyOf(t, h.source); !strings.Contains(theirs, key) || h.read() != theirs {
			t.Errorf("refused %v: got %s and the file %s", refused, key, h.read())
		}
	}
}

func TestRenewReadsTheFileBeforeRefreshing(t *testing.T) {
	h := signIn(t, time.Hour)
	first, _ := h.source.Credential(t.Context())
	h.write(string(h.Login(time.Hour)))
	second, err := h.source.Renew(t.Context(), first)
	if err != nil || second.Key == first.Key || h.Refreshes() != 0 {
		t.Errorf("got %v after %d refreshes", err, h.Refreshes())
	}
	if third, err := h.source.Renew(t.Context(), second); err != nil || third.Key == second.Key || h.Refreshes() != 1 {
		t.Errorf("got %v after %d refreshes", err, h.Refreshes())
	}
	h.write(strings.Replace(h.read(), fake.Account, "acct-2", 1))
	_, err = h.source.Renew(t.Context(), second)
	wantError(t, err, llm.KindAuth, "another account")
}

func TestCancelDoesNotAbortARefresh(t *testing.T) {
	h := signIn(t, -time.Hour)
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan struct{})
	h.onRefresh(func() { cancel(); <-left })
	if _, err := h.source.Credential(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(left)
	auth.Wait()
	h.wantFile("refresh-secret-2")
}

func TestRefreshesOutliveFailedSaves(t *testing.T) {
	h := signIn(t, -time.Hour)
	before, obstacle := h.read(), filepath.Join(h.dir, "auth.lock")
	must(t, os.Symlink(filepath.Join(h.dir, "missing", "lock"), obstacle))
	first, err := h.source.Credential(t.Context())
	must(t, err)
	second, err := h.source.Renew(t.Context(), first)
	if err != nil || keyOf(t, h.source) != second.Key || h.Refreshes() != 2 || h.read() != before {
		t.Fatalf("got %v, %d refreshes and the file %s", err, h.Refreshes(), h.read())
	}
	must(t, os.Remove(obstacle))
	auth.Wait()
	h.wantFile(second.Key, "refresh-secret-3")
}

type answer string

func (a answer) RoundTrip(*http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.WriteString(string(a))
	return recorder.Result(), nil
}

func TestSaveWaitsForTheCLIsLocks(t *testing.T) {
	for _, name := range []string{"auth.lock", "auth.json.lock"} {
		h := signIn(t, -time.Hour)
		h.write(`{"tokens":{"access_token":"old","refresh_token":"r"}}`)
		synctest.Test(t, func(t *testing.T) {
			held := flock.New(filepath.Join(h.dir, name))
			must(t, held.Lock())
			go auth.NewCodex(&http.Client{Transport: answer(`{"access_token":"new"}`)}).Renew(t.Context(), auth.Credential{Key: "old"})
			synctest.Wait()
			h.wantFile(`"old"`)
			held.Close()
			time.Sleep(time.Second) // on the test's own clock
			h.wantFile(`"new"`)
		})
	}
}

func TestHalfWrittenFileIsReadAgain(t *testing.T) {
	h := signIn(t, time.Hour)
	whole := h.read()
	synctest.Test(t, func(t *testing.T) {
		h.write(whole[:len(whole)/2])
		time.AfterFunc(60*time.Millisecond, func() { h.write(whole) })
		must(t, h.source.Check())
	})
}

func TestFilesThatAreNoChatGPTLogin(t *testing.T) {
	h := signIn(t, time.Hour)
	for text, fragment := range map[string]string{
		`{"auth_mode":"apikey","OPENAI_API_KEY":"secret"}`:               "not signed in to ChatGPT",
		`{"OPENAI_API_KEY":"secret","tokens":{"access_token":"secret"}}`: "not signed in to ChatGPT",
		`{"auth_mode":"agentIdentity","tokens":{"access_token":"a"}}`:    "no ChatGPT sign-in",
		`{"tokens":null}`:     "no ChatGPT sign-in",
		`{"tokens":"secret"}`: "cannot read",
	} {
		h.write(text)
		wantError(t, h.source.Check(), llm.KindAuth, fragment)
	}
	must(t, os.Remove(h.file))
	wantError(t, h.source.Check(), llm.KindAuth, "cli_auth_credentials_store")
}

func TestRealCLIAcceptsTheSavedFile(t *testing.T) {
	codex := os.Getenv("YOI_TEST_CODEX")
	if codex == "" {
		t.Skip("YOI_TEST_CODEX is unset; scripts/test sets it")
	}
	h := signIn(t, -time.Hour)
	t.Setenv("HOME", t.TempDir())
	h.wantFile(keyOf(t, h.source), "refresh-secret-2")
	if output, err := exec.Command(codex, "login", "status").CombinedOutput(); err != nil || !bytes.Contains(output, []byte("Logged in using ChatGPT")) {
		t.Errorf("%v: %s", err, output)
	}
}
