package egress

import (
	"context"
	"io"
	"net"
)

// Relay joins each connection that the listener takes to one that dial makes. Calling stop closes the
// listener and all of those.
func Relay(listener net.Listener, dial func() (net.Conn, error)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for slots := make(chan struct{}, maxConnections); ; {
			slots <- struct{}{}
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { <-slots }()
				if far, err := dial(); err == nil {
					join(ctx, near, far)
				}
				near.Close()
			}()
		}
	}()
	return func() {
		listener.Close()
		cancel()
	}
}

// join copies both ways until both have ended, or ctx has.
func join(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		// A client may stop sending and still wait for the answer.
		if half, ok := to.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		pass(a, b)
	}()
	pass(b, a)
	<-done
}
