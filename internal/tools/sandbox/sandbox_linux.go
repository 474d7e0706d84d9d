package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

const launchFlag = "--internal-sandbox"

// Available reports whether this machine can enforce a Policy.
func Available() bool { return landlockABI() >= abiTruncate && auditArch() != 0 }

// Wrap returns a command line that runs argv under the policy, by way of Main.
func (p Policy) Wrap(argv []string) ([]string, error) {
	policy, err := json.Marshal(p)
	return append([]string{"/proc/self/exe", launchFlag, string(policy)}, argv...), err
}

// Main returns at once unless this process was started from Wrap's command line, or as the keeper of a Namespace.
func Main() {
	if len(os.Args) == 2 && os.Args[1] == keeperFlag {
		keep()
		unix.Exit(0)
	}
	if len(os.Args) > 3 && os.Args[1] == launchFlag {
		fmt.Fprintln(os.Stderr, "cannot start the sandbox:", launch(os.Args[2], os.Args[3:]))
		os.Exit(126)
	}
}

// launch confines this thread and turns it into the command. It returns only on failure.
func launch(encoded string, argv []string) error {
	var policy Policy
	if err := json.Unmarshal([]byte(encoded), &policy); err != nil {
		return err
	}
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	for _, confine := range []func() error{policy.mount, policy.restrictFiles, policy.restrictSockets, dropCapabilities} {
		if err := confine(); err != nil {
			return err
		}
	}
	return unix.Exec(path, argv, os.Environ())
}

// dropCapabilities leaves root only its power over file permissions. With the rest it could read the
// server's environment, or the kernel's memory. Any other user loses those that were lent for the mounts.
func dropCapabilities() error {
	const keep = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets = [2]unix.CapUserData{{Effective: sets[0].Effective & keep, Permitted: sets[0].Permitted & keep}}
	return unix.Capset(&header, &sets[0])
}
