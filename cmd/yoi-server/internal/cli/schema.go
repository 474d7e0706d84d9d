package cli

import (
	"context"
	"fmt"

	"yoi/internal/protocol"
)

func schema(context.Context, *options) error {
	_, err := fmt.Print(protocol.JSONSchema)
	return err
}
