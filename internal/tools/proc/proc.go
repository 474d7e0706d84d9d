// Package proc runs a program so that nothing it starts outlives it, its context or the server.
package proc

import (
	"context"
	"io"
	"os"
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
	// Spawner, if set, starts the program in our place. The program then has no input, and Stdout gets its errors too.
	Spawner Spawner
	// Started, if set, is given the id of the process at the top of the tree.
	Started func(pid int)
}

// A Spawner starts processes somewhere that we cannot, such as in another namespace.
type Spawner interface {
	// Spawn starts a process in a session of its own. The files become its descriptors from 1 on.
	Spawn(path string, argv, env []string, dir string, files ...*os.File) error
}

// An Exit is how a program ended.
type Exit struct {
	// Status is 128 plus the signal, if one ended the program.
	Status int
	// Killed names the processes that were still running when it ended, where the system can tell.
	Killed []string
}

// Run returns once the whole tree has ended. If ctx ends first, the error is its cause.
func Run(ctx context.Context, c Command) (Exit, error) {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, c.Env, drainTime
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	exit, err := c.runTree(ctx, cmd)
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	return exit, err
}
