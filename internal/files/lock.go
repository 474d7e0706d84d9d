package files

import (
	"context"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 10 * time.Millisecond

// Lock takes a lock that other processes respect and that dies with this one.
func Lock(path string, limit time.Duration) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	held := flock.New(path)
	if _, err := held.TryLockContext(ctx, lockPoll); err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return held, nil
}
