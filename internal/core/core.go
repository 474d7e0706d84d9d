// Package core puts the server's parts together. Each front (JSON-RPC, ACP, the command line) drives one Core.
package core

import (
	"yoi/auth"
	"yoi/internal/account"
	"yoi/internal/config"
	"yoi/internal/queue"
	"yoi/internal/session"
	"yoi/internal/store"
)

// A Core serves one client. A front that takes overlapping requests calls Sessions from jobs of Queue.
type Core struct {
	Queue    *queue.Queue
	Sessions *session.Manager
	Account  *account.Account

	disk *store.Store
}

// New returns a Core that has not yet touched a file. A model that is not "" is the default, whatever the
// environment and config.toml say.
func New(model string, client session.Client) (*Core, error) {
	loader, err := config.NewLoader(model)
	if err != nil {
		return nil, err
	}
	disk := store.New(loader.Dirs.State)
	return &Core{Queue: queue.New(), Sessions: session.NewManager(loader, disk, client), Account: account.New(loader, disk), disk: disk}, nil
}

// Shutdown cancels and saves every turn, ends all child processes and unlocks the sessions. It also waits for
// a login that is being renewed, since a renewal that is not saved signs the user out.
func (c *Core) Shutdown() {
	defer auth.Wait()
	c.Queue.Stop()
	c.Queue.Wait()
	c.Sessions.CloseAll()
	c.disk.Close()
}
