package snapshot

import "golang.org/x/sys/unix"

// clock returns a time that no later timestamp of a file precedes. Files get theirs from a clock that lags.
func clock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) // every kernel has it
	return now.Nano()
}

// bornBefore reports whether a file is known to have existed, under any name, before a time.
func bornBefore(path string, time int64) bool {
	var s unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &s)
	return err == nil && s.Mask&unix.STATX_BTIME != 0 && s.Btime.Sec > 0 && s.Btime.Sec*1e9+int64(s.Btime.Nsec) < time
}
