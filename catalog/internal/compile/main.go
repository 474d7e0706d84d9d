// Command compile converts the built-in providers to JSON, one a line. Parsing their TOML would take two
// milliseconds of every start.
package main

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/tomlfile"
)

// The paths start at the catalog's folder, where go generate runs.
const (
	source = "resources/providers/builtin.toml"
	target = "resources/providers/builtin.gen.jsonl"
)

func main() {
	lines, err := compile()
	if err == nil {
		err = os.WriteFile(target, lines, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func compile() (lines []byte, err error) {
	file, err := tomlfile.Read(source)
	if err != nil {
		return nil, err
	}
	var tables struct {
		Provider []jsontext.Value `json:"provider"`
	}
	err = file.Decode(&tables)
	for _, table := range tables.Provider {
		lines = append(append(lines, table...), '\n')
	}
	return lines, err
}
