package tests

import (
	"fmt"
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

func TestAnEndlessLineIsRefusedUnderAMemoryCap(t *testing.T) {
	if raceEnabled() {
		t.Skip("the race detector needs more address space than the cap allows; scripts/test runs this without it")
	}
	s := newWorld(t).limited("-d 400000")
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
