package tests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"yoi/tests/fake"
)

func (s *server) proc(pattern string) []string {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, pattern))
	return paths
}

// mebibytes returns a figure of the process's status: VmRSS for now, or VmHWM for its peak.
func (s *server) mebibytes(name string) float64 {
	status, err := os.ReadFile(s.proc("status")[0])
	must(s.t, err)
	kibibytes, _ := strconv.ParseFloat(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	return kibibytes / 1024
}

func TestNothingLeaksOverManyTurns(t *testing.T) {
	w := newWorld(t)
	w.fake.Configure(func(o *fake.Options) { o.NoRecord = true })
	s := w.start()
	s.answerTools("found")
	for turn := range rounds(200, 10000) {
		if turn%20 == 0 {
			s.reply(s.post("session/delete", about()))
			s.call("session/create", about(obj{"cwd": ".", "permissionMode": "full", "tools": lookup, "model": "t-" + formats[turn/20%4] + "/m"}))
		}
		switch turn % 5 {
		case 0:
			w.script(use("lookup", "{}", "shell", `{"command":"sleep 600 & echo started"}`, "grep", `{"pattern":"x"}`))
		case 1:
			w.script(fake.Reply{Text: "Cut short", Fault: fake.Drop, After: 1}, refuse(fake.Overloaded))
		case 2:
			w.script(hang("Waiting "))
			id := s.begin("Go")
			for s.await("block/delta").Get("params.delta").Str != "Waiting " {
				continue
			}
			s.call("session/cancel", about())
			s.result(id)
			continue
		}
		s.send("Go")
	}
	for _, path := range s.proc("task/*/children") {
		children, _ := os.ReadFile(path)
		equal(t, string(children), "")
	}
	files := len(s.proc("fd/*"))
	s.cmd.Process.Signal(syscall.SIGQUIT)
	<-s.ended
	goroutines := strings.Count(s.stderr.String(), "\ngoroutine ")
	s.stderr.Reset()
	t.Logf("%d files, %d goroutines", files, goroutines)
	equal(t, files > 3 && files < 25 && goroutines > 3 && goroutines < 50, true)
}

// capped starts a server that may have so many megabytes of data.
func (w *world) capped(megabytes int) *server {
	if raceEnabled() {
		w.t.Skip("the race detector needs more address space than the cap allows; scripts/test runs this without it")
	}
	return w.limited(fmt.Sprint("-d ", megabytes*1000))
}

func TestAnEndlessLineIsRefusedUnderAMemoryCap(t *testing.T) {
	s := newWorld(t).capped(400)
	piece := strings.Repeat("x", 1<<20)
	for range 1024 {
		s.stdin.Write([]byte(piece))
	}
	s.writeLine("")
	contains(t, s.reply("null").Raw, "larger than 64 MiB")
	for _, line := range []string{strings.Repeat("[", 60<<20), "[" + strings.Repeat("1,", 30<<20) + "1]"} {
		s.stdin.Write([]byte(line + "\n"))
	}
	s.call("initialize", nil)
	has(t, s.call("session/list", nil), "sessions", "[]")
	equal(t, len(s.all()), 5)
}

func TestNoCommandOutlivesItsTurnOrItsServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*server){
		"cancel":      func(s *server) { s.call("session/cancel", about()) },
		"SIGTERM":     func(s *server) { s.cmd.Process.Signal(syscall.SIGTERM) },
		"SIGKILL":     (*server).kill,
		"dead editor": func(s *server) { s.stdin.Close(); s.stdout.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// The pipe ends when the last process that holds it does.
			must(t, syscall.Mkfifo(w.path("project/pipe"), 0o600))
			w.script(use("shell", `{"command":"exec 3>pipe; sh -c 'sleep 600; true' & sleep 600"}`))
			s := w.editor(nil, obj{"permissionMode": "full"})
			s.begin("Go")
			pipe, err := os.Open(w.path("project/pipe"))
			must(t, err)
			defer pipe.Close()
			end(s)
			deadline, _ := w.ctx().Deadline()
			must(t, pipe.SetDeadline(deadline))
			_, err = io.ReadAll(pipe)
			must(t, err)
		})
	}
}

func TestOversizeRepliesAndImagesAreRefusedUnderAMemoryCap(t *testing.T) {
	w := newWorld(t)
	s := w.capped(800)
	s.monitor.schema = nil // the deltas are many, and all alike
	s.call("session/create", about())
	contains(t, s.failSend("", []obj{imagePart(pngData(8001))}).Raw, "8000 pixels")
	contains(t, s.failSend("", []obj{imagePart(make([]byte, 30<<20))}).Raw, "scale it down")
	w.script(fake.Reply{Text: "x", Repeat: 17 << 20, Whole: true}, fake.Reply{Deltas: []string{strings.Repeat("x", 1<<20)}, Repeat: 33})
	contains(t, s.failSend("stream", "One event").Raw, "16 MiB")
	contains(t, s.failSend("stream", "One reply").Raw, "32 MiB")
	s.send("Hello")
}

func TestAFullQueueIsRefusedUnderAMemoryCap(t *testing.T) {
	w := newWorld(t)
	w.script(hang("Wait "))
	s := w.capped(800)
	s.monitor.schema = nil
	s.call("session/create", about())
	s.begin("Hello")
	s.await("block/delta")
	content, last := strings.Repeat("x", 1<<20), 0
	for range 1024 {
		last = s.begin(content)
	}
	contains(t, s.reply(last).Raw, "are already waiting")
	s.call("session/cancel", about())
	has(t, s.send("Again"), "stopReason", `"stop"`)
}
