// Package wire is the plumbing that the schemes share: JSON, event streams, blocks and errors.
package wire

import (
	"fmt"
	"slices"
	"strings"
)

// CheckOption refuses a value that is neither empty nor one of the valid ones.
func CheckOption(key, value string, valid ...string) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	return fmt.Errorf("%s is %q; use one of %s", key, value, strings.Join(valid, ", "))
}
