//go:build unix

package tests

import (
	"io"
	"os"
	"testing"
)

func TestAJobOutlivesItsTurnAndIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.sh("mkfifo one two")
	s := w.worker("full", deny)
	contains(t, s.do("ok", background("cat one; cat two; exit 3")), "[Job 1 is running")
	has(t, s.call("jobs/list", about()), "jobs", `[{"jobId":"1","command":"cat one; cat two; exit 3","status":"running","ports":[]}]`)

	s.succeed(write("a", ""))
	contains(t, s.rewind(withCommands).Get("uncovered").Raw, "background job")

	// A new configuration makes new tools, and keeps the job.
	w.configure("shell = \"sh\"\n")
	w.script(use(tool("job", obj{"id": 1, "wait_seconds": 600})...))
	id := s.begin("Wait")
	for s.await("tool/start").Get("params.name").Str != "job" {
		continue
	}
	w.sh("echo first > one")
	s.result(id)
	contains(t, textOf(s.seen("tool/end").Get("2")), "first\n[Job 1 is running")

	w.script(use(tool("job", obj{"id": "1", "until_exit": true})...))
	id = s.begin("Wait")
	s.await("tool/start")
	s.call("session/cancel", about())
	s.result(id)
	w.sh("echo second > two")
	equal(t, s.do("error", tool("job", obj{"id": "1", "until_exit": true})), "second\n[Job 1 has ended. Exit status 3.]")
	has(t, s.seen("job/updated"), "#.status", `["running","exited"]`, "1.exitCode", "3")
	contains(t, s.do("error", tool("job", obj{"id": "7"})), "no job")
	s.fail("", "jobs/stop", about(obj{"jobId": "7"}))
	first := s.seen("turn/start").Get("0.turnId").Str
	contains(t, s.rewind(obj{"commands": true, "turnId": first}).Get("uncovered").Raw, "background job")
}

func TestJobsEndWithTheirSessionOrTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*server){
		"stop": func(s *server) {
			equal(s.t, s.do("ok", tool("job", obj{"id": "1", "stop": true})), "[Job 1 was stopped.]")
		},
		"close":  func(s *server) { s.call("session/close", about()) },
		"delete": func(s *server) { s.call("session/delete", about()) },
		"eof":    (*server).finish,
		"kill":   (*server).kill,
	} {
		for _, mode := range []string{"workspace", "full"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				w := newWorld(t)
				w.sh("mkfifo held")
				s := w.worker(mode, allow)
				s.do("ok", background("exec 9>held; trap '' TERM; sleep 600 & sleep 600"))
				held, err := os.Open(w.path("project/held"))
				must(t, err)
				defer held.Close()
				end(s)
				_, err = io.ReadAll(held) // which returns once no process has it open
				must(t, err)
			})
		}
	}
}

func TestJobsAreBounded(t *testing.T) {
	w := newWorld(t)
	s := w.worker("full", deny)
	var calls []string
	for range 9 {
		calls = append(calls, background("seq 3000000; sleep 600")...)
	}
	ends := s.work(calls)
	has(t, s.seen("tool/end"), "#.status", `["ok","ok","ok","ok","ok","ok","ok","ok","error"]`)
	contains(t, textOf(ends[8]), "8 jobs are running")
	for _, end := range ends {
		equal(t, len(textOf(end)) < 16000, true)
	}
	s.call("jobs/stop", about(obj{"jobId": "1"}))
	equal(t, s.do("ok", background("echo quick")), "quick\n[Job 9 has ended.]")
}

func TestAForegroundCommandsChildIsKilledAndNamed(t *testing.T) {
	w := newWorld(t)
	for _, mode := range []string{"workspace", "full"} {
		s := w.worker(mode, allow)
		contains(t, s.do("ok", shell("sleep 600 & echo ok")), "ok\n[What it left running was killed", "set background")
		equal(t, s.do("ok", shell("true & wait; echo ok")), "ok\n")
		s.call("session/delete", about())
	}
}
