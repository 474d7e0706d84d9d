package files

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

const lockPoll = 10 * time.Millisecond

// Lock takes a lock that other processes respect and that dies with this one.
func Lock(path string, limit time.Duration, options ...flock.Option) (*flock.Flock, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	held := flock.New(path, options...)
	if _, err := held.TryLockContext(ctx, lockPoll); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another process has kept %s locked for %v: %w", path, limit, err)
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return held, nil
}
