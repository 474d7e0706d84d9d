package cli

import (
	"context"
	"os"

	"yoi/rpc"
	"yoi/rpc/acp"
)

func serveACP(ctx context.Context, o *options) error {
	return acp.Serve(whileRead(ctx), os.Stdin, os.Stdout, rpc.Options{Model: o.model})
}
