package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// switches are the settings by which a system forbids user namespaces.
var switches = []struct{ name, forbids, allows string }{
	{"user.max_user_namespaces", "0", "15000"},
	{"user.max_net_namespaces", "0", "15000"},
	{"user.max_mnt_namespaces", "0", "15000"},
	{"kernel.unprivileged_userns_clone", "0", "1"},
	{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
}

// explainRefusal adds to the error of making a namespace its likely cause, and the fix.
func explainRefusal(err error) error {
	for _, s := range switches {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(s.name, ".", "/"))
		if strings.TrimSpace(string(value)) != s.forbids {
			continue
		}
		fix := fmt.Sprintf("run `sudo sysctl -w %s=%s`", s.name, s.allows)
		if strings.Contains(s.name, "apparmor") {
			fix = "give yoi-server an AppArmor profile with the rule `userns,`, or " + fix
		}
		return fmt.Errorf("namespaces are forbidden, because %s is %s (%w). To allow them, %s", s.name, s.forbids, err, fix)
	}
	return fmt.Errorf("namespaces are forbidden (%w). In a container, start it with seccomp and AppArmor profiles that allow user namespaces", err)
}
