package jobs

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/tools/egress"
	"yoi/internal/tools/permit"
)

const (
	// portInterval is how often a job's ports are looked for. The kernel has no event for a new one.
	portInterval = 200 * time.Millisecond
	maxPorts     = 16
)

// A Job is a Process that may outlive its turn.
type Job struct {
	*Process
	ID      string
	Began   time.Time
	options Options
	updated func(protocol.Job)

	listening chan struct{}
	// finished is closed after the last update.
	finished chan struct{}

	// updateMu keeps the updates in order, and is held while the client takes one. It is taken before mu.
	updateMu sync.Mutex
	mu       sync.Mutex
	ports    map[int]Port
}

// Options describe a job.
type Options struct {
	Command string
	// Inside connects to a port of the job's private network. It is nil for a job on this machine's own.
	Inside func(port int) (net.Conn, error)
	// Explain returns what else the model should know, given the job's new output and whether it went wrong.
	Explain func(printed string, failed bool) []string
}

// A Port is one that a job listens on.
type Port struct {
	// Number is the job's own, and Host is the one on this machine's loopback that leads to it, or 0 if none does.
	Number, Host int
	close        func()
}

// Explain calls the Explain of the job's options.
func (j *Job) Explain(printed string, failed bool) []string {
	return j.options.Explain(printed, failed)
}

// Listening has a value after the job has opened a port.
func (j *Job) Listening() <-chan struct{} { return j.listening }

func (j *Job) watch() {
	defer close(j.finished)
	ticker := time.NewTicker(portInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			j.refresh(false)
		case <-j.Done():
			j.refresh(true)
			return
		}
	}
}

// isAt knows that a port is forwarded on 127.0.0.1 alone. The same number on ::1 may be another program's.
func (p Port) isAt(host permit.Host) bool {
	return host.Name == "127.0.0.1" && (host.Port == p.Number || host.Port == p.Host) || host.Name == "::1" && host.Port == p.Number
}

// Ports looks for the job's ports now, and returns them in order.
func (j *Job) Ports() []Port {
	j.refresh(false)
	select {
	case <-j.listening:
	default:
	}
	return j.knownPorts()
}

func (j *Job) knownPorts() []Port {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.SortedFunc(maps.Values(j.ports), func(a, b Port) int { return a.Number - b.Number })
}

// refresh forwards new ports and drops those that have closed. It sends an update if it must, or if any changed.
func (j *Job) refresh(must bool) {
	j.updateMu.Lock()
	defer j.updateMu.Unlock()
	var numbers []int
	if list := j.Process.ports.Load(); list != nil && !j.Ended() {
		numbers = (*list)()
		numbers = numbers[:min(len(numbers), maxPorts)]
	}
	if j.setPorts(numbers) || must {
		j.updated(j.State())
	}
}

func (j *Job) setPorts(numbers []int) (changed bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for number, port := range j.ports {
		if !slices.Contains(numbers, number) {
			port.close()
			delete(j.ports, number)
			changed = true
		}
	}
	for _, number := range numbers {
		if _, known := j.ports[number]; !known {
			j.ports[number], changed = j.forward(number), true
			select {
			case j.listening <- struct{}{}:
			default:
			}
		}
	}
	return changed
}

// forward opens the same port on this machine's loopback, or any other if that one is taken.
func (j *Job) forward(number int) Port {
	if j.options.Inside == nil {
		return Port{number, number, func() {}}
	}
	for _, candidate := range []int{number, 0} {
		if listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(candidate)); err == nil {
			stop := egress.Relay(listener, func() (net.Conn, error) { return j.options.Inside(number) })
			return Port{number, listener.Addr().(*net.TCPAddr).Port, stop}
		}
	}
	return Port{number, 0, func() {}}
}

// State returns what a client is shown.
func (j *Job) State() protocol.Job {
	state := protocol.Job{JobID: j.ID, Command: j.options.Command, Status: protocol.JobRunning}
	if j.Ended() {
		switch exit, err := j.Wait(); {
		case errors.Is(err, context.Canceled):
			state.Status = protocol.JobStopped
		case err != nil:
			state.Status = protocol.JobExited
		default:
			state.Status, state.ExitCode = protocol.JobExited, &exit.Status
		}
		return state
	}
	for _, port := range j.knownPorts() {
		if port.Host != 0 {
			state.Ports = append(state.Ports, port.Host)
		}
	}
	return state
}

// Stop ends the job. When it returns, the job's ports are closed and the client has been told.
func (j *Job) Stop() {
	j.Process.Stop()
	<-j.finished
}
