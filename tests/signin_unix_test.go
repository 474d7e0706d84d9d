//go:build unix

package tests

import "testing"

func TestAnMCPSignInTakesAPastedAddressAndEndsWithTheInput(t *testing.T) {
	w := newWorld(t)
	g := w.guardedServer(streamable(echoServer()))
	s := w.open(remoteAt(g.url + "/mcp"))
	id := s.post("mcp/login", about(obj{"name": "m"}))
	s.call("auth/complete", obj{"url": lastAddress(t, s.await("auth/open").Get("params.url").Str)})
	has(t, s.result(id), "servers.0.status", `"ready"`)

	id = s.post("mcp/login", about(obj{"name": "m"}))
	s.await("auth/open")
	s.stdin.Close()
	s.result(id)
	s.exits()
}
