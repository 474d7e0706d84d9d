package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv("FAKEPROVIDER_MAIN") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func program(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(args, "-exit-with-stdin")...)
	cmd.Env = append(os.Environ(), "FAKEPROVIDER_MAIN=1")
	return cmd
}

func TestServesAScriptUntilStdinCloses(t *testing.T) {
	dir := t.TempDir()
	script := filepath.Join(dir, "script.json")
	os.WriteFile(script, []byte(`[{"text":"from-file"}]`), 0o600)
	cmd := program(t, "-config-dir", dir, "-scheme", "openai_chat", "-script", script)
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url := strings.TrimSpace(line)
	if config, _ := os.ReadFile(filepath.Join(dir, "providers.toml")); !strings.Contains(string(config), url+"/v1") {
		t.Errorf("providers.toml lacks %s: %s", url, config)
	}

	const call = `{"model":"model","stream":true,"messages":[{"role":"user","content":"echoed"}]}`
	for _, step := range [][4]string{
		{"POST", "/script", `[{"text":"posted"}]`, ""},
		{"POST", "/script", `[{"txet":"x"}]`, "txet"},
		{"POST", "/script", `[{"fault":"hnag"}]`, "hnag"},
		{"POST", "/v1/chat/completions", call, "from-file"},
		{"POST", "/v1/chat/completions", call, "posted"},
		{"POST", "/v1/chat/completions", call, "echoed"},
		{"GET", "/requests", "", `"n":3`},
	} {
		request, _ := http.NewRequest(step[0], url+step[1], strings.NewReader(step[2]))
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(body), step[3]) {
			t.Errorf("%v got %s", step, body)
		}
	}
	stdin.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestLeavesARealConfigurationAlone(t *testing.T) {
	dir := t.TempDir()
	os.WriteFile(filepath.Join(dir, "config.toml"), []byte("# mine"), 0o600)
	output, err := program(t, "-config-dir", dir).CombinedOutput()
	kept, _ := os.ReadFile(filepath.Join(dir, "config.toml"))
	if err == nil || !strings.Contains(string(output), "already has") || string(kept) != "# mine" {
		t.Errorf("got %v, %s and the file %q", err, output, kept)
	}
}
