//go:build !linux

package sandbox

import (
	"errors"
	"net"
	"os"
)

// Available reports whether this machine can enforce a Policy.
func Available() bool { return false }

// Wrap fails, since there is no sandbox here.
func (Policy) Wrap([]string) ([]string, error) { return nil, errors.ErrUnsupported }

// Main has nothing to do.
func Main() {}

// A Namespace exists only on Linux.
type Namespace struct{}

//revive:disable:exported These are documented with the Linux version, and cannot be reached here.

func NewNamespace() (*Namespace, error)                { return nil, errors.ErrUnsupported }
func (*Namespace) Ended() bool                         { return true }
func (*Namespace) Close()                              {}
func (*Namespace) Listen(string) (net.Listener, error) { return nil, errors.ErrUnsupported }
func (*Namespace) Dial(int) (net.Conn, error)          { return nil, errors.ErrUnsupported }
func (*Namespace) Spawn(_ string, _, _ []string, _ string, _ ...*os.File) error {
	return errors.ErrUnsupported
}
