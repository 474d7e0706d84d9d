package cli

import (
	"context"
	"os"
	"sync"

	"yoi/auth/loopback"
)

// A browser is the user's side of one sign-in.
type browser struct {
	ctx      context.Context
	terminal *terminal
	name     string
	// close stops taking pasted addresses.
	close func()
}

func newBrowser(ctx context.Context, t *terminal, name string) *browser {
	return &browser{ctx, t, name, func() {}}
}

// open sends the user to a sign-in page, and takes the browser's last address from stdin.
func (b *browser) open(url string) {
	b.terminal.note("To sign in to %s, open this page. If your browser is on another machine, its last page will not load; paste that page's address here.\n%s", b.name, url)
	if isTerminal(os.Stdin) {
		_ = loopback.Browser(url).Start() // the address has been printed too
	}
	ctx, cancel := context.WithCancel(b.ctx)
	var reading sync.WaitGroup
	reading.Go(func() { b.takePasted(ctx) })
	b.close = func() { cancel(); reading.Wait() }
}

// takePasted does not end the sign-in with stdin, since the browser may still come back by itself.
func (b *browser) takePasted(ctx context.Context) {
	for {
		line, err := b.terminal.prompt(ctx, "")
		if err != nil {
			return
		} else if line == "" {
			continue
		}
		if err = loopback.Complete(line); err == nil {
			return
		}
		b.terminal.note("That %v.", err)
	}
}
