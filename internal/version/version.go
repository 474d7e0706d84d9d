// Package version names this build.
package version

import "runtime/debug"

// Number is the release. The clients' packages carry the same.
const Number = "0.2.0"

// commit is set by the linker in packaged builds.
var commit string

// String returns the release and the commit that it was built from.
func String() string {
	revision := commit
	if info, ok := debug.ReadBuildInfo(); ok && revision == "" {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value
			}
		}
	}
	if revision == "" {
		return Number + " (commit unknown)"
	}
	return Number + " (commit " + revision[:min(len(revision), 12)] + ")"
}
