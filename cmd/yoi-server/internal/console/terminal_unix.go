//go:build unix

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

const controllingTerminal = "/dev/tty"

func understandsEscapes(*os.File) bool { return true }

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
