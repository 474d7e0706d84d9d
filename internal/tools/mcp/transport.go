package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/text"
	"yoi/internal/tools/proc"
)

// exitTime is how long a server has to end by itself once its input is closed.
const exitTime = 500 * time.Millisecond

// dial returns a transport that lasts as long as conn. Explain is called when the connection is over: it
// ends the server's process, if there is one, and adds to the error what that process had to say.
func (c *client) dial(conn *connection) (_ sdk.Transport, explain func(error) error, _ error) {
	if err := c.server.Validate(); err != nil {
		return nil, nil, err
	}
	// The SDK would hide the reason for a failed read, or ask for the same message again.
	refuse := func(err error) { c.fail(conn, err) }
	if c.server.Command != "" {
		return c.spawn(conn.ctx, refuse)
	}
	address, err := url.Parse(c.server.URL)
	if err != nil {
		return nil, nil, err
	}
	return &sdk.StreamableClientTransport{
		Endpoint:     c.server.URL,
		HTTPClient:   &http.Client{Transport: limitTransport{headerTransport{address, c.server.Headers}, refuse}},
		MaxEventSize: maxMessageBytes,
	}, func(err error) error { return err }, nil
}

// headerTransport adds the user's headers, but not after a redirect to another origin.
type headerTransport struct {
	origin  *url.URL
	headers map[string]string
}

func (t headerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodDelete {
		// Saying goodbye to a server that hangs must not hold up our exit. The answer has no body to read.
		ctx, cancel := context.WithTimeout(request.Context(), exitTime)
		defer cancel()
		request = request.WithContext(ctx)
	}
	if request.URL.Scheme == t.origin.Scheme && request.URL.Host == t.origin.Host {
		request = request.Clone(request.Context())
		for name, value := range t.headers {
			request.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(request)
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
		if said := strings.TrimSpace(text.Valid(string(stderr))); said != "" {
			err = fmt.Errorf("%w; it printed: %s", err, said)
		}
		return err
	}
	limited := &limitReader{ReadCloser: responses, framing: byValue, refuse: refuse}
	return &sdk.IOTransport{Reader: limited, Writer: requests, MaxLineLength: maxMessageBytes}, explain, nil
}

// lastWords keeps the end of what is written to it.
type lastWords string

func (w *lastWords) Write(p []byte) (int, error) {
	*w = lastWords(text.Tail(string(*w)+string(p), 500))
	return len(p), nil
}
