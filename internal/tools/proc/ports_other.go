//go:build !linux

package proc

// WatchPorts returns a function that lists the ports on which a tree listens. Here it cannot tell, and lists none.
func WatchPorts(int) func() []int { return func() []int { return nil } }
