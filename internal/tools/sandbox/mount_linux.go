package sandbox

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// mount gives this thread mounts of its own, and puts one on each pinned and read-only path. The kernel refuses to
// rename or remove a mount point, and Landlock later forbids unmounting.
func (p Policy) mount() error {
	if !p.InNamespace || len(p.Pinned)+len(p.ReadOnly) == 0 {
		return nil
	}
	if err := unshareMounts(); err != nil {
		return err
	}
	// A folder is mounted before anything in it.
	for _, path := range slices.Sorted(slices.Values(slices.Concat(p.Pinned, p.ReadOnly))) {
		err := unix.Mount(path, path, "", unix.MS_BIND|unix.MS_REC, "")
		if err == nil && slices.Contains(p.ReadOnly, path) {
			err = unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
		if err != nil {
			return fmt.Errorf("cannot protect %s: %w", path, err)
		}
	}
	// The working folder still refers to what lies under the new mounts.
	dir, err := unix.Getwd()
	if err != nil {
		return err
	}
	return unix.Chdir(dir)
}

func unshareMounts() error {
	err := unix.Unshare(unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "")
	}
	if err != nil {
		return fmt.Errorf("cannot make mounts: %w", err)
	}
	return nil
}
