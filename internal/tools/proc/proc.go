// Package proc runs a program so that nothing it starts outlives it, its context or the server.
package proc

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"time"
)

// drainTime is how long output is awaited from a process that escaped and still holds the pipe.
const drainTime = 2 * time.Second

// A Command is a program to run. A nil stream is the null device.
type Command struct {
	Argv           []string
	Dir            string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run returns the exit status once the whole tree has ended: 128 plus the signal, if one ended the program.
// If ctx ends first, the error is its cause.
func Run(ctx context.Context, c Command) (int, error) {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, c.Env, drainTime
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	err := runTree(cmd)
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), nil
	}
	if errors.Is(err, exec.ErrWaitDelay) {
		return 0, nil
	}
	return 0, err
}
