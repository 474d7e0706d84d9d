package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"

	"yoi/internal/tools/proc"
)

// A Namespace is a private network that has only a loopback. A program with threads cannot join a user namespace,
// so a copy of this one, the keeper, is born in it. The keeper starts commands and opens sockets there for us.
// It ends when we do. A Namespace is safe for concurrent use.
type Namespace struct {
	control *net.UnixConn
	ended   chan struct{}
}

// NewNamespace fails if the system does not let this user have one. The error says how to allow it.
func NewNamespace() (*Namespace, error) {
	control, theirs, err := proc.SocketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	keeper := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"yoi-sandbox", keeperFlag}, Dir: "/", Env: []string{}, ExtraFiles: []*os.File{theirs},
		SysProcAttr: &syscall.SysProcAttr{
			Setsid: true, Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNET,
			UidMappings: sameIDs("uid_map", os.Geteuid()), GidMappings: sameIDs("gid_map", os.Getegid()),
			// Anyone but root would lose these at exec. They count only inside the namespace.
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN},
		},
	}
	err = keeper.Start()
	theirs.Close()
	if err != nil {
		control.Close()
		return nil, explainRefusal(err)
	}
	n := &Namespace{control: control, ended: make(chan struct{})}
	go func() {
		_ = keeper.Wait()
		close(n.ended)
	}()
	if _, err := n.ask(request{Prepare: true}); err != nil {
		n.Close()
		return nil, explainRefusal(err)
	}
	return n, nil
}

// sameIDs lets files keep their owners inside. Root can map every id that it has, and anyone else only their own.
func sameIDs(table string, own int) (ids []syscall.SysProcIDMap) {
	if os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	data, _ := os.ReadFile("/proc/self/" + table)
	for line := range strings.Lines(string(data)) {
		var first, outside, size int
		_, _ = fmt.Sscan(line, &first, &outside, &size)
		ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ids
}

// Ended reports whether the keeper is gone, as when someone killed it.
func (n *Namespace) Ended() bool {
	select {
	case <-n.ended:
		return true
	default:
		return false
	}
}

// Close ends the keeper. Commands that it started are not affected.
func (n *Namespace) Close() {
	n.control.Close()
	<-n.ended
}

// Spawn implements proc.Spawner.
func (n *Namespace) Spawn(path string, argv, env []string, dir string, files ...*os.File) error {
	_, err := n.ask(request{Spawn: &program{Path: path, Dir: []byte(dir), Argv: convertAll[[]byte](argv), Env: convertAll[[]byte](env)}}, files...)
	return err
}

// Listen opens a TCP port inside.
func (n *Namespace) Listen(address string) (net.Listener, error) {
	socket, err := n.ask(request{Listen: address})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileListener(socket)
}

// Dial connects to a port of the loopback inside, over IPv4 or IPv6.
func (n *Namespace) Dial(port int) (net.Conn, error) {
	socket, err := n.ask(request{Dial: port})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return net.FileConn(socket)
}

// ask gives each request a connection of its own, so that it may have any size and overlap others. It returns the
// socket in the answer, if there is one.
func (n *Namespace) ask(r request, files ...*os.File) (*os.File, error) {
	conn, theirs, err := proc.SocketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	err = sendFiles(n.control, append([]*os.File{theirs}, files...)...)
	theirs.Close()
	if err == nil {
		err = errors.Join(json.MarshalWrite(conn, r), conn.CloseWrite())
	}
	var answer []*os.File
	if err == nil {
		answer, err = receiveFiles(conn)
	}
	if err != nil {
		return nil, fmt.Errorf("the sandbox's helper process has ended: %w", err)
	}
	if failure, _ := io.ReadAll(conn); len(failure) > 0 {
		return nil, errors.New(string(failure))
	}
	return append(answer, nil)[0], nil
}

// sendFiles sends one byte, with copies of the descriptors attached.
func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	var rights []byte
	if fds != nil {
		rights = unix.UnixRights(fds...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	const maxFiles = 8
	rights := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err == nil && n == 0 {
		err = io.EOF
	}
	if err != nil || size == 0 {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(rights[:size])
	if err != nil {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "received"))
	}
	return files, err
}
