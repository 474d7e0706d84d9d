//go:build unix

package cli

import (
	"errors"

	"golang.org/x/sys/unix"
)

func watchStdout(gone func()) {
	stdout := []unix.PollFd{{Fd: 1, Events: unix.POLLHUP}}
	_, err := unix.Poll(stdout, -1)
	for errors.Is(err, unix.EINTR) {
		_, err = unix.Poll(stdout, -1)
	}
	if err == nil && stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		gone()
	}
}

// dropTypeAhead discards the lines that wait on the terminal.
func dropTypeAhead() {
	line := make([]byte, 4096)
	for {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: 0, Events: unix.POLLIN}}, 0); ready < 1 {
			return
		}
		if n, _ := unix.Read(0, line); n < 1 {
			return
		}
	}
}
