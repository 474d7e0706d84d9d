package auth_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"yoi/auth"
	"yoi/llm"
)

// TestMain lets the test binary act as a second process.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv("AUTH_TEST_ROLE") {
	case "":
		os.Exit(m.Run())
	case "save":
		io.ReadAll(os.Stdin)
		err = auth.SaveKey(os.Args[1], os.Args[2], "secret-"+os.Args[2])
	case "codex":
		io.ReadAll(os.Stdin)
		var credential auth.Credential
		credential, err = auth.NewCodex(http.DefaultClient).Credential(context.Background())
		fmt.Print(credential.Key)
	}
	if err != nil {
		fmt.Print(err)
		os.Exit(1)
	}
}

// eightProcesses starts them all, releases them together and returns what each printed.
func eightProcesses(t *testing.T, role string, args ...string) []string {
	gate, release, _ := os.Pipe()
	defer gate.Close()
	var commands [8]*exec.Cmd
	var outputs [8]strings.Builder
	for i := range commands {
		cmd := exec.Command(os.Args[0], append(args, fmt.Sprint("p", i))...)
		cmd.Env, cmd.Stdin, cmd.Stdout = append(os.Environ(), "AUTH_TEST_ROLE="+role), gate, &outputs[i]
		must(t, cmd.Start())
		commands[i] = cmd
	}
	release.Close()
	var printed []string
	for i, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			t.Errorf("process %d: %v: %s", i, err, &outputs[i])
		}
		printed = append(printed, outputs[i].String())
	}
	return printed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func keyOf(t *testing.T, source auth.Source) string {
	t.Helper()
	credential, err := source.Credential(t.Context())
	must(t, err)
	return credential.Key
}

// wantError also checks that the message leaks nothing: every key and refresh token here has the word "secret".
func wantError(t *testing.T, err error, kind llm.ErrorKind, fragment string) {
	t.Helper()
	if llm.KindOf(err) != kind || !strings.Contains(err.Error(), fragment) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %q error %v, want %s with %q and no secret", llm.KindOf(err), err, kind, fragment)
	}
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
}

func shell(t *testing.T, script string, args ...string) []string {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	return append([]string{"sh", "-c", script}, args...)
}

func TestKeyPrefersEnvironmentThenCommandThenFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "keys.json")
	must(t, auth.SaveKey(file, "p", " stored\r\n"))
	wantPrivate(t, file)
	t.Setenv("FIRST", " ")
	t.Setenv("SECOND", "")
	key := &auth.Key{Provider: "p", Env: []string{"FIRST", "SECOND"}, File: file}
	stored := keyOf(t, key)
	key.Command = shell(t, `cat; printf 'printed\r\nuser: me\n'`)
	printed := keyOf(t, key)
	t.Setenv("SECOND", "\uFEFFexported \n")
	if got := stored + " " + printed + " " + keyOf(t, key); got != "stored printed exported" {
		t.Error(got)
	}
}

func TestMissingOrRefusedKeyNamesItsCure(t *testing.T) {
	t.Setenv("P_KEY", "")
	key := &auth.Key{Provider: "p", Env: []string{"P_KEY"}}
	wantError(t, key.Check(), llm.KindAuth, `set P_KEY or run "yoi-server login p"`)
	key.Optional = true
	if keyOf(t, key) != "" || key.Check() != nil {
		t.Error("an optional key was required")
	}
	_, err := key.Renew(t.Context(), auth.Credential{})
	wantError(t, err, llm.KindAuth, "set P_KEY")
	t.Setenv("P_KEY", "secret")
	_, err = key.Renew(t.Context(), auth.Credential{Key: "secret"})
	wantError(t, err, llm.KindAuth, "refused the key in P_KEY")
}

func TestUnusableKeysAreRefusedEverywhere(t *testing.T) {
	for value, fragment := range map[string]string{
		"sk-ant-oat01-secret": "use an API key", "Bearer sk-ant-ort01-secret": "use an API key",
		"secret\rX-Other: 1": "line break", "secret…": "character",
	} {
		t.Setenv("P_KEY", value)
		wantError(t, (&auth.Key{Env: []string{"P_KEY"}}).Check(), llm.KindAuth, fragment)
		wantError(t, auth.SaveKey(filepath.Join(t.TempDir(), "keys"), "p", value), llm.KindAuth, fragment)
		_, err := (&auth.Key{Command: shell(t, `printf %s "$P_KEY"`)}).Credential(t.Context())
		wantError(t, err, llm.KindAuth, fragment)
	}
	must(t, auth.RefuseSubscriptionToken("sk-ant-api03-fine"))
}

func TestCommandRunsOnceAndAgainAfterARefusal(t *testing.T) {
	key := &auth.Key{Provider: "p", Command: shell(t, `echo >>"$0"; wc -l <"$0"`, filepath.Join(t.TempDir(), "runs"))}
	must(t, key.Check())
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := key.Credential(t.Context()); got.Key != "1" {
				t.Errorf("got %q, %v", got.Key, err)
			}
		})
	}
	group.Wait()
	for range 2 {
		if got, err := key.Renew(t.Context(), auth.Credential{Key: "1"}); got.Key != "2" {
			t.Errorf("renewed to %q, %v", got.Key, err)
		}
	}
}

func TestCommandFailures(t *testing.T) {
	for script, fragment := range map[string]string{"echo secret; echo secret >&2; exit 3": "exit status 3", "true": "printed nothing"} {
		_, err := (&auth.Key{Command: shell(t, script)}).Credential(t.Context())
		wantError(t, err, llm.KindAuth, fragment)
	}
	wantError(t, (&auth.Key{Command: []string{"no-such-program"}}).Check(), llm.KindAuth, "no-such-program")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (&auth.Key{Command: shell(t, "exec sleep 600")}).Credential(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call gave %v", err)
	}
}

func TestProcessesSavingKeysLoseNone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keys.json")
	eightProcesses(t, "save", file)
	for i := range 9 {
		if removed, err := auth.RemoveKey(file, fmt.Sprint("p", i)); removed != (i < 8) || err != nil {
			t.Errorf("removing p%d gave %v, %v", i, removed, err)
		}
	}
	wantError(t, (&auth.Key{Provider: "p0", File: file}).Check(), llm.KindAuth, "needs an API key")
}

func TestDamagedKeysFileIsNotOverwritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keys.json")
	must(t, os.WriteFile(file, []byte(`{"a": "secret`), 0o600))
	wantError(t, auth.SaveKey(file, "b", "key"), llm.KindAuth, "fix it")
	if data, _ := os.ReadFile(file); string(data) != `{"a": "secret` {
		t.Errorf("the file became %s", data)
	}
}
