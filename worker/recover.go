package worker

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Recover, when deferred, turns a panic into an error, so that it costs one turn and not the process.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error: %v", cause)
	}
}
