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
