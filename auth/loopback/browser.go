package loopback

import (
	"os/exec"
	"runtime"
)

// Browser returns the command that shows a page in the user's browser.
func Browser(url string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", url)
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", url)
	}
	return exec.Command("xdg-open", url)
}
