package cli

import (
	"context"
	"fmt"
	"os"

	"yoi/rpc"
)

func serve(ctx context.Context, o *options) error {
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, `yoi-server is waiting for JSON-RPC on stdin, one message a line, such as
  {"jsonrpc":"2.0","id":1,"method":"providers/list"}
Ctrl-D ends it. For a question, run: yoi-server ask "Hello". For more, run: yoi-server --help`)
	}
	return rpc.Serve(whileRead(ctx), os.Stdin, os.Stdout, rpc.Options{Model: o.model})
}

// whileRead returns a context that also ends when nobody is left to read stdout. A failed write would show
// that too, but a silent command could run for long before the next one.
func whileRead(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go watchStdout(cancel)
	return ctx
}
