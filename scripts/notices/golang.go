package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
)

// linked returns the packages that a program imports from Go itself and from other modules.
func linked(program string) ([]component, error) {
	env, err := goJSON[struct{ GOROOT, GOVERSION string }]("env", "-json", "GOROOT", "GOVERSION")
	if err != nil {
		return nil, err
	}
	packages, err := goJSON[struct {
		Dir    string
		Module *struct {
			Path, Version, Dir string
			Main               bool
		}
	}]("list", "-deps", "-json=Dir,Module", program)
	if err != nil {
		return nil, err
	}
	var components []component
	for _, p := range packages {
		if p.Module == nil {
			components = append(components, component{"Go " + env[0].GOVERSION, env[0].GOROOT, p.Dir})
		} else if !p.Module.Main {
			components = append(components, component{p.Module.Path + " " + p.Module.Version, p.Module.Dir, p.Dir})
		}
	}
	return components, nil
}

// goJSON runs the go command, and decodes each value that it prints.
func goJSON[T any](args ...string) ([]T, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	var values []T
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var value T
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}
