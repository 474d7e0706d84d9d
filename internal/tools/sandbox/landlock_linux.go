package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"yoi/internal/files"
)

// The versions of Landlock that brought each restriction.
const (
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	accessRead  = ll.AccessFSExecute | ll.AccessFSReadFile
	accessWrite = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym |
		ll.AccessFSRefer
	// accessOfFiles is what a rule may say about anything but a folder.
	accessOfFiles = accessRead | ll.AccessFSWriteFile | ll.AccessFSTruncate
)

func landlockABI() int {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return version
}

// restrictions lists all that is refused unless a rule grants it. Listing a folder is not among them.
func restrictions(abi int) *ll.RulesetAttr {
	attr := &ll.RulesetAttr{HandledAccessFS: accessRead | accessWrite | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}
	if abi >= abiScopes {
		attr.Scoped = ll.ScopeAbstractUnixSocket | ll.ScopeSignal
	}
	if abi >= abiUnixSockets {
		attr.HandledAccessFS |= ll.AccessFSResolveUnix
	}
	return attr
}

func (p Policy) restrictFiles() error {
	ruleset, err := ll.LandlockCreateRuleset(restrictions(landlockABI()), 0)
	if err != nil {
		return fmt.Errorf("landlock: %w", err)
	}
	defer unix.Close(ruleset)
	// A disk's device holds every file, and a terminal's what the user types.
	if err := grant(ruleset, "/", accessRead, append([]string{"/dev"}, p.Hidden...)); err != nil {
		return err
	}
	devices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/shm"}
	for _, path := range slices.Concat(devices, p.Writable) {
		if err := grant(ruleset, path, accessRead|accessWrite, slices.Concat(p.Hidden, p.Frozen)); err != nil {
			return err
		}
	}
	return ll.LandlockRestrictSelf(ruleset, 0)
}

// grant allows access to a tree, less the exceptions. Landlock cannot subtract, so on the way down to an
// exception each neighbour gets a rule of its own. What cannot be opened or listed gets none.
func grant(ruleset int, path string, access uint64, except []string) error {
	if files.WithinAny(except, path) {
		return nil
	}
	if holdsAny(path, except) {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if err := grant(ruleset, filepath.Join(path, entry.Name()), access, except); err != nil {
				return err
			}
		}
		return nil
	}
	// A rule on a link would be a rule on its target, and an earlier command may have made the link.
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessOfFiles
	}
	if err := ll.LandlockAddPathBeneathRule(ruleset, &ll.PathBeneathAttr{AllowedAccess: access, ParentFd: fd}, 0); err != nil {
		return fmt.Errorf("landlock: %s: %w", path, err)
	}
	return nil
}
