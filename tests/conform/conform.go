// Package conform checks a conversation with the server against JSON-RPC and the published schema.
package conform

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/protocol"
)

// A Checker follows one connection. It is safe for concurrent use.
type Checker struct {
	mu sync.Mutex
	// open has the unanswered requests by id. A client may use one id for several.
	open map[string][]request
}

type request struct {
	method string
	params jsontext.Value
}

type message map[string]jsontext.Value

// New returns a Checker for a new connection.
func New() *Checker { return &Checker{open: map[string][]request{}} }

// Sent notes what the client is about to write, which may be a batch or garbage.
func (c *Checker) Sent(data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	items, _ := unbatch(bytes.TrimPrefix(data, []byte("\uFEFF")))
	for _, item := range items {
		var m message
		if json.Unmarshal(item, &m, tolerant) == nil && m["id"] != nil && m.method() != "" {
			c.open[m.id()] = append(c.open[m.id()], request{m.method(), m["params"]})
		}
	}
}

// Received checks what the server wrote. Unlike a client, it refuses members that the schema lacks. A result
// also proves that the server took the params, so the schema must allow those.
func (c *Checker) Received(data []byte) error {
	items, err := unbatch(data)
	for _, item := range items {
		err = errors.Join(err, c.check(item))
	}
	if err != nil {
		return fmt.Errorf("%.500s does not conform: %.2000s", data, err.Error())
	}
	return nil
}

func (c *Checker) check(data []byte) error {
	var m message
	if err := json.Unmarshal(data, &m); err != nil {
		return err
	}
	if string(m["jsonrpc"]) != `"2.0"` {
		return errors.New(`jsonrpc must be "2.0"`)
	}
	switch shape := strings.Join(slices.Sorted(maps.Keys(m)), " "); shape {
	case "jsonrpc method params":
		if m.method() == "$/cancelRequest" {
			return checkWritten(m["params"], "methods", m.method(), "params")
		}
		if slices.ContainsFunc(protocol.Announcements(), func(a protocol.Announcement) bool { return a.Announces() == m.method() }) {
			return checkWritten(m["params"], "announcements", m.method())
		}
		return checkWritten(m["params"], "notifications", m.method())
	case "id jsonrpc method params":
		return checkWritten(m["params"], "clientMethods", m.method(), "params")
	case "error id jsonrpc":
		c.refused(m.id())
		return checkWritten(m["error"], "error")
	case "id jsonrpc result":
		return c.answered(m.id(), m["result"])
	default:
		return fmt.Errorf("no JSON-RPC message has just the members %s", shape)
	}
}

// refused forgets a request, unless its id leaves open which one was refused.
func (c *Checker) refused(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.open[id]) == 1 {
		delete(c.open, id)
	}
}

func (c *Checker) answered(id string, result jsontext.Value) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := fmt.Errorf("no open request has the id %s", id)
	for i, r := range c.open[id] {
		err = errors.Join(checkWritten(result, "methods", r.method, "result"), checkAccepted(r.params, r.method))
		if err == nil {
			c.open[id] = slices.Delete(c.open[id], i, i+1)
			break
		}
	}
	return err
}

func (m message) method() (name string) {
	_ = json.Unmarshal(m["method"], &name) // one that is no string is none
	return name
}

// id spells equal ids alike.
func (m message) id() string {
	id := m["id"].Clone()
	_ = id.Canonicalize(tolerant, jsontext.CanonicalizeRawInts(false)) // it has been parsed already
	return string(id)
}

func unbatch(data jsontext.Value) ([]jsontext.Value, error) {
	if data.Kind() != '[' {
		return []jsontext.Value{data}, nil
	}
	var items []jsontext.Value
	err := json.Unmarshal(data, &items, tolerant)
	if err == nil && len(items) == 0 {
		err = errors.New("the batch is empty")
	}
	return items, err
}
