package tools_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/internal/tools/sandbox"
	"yoi/internal/tools/toolstest"
	"yoi/worker"
)

func sandboxed(t *testing.T, adjust ...func(*world, *tools.Config)) *world {
	if !sandbox.Available() {
		t.Skip("this kernel has no Landlock of ABI 3 or later")
	}
	return newWorld(t, protocol.ModeWorkspace, adjust...)
}

// blocks shows that the sandbox is what stops a command: outside it, the same command works.
func (w *world) blocks(command string) {
	w.Helper()
	w.expect("shell", sh(command), worker.ToolError, "It ran in the sandbox")
	w.Answer = toolstest.Allow
	w.ok("shell", args{"command": command, "unsandboxed": true})
	w.Answer = nil
}

func TestSandboxWrites(t *testing.T) {
	w := sandboxed(t, func(_ *world, c *tools.Config) { c.SandboxWritable = []string{"~/extra"} })
	w.put("../home/extra/a", "")
	w.put("../outside/a", "x")
	os.Symlink("../outside", w.path("out"))
	w.ok("shell", sh(`set -e; mkdir d; echo > d/a; mv d/a $TMPDIR/a; echo > ~/.cache/a; echo > ~/extra/b; cat out/a >/dev/null; echo >/dev/stderr`))
	for _, command := range []string{"echo > ../outside/b", "echo > out/c", "mkdir ~/d", "ln out/a hard", "truncate -s 0 out/a", "rm out/a"} {
		w.blocks(command)
	}
}

func TestSandboxHidesKeysWhereverTheyAre(t *testing.T) {
	for _, parent := range []string{"../home", "../tmp", "."} {
		t.Run(parent, func(t *testing.T) {
			w := sandboxed(t, func(w *world, c *tools.Config) {
				c.ConfigDir = w.path(parent + "/config")
				c.Secrets = []string{c.ConfigDir + "/keys.json", w.path(parent + "/.codex")}
			})
			for _, name := range []string{"config/keys.json", "config/config.toml", ".codex/auth.json", "other"} {
				w.put(parent+"/"+name, "x")
			}
			w.put("src/a", "")
			os.Symlink(w.path(parent+"/.codex"), w.path(parent+"/link"))
			w.gives("shell", sh(`f=$(mktemp) && cat `+parent+`/other >$f && cp $f src/b && cat src/b`), "x")
			for _, command := range []string{
				"cat %s/config/keys.json", "cat %s/.codex/auth.json", "cat %s/link/auth.json", "ln %s/config/keys.json src/k",
				"echo > %s/config/config.toml", "echo > %s/config/new.toml", "mv %s/config src/moved",
			} {
				w.blocks(fmt.Sprintf(command, parent))
			}
		})
	}
}

func TestSandboxHidesTheServer(t *testing.T) {
	w := sandboxed(t)
	w.blocks(fmt.Sprintf("head -c 1 /proc/%d/environ >/dev/null", os.Getpid()))
	if abi, _ := ll.LandlockGetABIVersion(); abi >= 6 {
		w.blocks(fmt.Sprintf("kill -0 %d", os.Getpid()))
	}
}

func TestSandboxCannotReachTheHost(t *testing.T) {
	w := sandboxed(t)
	self, _ := os.Executable()
	listen := func(network, address string) string {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener.Addr().String()
	}
	address := listen("tcp", "127.0.0.1:0")
	w.blocks(self + " dial tcp " + address)
	if outside, _ := os.Readlink("/proc/self/ns/net"); w.ok("shell", sh("readlink -n /proc/self/ns/net")) == outside {
		w.blocks(self + " dial udp " + address)
		w.blocks(self + " listen tcp 127.0.0.1:0")
	}
	w.ok("shell", sh(self+" listen unix own"))
	if abi, _ := ll.LandlockGetABIVersion(); abi >= 9 {
		w.blocks(self + " dial unix " + listen("unix", w.path("s")))
	}
}

func TestSandboxRunsTestSuites(t *testing.T) {
	cache, _ := exec.Command("go", "env", "GOCACHE").Output()
	t.Setenv("GOCACHE", strings.TrimSpace(string(cache))) // a cold one costs many seconds
	w := sandboxed(t, func(_ *world, c *tools.Config) { c.SandboxWritable = []string{os.Getenv("GOCACHE")} })
	w.put("go.mod", "module m\ngo 1.22\n")
	w.put("m_test.go", `package m; import "testing"; func TestM(t *testing.T) { t.TempDir() }`)
	w.expect("shell", sh("go test"), worker.ToolOK, "PASS")
	t.Run("npm", func(t *testing.T) {
		npm := os.Getenv("YOI_TEST_NPM")
		if npm == "" {
			t.Skip("YOI_TEST_NPM does not name npm")
		}
		w.put("package.json", `{"scripts":{"test":"node --test"}}`)
		w.put("a.test.js", `require("node:test")("a", () => {})`)
		w.expect("shell", sh(npm+" test"), worker.ToolOK, "pass 1")
	})
}
