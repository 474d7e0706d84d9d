package cli

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"

	"yoi/auth/loopback"
)

// A browser is the user's side of one sign-in.
type browser struct {
	terminal *terminal
	name     string
	// close stops taking pasted addresses.
	close func()
}

func newBrowser(t *terminal, name string) *browser { return &browser{t, name, func() {}} }

// open sends the user to a sign-in page, and takes the browser's last address from stdin.
func (b *browser) open(url string) {
	b.terminal.note("To sign in to %s, open this page. If your browser is on another machine, its last page will not load; paste that page's address here.\n%s", b.name, url)
	if isTerminal(os.Stdin) {
		startBrowser(url)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var reading sync.WaitGroup
	reading.Go(func() { b.takePasted(ctx) })
	b.close = func() { cancel(); reading.Wait() }
}

// takePasted does not end the sign-in with stdin, since the browser may still come back by itself.
func (b *browser) takePasted(ctx context.Context) {
	for line, ok := nextLine(ctx); ok; line, ok = nextLine(ctx) {
		if line == "" {
			continue
		}
		err := loopback.Complete(line)
		if err == nil {
			return
		}
		b.terminal.note("That %v.", err)
	}
}

// lines is the one reader of stdin from a sign-in on. A read cannot be taken back, so one that a sign-in left
// waiting would swallow the answer to the next question.
var lines = sync.OnceValue(func() <-chan string {
	out := make(chan string)
	go func() {
		defer close(out)
		for {
			line, err := stdin().ReadString('\n')
			if line != "" {
				out <- strings.TrimSpace(line)
			}
			if err != nil {
				return
			}
		}
	}()
	return out
})

func nextLine(ctx context.Context) (line string, ok bool) {
	select {
	case line, ok = <-lines():
	case <-ctx.Done():
	}
	return line, ok
}

// startBrowser may fail, since the address has been printed too.
func startBrowser(url string) {
	argv := []string{"xdg-open", url}
	switch runtime.GOOS {
	case "darwin":
		argv[0] = "open"
	case "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler", url}
	}
	_ = exec.Command(argv[0], argv[1:]...).Start()
}
