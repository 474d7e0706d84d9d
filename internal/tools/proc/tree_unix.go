//go:build unix

package proc

import (
	"cmp"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// runTree puts a copy of this program between us and the command. That supervisor watches a socket which only
// we hold, so it cleans up even if we are killed. It also reports over that socket, since it may not be our child.
func (c Command) runTree(ctx context.Context, cmd *exec.Cmd) (Exit, error) {
	self, err := executable()
	if err := cmp.Or(err, cmd.Err, ctx.Err()); err != nil {
		return Exit{}, err
	}
	lifeline, watched, err := SocketPair(syscall.SOCK_STREAM)
	if err != nil {
		return Exit{}, err
	}
	defer lifeline.Close()
	cmd.Path, cmd.Args = self, append([]string{"yoi-supervisor", superviseFlag, cmd.Path}, cmd.Args...)
	start := startChild
	if c.Spawner != nil {
		start = c.startElsewhere
	}
	drain, err := start(cmd, watched)
	watched.Close()
	if err != nil {
		return Exit{}, err
	}
	defer drain()
	defer context.AfterFunc(ctx, func() {
		_ = lifeline.CloseWrite()
		_ = lifeline.SetReadDeadline(time.Now().Add(drainTime))
	})()

	reports, pid := jsontext.NewDecoder(lifeline), 0
	if json.UnmarshalDecode(reports, &pid) == nil && c.Started != nil {
		c.Started(pid)
	}
	var exit Exit
	if json.UnmarshalDecode(reports, &exit) != nil {
		exit.Status = 128 + int(syscall.SIGKILL) // nothing else stops a supervisor from reporting
	}
	return exit, nil
}

func startChild(cmd *exec.Cmd, lifeline *os.File) (drain func(), err error) {
	cmd.ExtraFiles = []*os.File{lifeline}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to prompt on
	cmd.Cancel = nil                                     // the supervisor needs its time to clean up
	return func() { _ = cmd.Wait() }, cmd.Start()
}

func (c Command) startElsewhere(cmd *exec.Cmd, lifeline *os.File) (drain func(), err error) {
	output, printer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printer.Close()
	if err := c.Spawner.Spawn(cmd.Path, cmd.Args, cmd.Environ(), cmd.Dir, printer, printer, lifeline); err != nil {
		output.Close()
		return nil, err
	}
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		defer output.Close()
		_, _ = io.Copy(cmp.Or(c.Stdout, io.Discard), output)
	}()
	return func() {
		_ = output.SetReadDeadline(time.Now().Add(drainTime))
		<-copied
	}, nil
}

// SocketPair returns two connected sockets of a type: one to use, and one to hand to another process.
func SocketPair(socketType int) (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // not every system can set close-on-exec in the same call
	fds, err := syscall.Socketpair(syscall.AF_UNIX, socketType, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "socket")
	ours, err := UnixConn(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// UnixConn takes over a file that is a Unix socket.
func UnixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
