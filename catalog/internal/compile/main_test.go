package main

import (
	"bytes"
	"os"
	"testing"

	"yoi/catalog"
)

func TestTheCompiledProvidersAreCurrent(t *testing.T) {
	t.Chdir("../..")
	want, err := compile()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(target); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s is out of date (%v); run go generate ./catalog", target, err)
	}
	c, err := catalog.Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if tables := bytes.Count(want, []byte("\n")); len(c.Providers) != tables {
		t.Errorf("%d tables give %d providers, so an id is used twice", tables, len(c.Providers))
	}
}
