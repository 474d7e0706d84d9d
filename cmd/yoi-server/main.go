// Command yoi-server keeps conversations with language models for a program that drives it over stdio.
package main

import (
	"os"

	"yoi/cmd/yoi-server/internal/cli"
	"yoi/rpc"
)

func main() {
	rpc.Init()
	os.Exit(cli.Run(os.Args[1:]))
}
