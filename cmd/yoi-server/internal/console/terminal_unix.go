//go:build unix

package console

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const controllingTerminal = "/dev/tty"

func understandsEscapes(*os.File) bool { return true }

func inForeground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // which cannot fail
	return err == nil && foreground == own
}

// takeTurn waits until no other yoi-server asks on this terminal, so that an answer goes to the question that is shown.
// The lock is the kind that belongs to a process, since the jobs of one script share the open file.
func takeTurn(ctx context.Context, terminal *os.File) error {
	for {
		err := unix.FcntlFlock(terminal.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
		if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES) {
			return nil // also if this terminal cannot be locked
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func endTurn(terminal *os.File) {
	_ = unix.FcntlFlock(terminal.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_UNLCK}) // it ends with the process too
}

// DropTypeAhead discards what waits to be read on a terminal.
func DropTypeAhead(terminal *os.File) {
	fd, data := int(terminal.Fd()), make([]byte, 4096)
	for {
		// On macOS, poll does not work on /dev/tty.
		var waiting unix.FdSet
		waiting.Set(fd)
		if ready, _ := unix.Select(fd+1, &waiting, nil, nil, &unix.Timeval{}); ready < 1 {
			return
		}
		if n, _ := unix.Read(fd, data); n < 1 {
			return
		}
	}
}
