package sandbox

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"yoi/internal/tools/proc"
)

const (
	keeperFlag = "--internal-namespace"
	controlFD  = 3
	// dialTime matters only if a server has stopped accepting, and its backlog is full.
	dialTime = 10 * time.Second
)

// A request asks the keeper for one of these.
type request struct {
	Prepare bool
	Spawn   *program
	Listen  string
	Dial    int
}

// A program has bytes in place of strings, because an environment need not be UTF-8.
type program struct {
	Path      string
	Dir       []byte
	Argv, Env [][]byte
}

func convertAll[To, From string | []byte](words []From) []To {
	converted := make([]To, len(words))
	for i, word := range words {
		converted[i] = To(word)
	}
	return converted
}

// keep answers requests until the server closes its end.
func keep() {
	control, err := proc.UnixConn(os.NewFile(controlFD, "control"))
	for err == nil {
		var files []*os.File
		if files, err = receiveFiles(control); len(files) > 0 {
			go answer(files[0], files[1:])
		}
	}
}

// answer sends a socket, or the text of an error, or neither.
func answer(connection *os.File, files []*os.File) {
	for _, file := range files {
		defer file.Close()
	}
	conn, err := proc.UnixConn(connection)
	if err != nil {
		return
	}
	defer conn.Close()
	var r request
	var socket *os.File
	if err = json.UnmarshalRead(conn, &r); err == nil {
		socket, err = r.serve(files)
	}
	if socket != nil {
		defer socket.Close()
		_ = sendFiles(conn, socket)
	} else if sendFiles(conn) == nil && err != nil {
		_, _ = io.WriteString(conn, err.Error())
	}
}

func (r request) serve(files []*os.File) (*os.File, error) {
	switch {
	case r.Prepare:
		return nil, prepare()
	case r.Spawn != nil:
		return nil, r.Spawn.start(files)
	case r.Listen != "":
		listener, err := net.Listen("tcp", r.Listen)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		return listener.(*net.TCPListener).File()
	}
	conn, err := net.DialTimeout("tcp", "127.0.0.1:"+strconv.Itoa(r.Dial), dialTime)
	if err != nil {
		conn, err = net.DialTimeout("tcp", "[::1]:"+strconv.Itoa(r.Dial), dialTime)
	}
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}

// prepare brings the loopback up, and tries what each command will need. Some systems grant a namespace, and then
// refuse every use of it.
func prepare() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	loopback, _ := unix.NewIfreq("lo") // only a long name fails
	loopback.SetUint16(unix.IFF_UP | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("cannot bring up a loopback: %w", err)
	}
	runtime.LockOSThread() // so that the thread, with its mounts, ends with this goroutine
	return unshareMounts()
}

func (p *program) start(files []*os.File) error {
	cmd := &exec.Cmd{
		Path: p.Path, Args: convertAll[string](p.Argv), Env: convertAll[string](p.Env), Dir: string(p.Dir),
		Stdout: files[0], Stderr: files[1], ExtraFiles: files[2:], SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	err := cmd.Start()
	if err == nil {
		go func() { _ = cmd.Wait() }()
	}
	return err
}
