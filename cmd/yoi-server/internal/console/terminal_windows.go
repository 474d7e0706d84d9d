package console

import (
	"context"
	"os"

	"golang.org/x/sys/windows"
)

const controllingTerminal = "CONIN$"

// understandsEscapes turns them on, which fails on a console older than Windows 10.
func understandsEscapes(screen *os.File) bool {
	var mode uint32
	handle := windows.Handle(screen.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil && windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// A console has neither background jobs nor locks.

func inForeground(*os.File) bool               { return true }
func takeTurn(context.Context, *os.File) error { return nil }
func endTurn(*os.File)                         {}

// DropTypeAhead discards what waits to be read on a terminal.
func DropTypeAhead(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
