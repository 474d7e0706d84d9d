package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/internal/tools/proc"
)

// exitTime is how long a server has to end by itself once its input is closed.
const exitTime = 500 * time.Millisecond

// dial opens a session that lasts as long as conn. Explain is called when the connection is over, even if it never
// began: it ends the server's process, if there is one, and adds to the error what that process had to say.
func (c *client) dial(conn *connection) (session *sdk.ClientSession, explain func(error) error, err error) {
	explain = func(err error) error { return err }
	if err := c.server.Validate(); err != nil {
		return nil, explain, err
	}
	// The SDK would hide the reason for a failed read, or ask for the same message again.
	refuse := func(err error) { c.fail(conn, err) }
	if c.server.Command != "" {
		transport, explainExit, err := c.spawn(conn.ctx, refuse)
		if err != nil {
			return nil, explain, err
		}
		session, err = c.greet(conn, transport)
		return session, explainExit, err
	}
	web := &http.Client{Transport: limitTransport{conn.remote, refuse}}
	older := &sdk.SSEClientTransport{Endpoint: c.server.URL, HTTPClient: web, MaxEventSize: maxMessageBytes}
	if c.server.Transport() == protocol.MCPSSE {
		session, err = c.greet(conn, older)
		return session, explain, err
	}
	session, err = c.greet(conn, &sdk.StreamableClientTransport{Endpoint: c.server.URL, HTTPClient: web, MaxEventSize: maxMessageBytes})
	if err != nil && conn.remote.mayBeOlder() {
		if session, olderErr := c.greet(conn, older); olderErr == nil {
			return session, explain, nil
		}
	}
	return session, explain, err
}

func (c *client) spawn(ctx context.Context, refuse func(error)) (sdk.Transport, func(error) error, error) {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	responses, stdout, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, stdin.Close(), requests.Close())
	}
	var stderr lastWords
	command := proc.Command{
		Argv: append([]string{c.server.Command}, c.server.Args...), Dir: c.pool.cwd, Env: c.pool.config.Environ(),
		Stdin: stdin, Stdout: stdout, Stderr: &stderr,
	}
	for name, value := range c.server.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	running, kill := context.WithCancel(context.Background())
	hangUp := func() {
		requests.Close()
		time.AfterFunc(exitTime, kill)
	}
	context.AfterFunc(ctx, hangUp)
	exited := make(chan error, 1)
	go func() {
		exit, err := proc.Run(running, command)
		stdin.Close()
		stdout.Close()
		if exit.Status != 0 {
			err = fmt.Errorf("exit status %d", exit.Status)
		}
		exited <- err
	}()
	explain := func(err error) error {
		hangUp()
		if exit := <-exited; exit != nil && running.Err() == nil {
			err = exit
		}
		responses.Close()
		if said := stderr.String(); said != "" {
			err = fmt.Errorf("%w; it printed: %s", err, said)
		}
		return err
	}
	limited := &limitReader{framing: byValue, refuse: refuse}
	limited.ReadCloser = &bannerFilter{
		Closer: responses, lines: bufio.NewReaderSize(responses, maxHeldBytes), inMessage: func() bool { return limited.depth > 0 }, skipped: &stderr,
	}
	return &sdk.IOTransport{Reader: limited, Writer: requests, MaxLineLength: maxMessageBytes}, explain, nil
}

// lastWords keeps the end of what is written to it.
type lastWords struct {
	mu   sync.Mutex
	tail string
}

func (w *lastWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tail = text.Tail(w.tail+string(p), 500)
	return len(p), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimSpace(text.Valid(w.tail))
}
