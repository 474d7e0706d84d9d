package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
)

// npmRoot matches a path up to the innermost npm package that it is in. Our own files are in none.
var npmRoot = regexp.MustCompile(`^(.*/)?node_modules/(@[^/]+/)?[^/]+`)

// bundled returns the parts of npm packages that esbuild read.
func bundled(metafile string) ([]component, error) {
	var meta struct{ Inputs map[string]any }
	if err := readJSON(metafile, &meta); err != nil {
		return nil, err
	}
	var components []component
	for input := range meta.Inputs {
		root := npmRoot.FindString(input)
		if root == "" {
			continue
		}
		var manifest struct{ Name, Version string }
		if err := readJSON(filepath.Join(root, "package.json"), &manifest); err != nil {
			return nil, err
		}
		components = append(components, component{manifest.Name + " " + manifest.Version, root, filepath.Dir(input)})
	}
	return components, nil
}

func readJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}
