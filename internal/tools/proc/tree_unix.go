//go:build unix

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

const (
	superviseFlag = "--internal-supervise"
	lifelineFD    = 3
	// grace lets a program remove its lock files between SIGTERM and SIGKILL.
	grace = 300 * time.Millisecond
)

// runTree puts a copy of this program between us and the command. That supervisor watches a pipe which only
// we hold, so it cleans up even if we are killed.
func runTree(cmd *exec.Cmd) error {
	self, err := executable()
	if err != nil {
		return err
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer watched.Close()
	defer lifeline.Close()
	cmd.Path, cmd.Args = self, append([]string{"yoi-supervisor", superviseFlag, cmd.Path}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{watched}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal to prompt on
	cmd.Cancel = lifeline.Close
	return cmd.Run()
}

// Main returns at once unless Run started this process as a supervisor.
func Main() {
	if len(os.Args) > 3 && os.Args[1] == superviseFlag {
		// Not os.Exit, whose hooks for coverage and race detection would print and sleep after every command.
		syscall.Exit(supervise(os.Args[2], os.Args[3:]))
	}
}

func supervise(path string, argv []string) int {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	syscall.CloseOnExec(lifelineFD)
	go func() {
		_, _ = os.NewFile(lifelineFD, "lifeline").Read(make([]byte, 1))
		stop <- syscall.SIGHUP
	}()

	adoptOrphans()
	child, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", path, err)
		return 127
	}
	exited, childless := make(chan int, 1), make(chan struct{})
	go reap(child, exited, childless)

	status := 128 + int(syscall.SIGTERM)
	select {
	case status = <-exited:
	case <-stop:
	}
	endTree(child, childless)
	return status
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
