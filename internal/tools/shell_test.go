//go:build unix

package tools_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/toolstest"
	"yoi/worker"
)

func TestShell(t *testing.T) {
	t.Setenv("OUR_KEY", "secret")
	t.Setenv("OTHER", "kept")
	w := newWorld(t, protocol.ModeFull)
	w.gives("shell", sh("pwd; echo $OUR_KEY$OTHER >&2"), w.cwd+"\nkept\n")
	w.gives("shell", sh("cat"), "")
	w.expect("shell", sh("printf no; exit 3"), worker.ToolError, "no\n[Exit status 3.]")
	w.expect("shell", sh("kill -9 $$"), worker.ToolError, "Exit status 137")
	w.expect("shell", sh(" "), worker.ToolError, "empty")
	w.expect("shell", args{"command": "sleep 600", "timeout_seconds": 0.05}, worker.ToolError, "Stopped after 50ms")
}

// tree returns a command whose stubborn descendants all hold a FIFO open, and a function that returns once
// the last of them has ended.
func (w *world) tree() (command string, awaitEnd func()) {
	syscall.Mkfifo(w.path("held"), 0o600)
	ended := make(chan error)
	go func() {
		held, err := os.Open(w.path("held"))
		if err == nil {
			_, err = io.ReadAll(held)
			held.Close()
		}
		ended <- err
	}()
	command = `exec 9>held; trap '' TERM; sh -c 'sleep 600; true' & `
	if runtime.GOOS == "linux" {
		command += `(setsid sh -c 'echo; sleep 600; true' &) | read line; `
	}
	return command + "echo ready", func() {
		if err := <-ended; err != nil {
			w.Error(err)
		}
	}
}

func TestTreeEndsWithTheShell(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	command, awaitEnd := w.tree()
	w.expect("shell", sh(command), worker.ToolOK, "ready\n[What it left running was killed")
	awaitEnd()
}

func TestTreeEndsOnCancel(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	command, awaitEnd := w.tree()
	ctx, cancel := context.WithCancel(t.Context())
	result := toolstest.Run(ctx, w.Tools(tools.Names()), "shell", encode(sh(command+"; wait")), func(string) { cancel() })
	if result.Status != worker.ToolCancelled || result.Content[0].Text != "ready\n[Cancelled.]" {
		t.Error(result)
	}
	awaitEnd()
}

func TestTreeEndsWhenTheServerIsKilled(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	command, awaitEnd := w.tree()
	server := exec.Command(os.Args[0], "serve", w.cwd, encode(sh(command+"; wait")))
	out, _ := server.StdoutPipe()
	server.Start()
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		t.Fatal(line, err)
	}
	server.Process.Kill()
	server.Wait()
	awaitEnd()
}

func TestLongOutput(t *testing.T) {
	w := newWorld(t, protocol.ModeFull)
	var streamed strings.Builder
	result := toolstest.Run(t.Context(), w.Tools(tools.Names()), "shell", encode(sh(`seq 9000; yes 日本 | tr -d '\n' | head -c 12000000; echo; echo end`)), func(delta string) {
		if !utf8.ValidString(delta) {
			t.Error("a delta is not UTF-8")
		}
		streamed.WriteString(delta)
	})
	if s := streamed.String(); len(s) > 1<<20+100 || strings.Contains(s, "\uFFFD") || !strings.HasSuffix(s, "not shown live]\n") {
		t.Error("streamed", len(s))
	}
	got := result.Content[0].Text
	note := regexp.MustCompile(`\[\d+ bytes left out. Read or grep the first 8 MiB in (.*)\]`).FindStringSubmatch(got)
	if note == nil || len(got) > 16000 || !strings.HasPrefix(got, "1\n2\n") || !strings.HasSuffix(got, "本\nend\n") || strings.Contains(got, "?") {
		t.Fatalf("%d bytes, note %q", len(got), note)
	}
	w.Is = protocol.ModeReadOnly
	w.expect("read", args{"path": note[1], "offset": 8000}, worker.ToolOK, "8000\t8000\n")
	w.expect("read", args{"path": note[1], "offset": 9100}, worker.ToolOK, "日本")
	if info, _ := os.Stat(note[1]); info.Size() > 9<<20 {
		t.Error(info.Size())
	}
	w.Close()
	if _, err := os.Stat(note[1]); err == nil {
		t.Error("the saved output outlives the workspace")
	}
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	w := newWorld(b, protocol.ModeFull)
	b.SetBytes(1e9)
	for b.Loop() {
		w.expect("shell", sh("yes | head -c 1000000000"), worker.ToolOK, "999985000 bytes left out")
	}
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" {
		usage.Maxrss >>= 10
	}
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
}

func BenchmarkEmptyCommand(b *testing.B) {
	for _, mode := range []protocol.PermissionMode{protocol.ModeFull, protocol.ModeWorkspace} {
		b.Run(string(mode), func(b *testing.B) {
			w := newWorld(b, mode)
			w.Answer = toolstest.Allow
			for b.Loop() {
				w.ok("shell", sh("true"))
			}
		})
	}
}
