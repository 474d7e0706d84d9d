package tools

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"yoi/internal/files"
	"yoi/internal/tools/egress"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/proc"
	"yoi/internal/tools/sandbox"
	"yoi/worker"
)

// maxNotes bounds what the model is told of one command's failed connections.
const maxNotes = 5

// A confinement is the sandbox of one command. A nil one is none.
type confinement struct {
	workspace *Workspace
	command   string
	policy    sandbox.Policy
	scratch   string
	stopProxy context.CancelFunc
	// absent are the files of git's that the command must not leave behind.
	absent []string

	mu sync.Mutex
	// denied keeps a program that retries from asking again.
	denied map[string]error
	notes  []string
}

// confine puts a command in the sandbox. The confinement is released afterwards, even on error.
func (w *Workspace) confine(command *proc.Command, text string) (c *confinement, err error) {
	places := w.places()
	namespace := w.network.open(w.gate.currentRules().LoopbackHosts())
	c = &confinement{workspace: w, command: text, stopProxy: func() {}, denied: map[string]error{}}
	c.policy = sandbox.Policy{
		Writable: slices.Concat(places.writable, places.caches()), Hidden: slices.Concat(places.secrets, places.state),
		Frozen: places.serverFiles, InNamespace: namespace != nil,
	}
	c.policy, c.absent = c.policy.WithRepository(sandbox.FindRepository(places.cwd))
	if c.policy.Splits(places.temp) {
		if c.scratch, err = os.MkdirTemp(places.temp, "yoi-"); err != nil {
			return c, err
		}
		command.Env = append(command.Env, "TMPDIR="+c.scratch)
	}
	if namespace == nil {
		// Without a network, these would retry for minutes.
		command.Env = append(command.Env, "npm_config_fetch_retries=0", "PIP_RETRIES=0", "CARGO_NET_RETRY=0")
	} else if err := c.connect(command, namespace); err != nil {
		return c, err
	}
	command.Argv, err = c.policy.Wrap(command.Argv)
	return c, err
}

// connect gives the command a proxy of its own, so that each connection is known to be this command's.
func (c *confinement) connect(command *proc.Command, namespace *sandbox.Namespace) error {
	listener, err := namespace.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	proxy := egress.Proxy{Client: egress.Client{Permit: c.permit, Inside: namespace.Dial}, Failed: func(err error) { c.note("The sandbox's proxy: " + err.Error()) }}
	go proxy.Serve(ctx, listener)
	c.stopProxy, command.Spawner, command.Env = stop, namespace, append(command.Env, egress.Environment(listener.Addr())...)
	return nil
}

func (c *confinement) permit(ctx context.Context, host permit.Host) error {
	access := hostAccess{host, c.command}
	if ruling, err := c.workspace.gate.judge(worker.ToolCall{}, access); err != nil || ruling.question == nil {
		return err
	}
	return c.workspace.network.ask(ctx, access, c)
}

// decide asks the user on behalf of a call and its gate, unless the answer has come meanwhile. The command may be
// the job of a subagent that has ended.
func (c *confinement) decide(ctx context.Context, gate *Gate, call worker.ToolCall, access hostAccess) error {
	c.mu.Lock()
	err := c.denied[access.host.String()]
	c.mu.Unlock()
	if err != nil {
		return err
	}
	if err = gate.require(ctx, call, access); err == nil {
		return nil
	}
	err = fmt.Errorf("%s is not allowed: %w", access.host, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() == nil {
		c.denied[access.host.String()] = err
	}
	return err
}

func (c *confinement) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if text = strings.TrimSuffix(text, ".") + "."; len(c.notes) < maxNotes && !slices.Contains(c.notes, text) {
		c.notes = append(c.notes, text)
	}
}

// release is called once the command has ended.
func (c *confinement) release() {
	if c == nil {
		return
	}
	c.stopProxy()
	_ = os.RemoveAll(c.scratch)
	for _, path := range c.absent {
		if !c.policy.InNamespace || !files.WithinAny(c.policy.Writable, path) {
			continue
		}
		if err := os.Rename(path, path+".refused"); err == nil {
			c.note(path + " would configure git outside the sandbox, so it was renamed to end in .refused")
		}
	}
}
