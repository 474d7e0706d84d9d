// Command except marks the excepted tests as skipped in DIR/VERSION/clients, a copy of the released clients.
package main

import (
	"log"
	"os"

	"yoi/tests/release"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: except DIR")
	}
	if err := release.ExceptClientTests(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
