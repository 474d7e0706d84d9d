package tools

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"yoi/internal/tools/egress"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/sandbox"
)

// A network is the private one of a session's sandboxed commands. It is made for the first of them.
type network struct {
	// questions are taken by whichever call is waiting for a command or a job, since only a call can ask the user.
	questions chan hostQuestion

	mu        sync.Mutex
	namespace *sandbox.Namespace
	// forbidden says that this system allows none, so commands run without any network.
	forbidden bool
	// relays lead from a port inside to a service of this machine that the user has allowed. Each has its stop function.
	relays map[permit.Host]func()
}

// A hostQuestion is a connection that waits for the user.
type hostQuestion struct {
	access hostAccess
	from   *confinement
	answer chan error
}

// holdTime is how long a job's connection waits for a call that can ask about it.
const holdTime = 2 * time.Minute

// open returns the namespace, with these services of this machine in it, or nil if there can be none.
func (n *network) open(services []permit.Host) *sandbox.Namespace {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.forbidden && (n.namespace == nil || n.namespace.Ended()) {
		n.relay(nil)
		var err error
		n.namespace, err = sandbox.NewNamespace()
		n.forbidden, n.relays = err != nil, map[permit.Host]func(){}
	}
	if n.namespace != nil {
		n.relay(services)
	}
	return n.namespace
}

// relay keeps exactly these services open. Programs connect to a loopback address directly, whatever their proxy is.
func (n *network) relay(services []permit.Host) {
	for host, stop := range n.relays {
		if !slices.Contains(services, host) {
			stop()
			delete(n.relays, host)
		}
	}
	for _, host := range services {
		if n.relays[host] != nil {
			continue
		}
		// If a job has taken the port, it keeps it.
		if listener, err := n.namespace.Listen(host.Authority()); err == nil {
			n.relays[host] = egress.Relay(listener, func() (net.Conn, error) { return net.Dial("tcp", host.Authority()) })
		}
	}
}

// dialInside connects to the private loopback.
func (n *network) dialInside(port int) (net.Conn, error) {
	n.mu.Lock()
	namespace := n.namespace
	n.mu.Unlock()
	if namespace == nil {
		return nil, errors.New("no command has run in the sandbox")
	}
	return namespace.Dial(port)
}

// ask waits for a call to put the question, and for the answer.
func (n *network) ask(ctx context.Context, access hostAccess, from *confinement) error {
	question := hostQuestion{access, from, make(chan error, 1)}
	hold := time.NewTimer(holdTime)
	defer hold.Stop()
	select {
	case n.questions <- question:
		return <-question.answer
	case <-hold.C:
		return errors.New(access.host.String() + " needs the user's approval, and the user can be asked only while a shell or job call is waiting")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (n *network) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.relay(nil); n.namespace != nil {
		n.namespace.Close()
		n.namespace = nil
	}
}
