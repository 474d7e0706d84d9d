// Command notices prints the licences of the third-party code in something that we ship.
//
//	notices go PACKAGE        a Go program, as built for $GOOS and $GOARCH
//	notices esbuild METAFILE  a bundle that esbuild made in the current folder
package main

import (
	"fmt"
	"os"
)

func main() {
	finders := map[string]func(string) ([]component, error){"go": linked, "esbuild": bundled}
	if len(os.Args) != 3 || finders[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: notices go PACKAGE | notices esbuild METAFILE")
		os.Exit(2)
	}
	components, err := finders[os.Args[1]](os.Args[2])
	if err == nil {
		err = write(os.Stdout, components)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
