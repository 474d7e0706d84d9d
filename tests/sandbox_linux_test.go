package tests

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// needsSandbox skips the test unless the world's user gets the whole sandbox.
func (w *world) needsSandbox(programs ...string) *world {
	if out, _, _ := w.run("", "doctor"); !strings.Contains(out, "sandbox: ready, with a private network") {
		w.t.Skip("this system has no sandbox with namespaces: ", out[:min(len(out), 400)])
	}
	for _, program := range programs {
		if w.sh("command -v "+program+" || true") == "" {
			w.t.Skip(program, " is not installed")
		}
	}
	return w
}

// serve starts a server on this machine's loopback, and returns its address.
func (w *world) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func saying(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, text) }
}

// An internet stands in for every outside host. It is the proxy that the server's own environment names, so no name
// is ever looked up.
type internet struct {
	mu    sync.Mutex
	hosts []string
}

func (w *world) internet(handler http.HandlerFunc) *internet {
	in, secure := &internet{}, httptest.NewTLSServer(handler)
	w.t.Cleanup(secure.Close)
	address := w.serve(func(out http.ResponseWriter, r *http.Request) {
		in.mu.Lock()
		in.hosts = append(in.hosts, r.Host)
		in.mu.Unlock()
		if r.Method != http.MethodConnect {
			handler(out, r)
			return
		}
		far, _ := net.Dial("tcp", secure.Listener.Addr().String())
		near, _, _ := http.NewResponseController(out).Hijack()
		io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { io.Copy(far, near); far.Close() }()
		io.Copy(near, far)
		near.Close()
	})
	w.env = append(w.env, "HTTP_PROXY=http://"+address, "HTTPS_PROXY=http://"+address)
	return in
}

func (in *internet) reached() string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return strings.Join(in.hosts, " ")
}

func get(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// nodeServer answers with a word on a port, where 0 is any.
func nodeServer(word, address string, port any) string {
	return fmt.Sprintf(`node -e 'require("http").createServer((_, r) => r.end("%s")).listen(%v, "%s")'`, word, port, address)
}

// startServer starts a job, and returns the port that it listens on once it does.
func (s *server) startServer(command string) (id, port string) {
	s.t.Helper()
	s.do("ok", background(command))
	jobs := s.call("jobs/list", about()).Get("jobs").Array()
	id = jobs[len(jobs)-1].Get("jobId").Str
	for port == "" {
		if update := s.await("job/updated").Get("params"); update.Get("jobId").Str == id {
			has(s.t, update, "status", `"running"`)
			port = update.Get("ports.0").Raw
		}
	}
	return id, port
}

func TestEachSessionHasALocalhostOfItsOwn(t *testing.T) {
	t.Parallel()
	for name, user := range map[string]func(*world) *world{"ordinary": (*world).asOrdinaryUser, "own": func(w *world) *world { return w }} {
		t.Run(name, func(t *testing.T) {
			w := user(newWorld(t)).needsSandbox("node", "curl")
			host := w.serve(saying("the host's"))
			_, taken, _ := net.SplitHostPort(host)
			s := w.worker("workspace", deny)
			contains(t, s.do("error", shell("curl -sS "+host)), "has a localhost of its own")

			// The job gets the port that it asks for, and the user another.
			id, port := s.startServer(nodeServer("job", "127.0.0.1", taken))
			equal(t, s.do("ok", shell("curl -sS localhost:"+taken)), "job")
			equal(t, s.do("ok", tool("fetch", obj{"url": "http://localhost:" + taken})), "job")
			contains(t, s.do("ok", tool("job", obj{"id": id, "wait_seconds": 0})), "port "+taken+", which the user reaches as 127.0.0.1:"+port)
			equal(t, get(t, "http://127.0.0.1:"+port), "job")
			equal(t, get(t, "http://"+host), "the host's")

			s.call("session/create", obj{"sessionId": "other", "cwd": ".", "permissionMode": "workspace"})
			w.script(use(shell("curl -sS localhost:" + taken)...))
			s.call("session/send", obj{"sessionId": "other", "content": "Go"})
			has(t, s.seen("tool/end"), `#(sessionId=="other").status`, `"error"`)

			has(t, s.call("jobs/stop", about(obj{"jobId": id})), "jobs.0.status", `"stopped"`, "jobs.0.ports", "[]")
			freed, err := net.Listen("tcp", "127.0.0.1:"+port)
			must(t, err)
			freed.Close()
			has(t, s.seen("tool/approve"), "#", "0")
		})
	}
}

func TestANewHostAsksOnceWhileTheCommandWaits(t *testing.T) {
	w := newWorld(t)
	w.configure("sandbox.allow_hosts = [\"*.listed.test\"]\n")
	in := w.internet(saying("hello "))
	s := w.asOrdinaryUser().needsSandbox("curl").worker("workspace", nil)
	s.on("tool/approve", func(p gjson.Result) any {
		if strings.Contains(p.Get("title").Str, "bad.test") {
			return deny
		}
		return allow
	})
	equal(t, s.do("ok", shell("curl -sS a.listed.test")), "hello ")
	equal(t, s.do("ok", shell("for i in 1 2 3; do curl -sSk https://new.test & done; wait; curl -sS http://NEW.test./")), strings.Repeat("hello ", 4))
	contains(t, s.do("error", shell("curl -sSf bad.test; curl -sS https://bad.test")), "403", "bad.test is not allowed")
	has(t, s.seen("tool/approve"), "#.options.0.label", `["Allow new.test","Allow bad.test"]`, "0.options.0.id", `"host"`, "0.name", `"shell"`)
	lacks(t, in.reached(), "bad.test")

	s = s.restart().answering(deny)
	equal(t, s.do("ok", shell("curl -sS new.test")), "hello ")
	equal(t, s.do("ok", tool("fetch", obj{"url": "http://new.test/"})), "hello ")
	contains(t, s.do("error", shell("curl -sSf new.test:8080")), "new.test:8080 is not allowed")
	has(t, s.seen("tool/approve"), "#", "1")
}

func TestAJobsNewHostWaitsForACallThatCanAsk(t *testing.T) {
	w := newWorld(t).needsSandbox("curl")
	w.internet(saying("hello"))
	w.sh("mkfifo go")
	s := w.worker("workspace", allow)
	s.do("ok", background("cat go; curl -sS late.test"))
	w.sh(": > go")
	equal(t, s.do("ok", tool("job", obj{"id": "1", "until_exit": true})), "hello\n[Job 1 has ended.]")
	has(t, s.seen("tool/approve"), "#.name", `["job"]`)
}

func TestAServiceOfThisMachineIsOpenOnlyIfAllowed(t *testing.T) {
	w := newWorld(t).needsSandbox("curl")
	listed, other := w.serve(saying("listed")), w.serve(saying("other"))
	w.configure(fmt.Sprintf("sandbox.allow_hosts = [%q]\n", listed))
	s := w.worker("workspace", deny)
	equal(t, s.do("ok", shell("curl -sS "+listed)), "listed")
	s.do("error", shell("curl -sS "+other))
	has(t, s.seen("tool/approve"), "#", "0")
	s.do("error", shell("curl -sSf --noproxy '' "+other))
	contains(t, s.seen("tool/approve").Get("0.title").Str, "a service on this machine")
	s.on("tool/approve", func(gjson.Result) any { return allow })
	equal(t, s.do("ok", shell("curl -sS --proxytunnel --noproxy '' "+other)), "other")

	w.configure("# No host is allowed any more.\n")
	s.do("error", shell("curl -sS "+listed))
}

func TestGitCommitsFromAnywhereAndCannotBeReconfigured(t *testing.T) {
	w := newWorld(t).asOrdinaryUser().needsSandbox("git")
	w.sh(`mkdir sub; touch sub/a; ` + commitAll + `; git worktree add -q ../linked; mkdir ../lib; (cd ../lib; ` + commitAll + `)
		git -c protocol.file.allow=always submodule -q add ../lib libs/mod; rm -r .git/hooks; cp .git/config ../config`)
	for _, dir := range []string{".", "sub", "../linked", "../linked/sub", "libs/mod"} {
		s := w.worker("workspace", deny, obj{"cwd": dir})
		s.do("ok", shell("echo $RANDOM > new && git add new && git commit -qm Next && git checkout -qb b$RANDOM$RANDOM && git gc -q"))
		for _, command := range []string{
			"git config core.fsmonitor x", "echo x > $G/hooks/pre-commit", "echo x >> $G/config", "mv $G/hooks $G/old", "rm -f $G/config", "mv $G $G.old",
		} {
			contains(t, s.do("error", shell("G=$(git rev-parse --path-format=absolute --git-common-dir); "+command)), "It ran in the sandbox")
		}
		s.call("session/delete", about())
	}
	s := w.worker("workspace", deny)
	for _, command := range []string{"echo x > .git/modules/libs/mod/config", "mv .git/modules/libs .git/modules/old", "echo x > .git/worktrees/linked/commondir"} {
		s.do("error", shell(command))
	}
	s.succeed(shell("git worktree add -q $TMPDIR/w && git worktree add -q gone && rm -r gone"), shell("git worktree remove $TMPDIR/w && git worktree prune"))
	equal(t, w.sh("ls .git/worktrees"), "linked\n")
	contains(t, textOf(s.work(shell("git checkout --track -b tracking"))[0]), "only part of its work")
	contains(t, s.do("ok", shell("echo ../mine > .git/commondir")), "renamed")
	s.do("ok", shell("mv .git/HEAD .git/away"))
	s.do("error", shell("mv .git/away .git/HEAD; echo x >> .git/config"))
	w.sh("cmp .git/config ../config; test ! -e .git/commondir; git fsck")

	// A .git file that git did not make opens nothing.
	w.sh("mkdir ../forged; echo gitdir: ../lib/.git > ../forged/.git")
	s.call("session/delete", about())
	w.worker("workspace", deny, obj{"cwd": "../forged"}).do("error", shell("touch ../lib/.git/x"))
}

func TestTheSandboxIsBlamedOnlyWhenLikely(t *testing.T) {
	w := newWorld(t).needsSandbox()
	s := w.worker("workspace", deny)
	equal(t, s.do("error", shell("false")), "[Exit status 1.]")
	equal(t, s.do("error", shell("echo FAIL TestFilePermissions; false")), "FAIL TestFilePermissions\n[Exit status 1.]")
	lacks(t, s.do("error", shell("sleep 600", obj{"timeout_seconds": 1})), "sandbox")
	contains(t, s.do("error", shell("touch ../outside")), "It ran in the sandbox", "unsandboxed")
	contains(t, s.do("ok", shell("touch ../outside 2>&1 | tail")), "It ran in the sandbox")
}

func TestACommandWithANULIsNotRunInPart(t *testing.T) {
	w := newWorld(t).needsSandbox()
	for _, mode := range []string{"workspace", "full"} {
		s := w.worker(mode, deny)
		contains(t, s.do("error", shell("touch half\x00; false")), "Could not run")
		equal(t, w.exists("project/half"), false)
		s.call("session/delete", about())
	}
}

func TestWhereNamespacesAreForbidden(t *testing.T) {
	w := newWorld(t).needsSandbox("git", "node", "npm")
	registry := w.serve(saying("{}"))
	w.sh("mkdir sub; touch sub/a; " + commitAll)
	// A namespace of the test's own has a limit that the test may set.
	forbidding := func(args ...string) *exec.Cmd {
		cmd := w.command(args...)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"`, "sh"}, cmd.Args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		return cmd
	}
	out, _ := forbidding("doctor").Output()
	contains(t, string(out), "not even localhost", "user.max_user_namespaces is 0", "sysctl -w")

	s := w.spawn(forbidding()).answering(deny)
	s.call("session/create", about(obj{"cwd": "sub", "permissionMode": "workspace"}))
	s.do("ok", shell("echo x > a; git commit -qam Next"))
	s.do("error", shell("touch ../b"))
	for _, call := range [][]string{
		shell(nodeServer("x", "127.0.0.1", 0)), shell("npm install --registry http://" + registry + " left-pad"), shell("sleep 600", obj{"timeout_seconds": 1}),
	} {
		contains(t, s.do("error", call), "has no network here")
	}
	lacks(t, s.seen("tool/end").Get("3").Raw, "Stopped after")
	has(t, s.seen("tool/approve"), "#", "0")
}
