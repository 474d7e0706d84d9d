// Package jobs runs commands while their output is collected, and keeps those that go on in the background.
package jobs

import (
	"context"
	"sync"
	"sync/atomic"

	"yoi/internal/tools/output"
	"yoi/internal/tools/proc"
)

// A Process is one command, in the foreground or the background. It is safe for concurrent use.
type Process struct {
	outputs *output.Store
	stop    context.CancelFunc
	// ports is set once the command has started.
	ports   atomic.Pointer[func() []int]
	printed chan struct{}
	done    chan struct{}
	exit    proc.Exit
	err     error

	mu     sync.Mutex
	unread *output.Capture // nil if there is none
	viewer *output.Stream
}

// NewProcess returns one that has not started. Output that is too long for a result is saved in outputs.
func NewProcess(outputs *output.Store) *Process {
	return &Process{outputs: outputs, printed: make(chan struct{}, 1), done: make(chan struct{})}
}

// Start runs the command. CleanUp is called when it has ended, before Done is closed.
func (p *Process) Start(command proc.Command, cleanUp func()) {
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	command.Stdout, command.Stderr = collector{p}, collector{p}
	command.Started = func(pid int) { p.ports.Store(new(proc.WatchPorts(pid))) }
	go func() {
		defer close(p.done)
		defer cleanUp()
		defer stop()
		p.exit, p.err = proc.Run(ctx, command)
	}()
}

type collector struct{ process *Process }

func (c collector) Write(data []byte) (int, error) {
	p := c.process
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unread == nil {
		p.unread = p.outputs.Capture()
	}
	if p.viewer != nil {
		_, _ = p.viewer.Write(data) // neither write can fail or block
	}
	select {
	case p.printed <- struct{}{}:
	default:
	}
	return p.unread.Write(data)
}

// Follow shows output as it arrives, until the function that it returns is called.
func (p *Process) Follow(show func(delta string)) (stop func()) {
	viewer := output.NewStream(show)
	set := func(to *output.Stream) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.viewer = to
	}
	set(viewer)
	return func() {
		set(nil)
		viewer.Close()
	}
}

// Printed has a value whenever output has come since the last value, or since Take.
func (p *Process) Printed() <-chan struct{} { return p.printed }

// Take returns the output since it was last called, shortened to fit a result.
func (p *Process) Take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case <-p.printed:
	default:
	}
	unread := p.unread
	if p.unread = nil; unread == nil {
		return ""
	}
	return unread.Finish()
}

// Done is closed once the command and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Ended reports whether Done is closed.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns how the command ended. The error is context.Canceled if it was stopped.
func (p *Process) Wait() (proc.Exit, error) {
	<-p.done
	return p.exit, p.err
}

// Stop ends the command, and waits for that.
func (p *Process) Stop() {
	p.stop()
	<-p.done
}
