// Package daemon starts real model servers for a test: Ollama and llama-server, private and on loopback.
// scripts/test installs them; without it, these helpers skip the test.
package daemon

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

const startLimit = 2 * time.Minute

// LlamaServer serves the real model under the name "model", with a window of 4,096 tokens unless args say otherwise.
// It returns the server's URL, without /v1.
func LlamaServer(tb testing.TB, args ...string) string {
	tb.Helper()
	program, weights, port := installed(tb, "YOI_TEST_LLAMA_SERVER"), installed(tb, "YOI_TEST_GGUF"), freePort(tb)
	args = append([]string{
		"--model", weights, "--alias", "model", "--host", "127.0.0.1", "--port", port,
		"--ctx-size", "4096", "--parallel", "1", "--temp", "0", "--jinja",
	}, args...)
	url := "http://127.0.0.1:" + port
	start(tb, url+"/health", nil, program, args...)
	return url
}

func installed(tb testing.TB, variable string) string {
	tb.Helper()
	path := os.Getenv(variable)
	if path == "" {
		tb.Skipf("%s is unset; scripts/test sets it", variable)
	}
	return path
}

func freePort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(tb, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// start runs a program until the test ends, and returns once a GET of readyURL succeeds.
func start(tb testing.TB, readyURL string, env []string, program string, args ...string) {
	tb.Helper()
	home := tb.TempDir()
	log, err := os.Create(filepath.Join(home, "log"))
	must(tb, err)
	defer log.Close()

	cmd := exec.CommandContext(tb.Context(), program, args...)
	cmd.Env = append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // lets Ollama end its runners
	cmd.WaitDelay = 10 * time.Second
	must(tb, cmd.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait()
	}()
	tb.Cleanup(func() {
		<-exited
		if text, _ := os.ReadFile(log.Name()); tb.Failed() {
			tb.Logf("the end of the log of %s:\n%s", program, text[max(0, len(text)-3000):])
		}
	})

	for deadline := time.After(startLimit); !answers(readyURL); {
		select {
		case <-exited:
			tb.Fatalf("%s exited while starting", program)
		case <-deadline:
			tb.Fatalf("%s did not answer within %v", program, startLimit)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// client keeps no connections, which would outlive a test.
func client() *http.Client {
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: startLimit}
}

func answers(url string) bool {
	response, err := client().Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
