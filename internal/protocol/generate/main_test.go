package main

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
)

const root = "../../.."

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := generate(root)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		if got, _ := os.ReadFile(filepath.Join(root, path)); string(got) != want {
			t.Errorf("%s is stale; run: %s", path, command)
		}
	}
}

func TestVariantsCoverPart(t *testing.T) {
	source, err := readSource("..")
	if err != nil {
		t.Fatal(err)
	}
	var types []string
	names := []string{"type"}
	for _, v := range slices.Insert(slices.Clone(variants), 3, commandPart) {
		types = append(types, string(v.partType))
		names = append(names, strings.Fields(v.required+" "+v.filled+" "+v.optional)...)
	}
	if want := source.constants["protocol.PartType"]; !slices.Equal(types, want) {
		t.Errorf("variants has the types %v, want %v", types, want)
	}
	for field := range reflect.TypeFor[protocol.Part]().Fields() {
		if name := strictjson.Name(field); !slices.Contains(names, name) {
			t.Errorf("no variant has the member %s", name)
		}
	}
}
