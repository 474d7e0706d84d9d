//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	superviseFlag = "--internal-supervise"
	lifelineFD    = 3
	// linger lets a helper that is just finishing, such as the end of a process substitution, do so.
	linger = 50 * time.Millisecond
	// grace lets a program remove its lock files between SIGTERM and SIGKILL.
	grace = 300 * time.Millisecond
)

// Main returns at once unless Run started this process as a supervisor.
func Main() {
	if len(os.Args) > 3 && os.Args[1] == superviseFlag {
		syscall.CloseOnExec(lifelineFD)
		lifeline := os.NewFile(lifelineFD, "lifeline")
		fmt.Fprintln(lifeline, os.Getpid())
		exit := supervise(lifeline, os.Args[2], os.Args[3:])
		_ = json.MarshalWrite(lifeline, exit) // the server may be gone
		// Not os.Exit, whose hooks for coverage and race detection would print and sleep after every command.
		syscall.Exit(exit.Status)
	}
}

func supervise(lifeline *os.File, path string, argv []string) Exit {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		_, _ = lifeline.Read(make([]byte, 1))
		stop <- syscall.SIGHUP
	}()

	adoptOrphans()
	child, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
		return Exit{Status: 127}
	}
	exited, childless := make(chan int, 1), make(chan struct{})
	go reap(child, exited, childless)

	exit := Exit{Status: 128 + int(syscall.SIGTERM)}
	select {
	case exit.Status = <-exited:
		select {
		case <-childless:
		case <-time.After(linger):
		}
		exit.Killed = survivors(child, childless)
	case <-stop:
	}
	endTree(child, childless)
	return exit
}

func reap(child int, exited chan<- int, childless chan<- struct{}) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err == syscall.ECHILD:
			close(childless)
			return
		case pid == child && status.Signaled():
			exited <- 128 + int(status.Signal())
		case pid == child:
			exited <- status.ExitStatus()
		}
	}
}

// endTree kills in rounds, since each death hands us that process's children. It gives up on those that it
// may not signal.
func endTree(group int, childless <-chan struct{}) {
	_ = syscall.Kill(-group, syscall.SIGTERM)
	defer func() { _ = syscall.Kill(-group, syscall.SIGKILL) }() // the group may be empty
	wait := grace
	for range 100 {
		select {
		case <-childless:
			return
		case <-time.After(wait):
		}
		for _, pid := range append(children(), -group) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		wait = 10 * time.Millisecond
	}
}
