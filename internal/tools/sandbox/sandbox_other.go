//go:build !linux

package sandbox

import "errors"

// Available reports whether this machine can enforce a Policy.
func Available() bool { return false }

// Wrap fails, since there is no sandbox here.
func (Policy) Wrap([]string) ([]string, error) { return nil, errors.ErrUnsupported }

// Main has nothing to do.
func Main() {}
