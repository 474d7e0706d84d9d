//go:build !linux

package snapshot

import "time"

// clock returns a time that no later timestamp of a file precedes. Files get theirs from a clock that may lag.
func clock() int64 { return time.Now().Add(-50 * time.Millisecond).UnixNano() }

// bornBefore reports whether a file is known to have existed before a time. Here a copy may keep its time of birth.
func bornBefore(string, int64) bool { return false }
