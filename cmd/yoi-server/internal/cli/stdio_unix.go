//go:build unix

package cli

import (
	"errors"
	"runtime"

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

// pipeHasData reads nothing. Only Linux needs it: other systems give a pipe's content as its size, and call an empty
// one readable once it is closed.
func pipeHasData() bool {
	stdin := []unix.PollFd{{Fd: 0, Events: unix.POLLIN}}
	_, _ = unix.Poll(stdin, 0)
	return runtime.GOOS == "linux" && stdin[0].Revents&unix.POLLIN != 0
}
