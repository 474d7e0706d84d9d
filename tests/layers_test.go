package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers run from the top down. A package imports only its own layer and those below it.
var layers = []string{
	"cmd", "rpc", "internal/session", "internal/budget", "internal/compact", "internal/store", "internal/config", "internal/history",
	"internal/tools", "internal/instructions", "internal/protocol", "worker", "providers", "catalog", "auth", "schemes", "llm",
	"internal/jsonrpc", "internal/tomlfile", "internal/strictjson", "internal/files", "internal/text", "internal/markdown", "internal/version",
}

func layerOf(path string) int {
	return slices.IndexFunc(layers, func(layer string) bool { return strings.HasPrefix(path+"/", "yoi/"+layer+"/") })
}

func TestImportsPointDown(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", "-f", `{{if not .Standard}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "../cmd/yoi-server").Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if !strings.HasPrefix(fields[0], "yoi/") {
			continue
		}
		from := layerOf(fields[0])
		if from < 0 {
			t.Fatalf("%s is in no layer", fields[0])
		}
		for _, imported := range fields[1:] {
			to := layerOf(imported)
			isolated := layers[from] == "worker" || layers[from] == "schemes"
			plumbing := layers[from] == "internal/session" && (imported == "database/sql" || imported == "yoi/internal/jsonrpc")
			if plumbing || to >= 0 && (to < from || isolated && to != from && layers[to] != "llm") {
				t.Errorf("%s imports %s", fields[0], imported)
			}
		}
	}
}
