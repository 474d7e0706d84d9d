// Command schemadiff prints each change between two schemas of the protocol that can break a client of the older one.
// Like apidiff, it fails only if it cannot compare them.
package main

import (
	"fmt"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: schemadiff OLD NEW")
	}
	for _, change := range breaks(load(os.Args[1]), load(os.Args[2])) {
		fmt.Println("-", change)
	}
}

func load(file string) *schema {
	data, err := os.ReadFile(file)
	if err != nil {
		log.Fatal(err)
	}
	root, err := parse(data)
	if err != nil {
		log.Fatalf("%s: %v", file, err)
	}
	return root
}
