package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// watchStdout waits for the parent's end, since Windows cannot wait on the writing end of a pipe.
func watchStdout(gone func()) {
	if kind, _ := windows.GetFileType(windows.Stdout); kind != windows.FILE_TYPE_PIPE {
		return
	}
	parent, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(os.Getppid()))
	if err != nil {
		return
	}
	if event, _ := windows.WaitForSingleObject(parent, windows.INFINITE); event == windows.WAIT_OBJECT_0 {
		gone()
	}
}

// pipeHasData does not look, since that would wait for any other reader of the pipe.
func pipeHasData() bool { return false }
