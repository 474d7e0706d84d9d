// Generate makes the JSON Schema from the protocol's Go types, and from that schema the reference in
// protocol.md and the clients' types. It runs in internal/protocol.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	command = "go generate ./internal/protocol"
	marker  = "<!-- The rest is made by " + command + " -->\n"
)

func main() {
	const root = "../.."
	files, err := generate(root)
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if err := os.WriteFile(filepath.Join(root, path), []byte(text), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// generate returns the text of each file, by its path from the repository's root.
func generate(root string) (map[string]string, error) {
	source, err := readSource(filepath.Join(root, "llm"), filepath.Join(root, "worker"), filepath.Join(root, "internal/protocol"))
	if err != nil {
		return nil, err
	}
	schema := build(source)
	text, err := json.Marshal(schema, jsontext.WithIndent("  "))
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(root, "protocol.md"))
	if err != nil {
		return nil, err
	}
	prose, _, found := strings.Cut(string(page), marker)
	if !found {
		return nil, fmt.Errorf("protocol.md lacks the line %q", marker)
	}
	return map[string]string{
		"internal/protocol/schema.json":          string(text) + "\n",
		"protocol.md":                            prose + marker + markdown(schema),
		"clients/typescript/src/protocol.ts":     typescript(schema),
		"clients/python/yoi_client/protocol.py":  pythonTypes(schema),
		"clients/python/yoi_client/_requests.py": pythonRequests(schema),
	}, nil
}
