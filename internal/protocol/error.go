package protocol

import (
	"errors"
	"time"

	"yoi/internal/jsonrpc"
	"yoi/internal/strictjson"
	"yoi/llm"
)

// The kinds of failure that do not come from calling a model.
const (
	KindSessionNotFound llm.ErrorKind = "session_not_found"
	KindSessionExists   llm.ErrorKind = "session_exists"
	KindSessionInUse    llm.ErrorKind = "session_in_use"
	KindBlocked         llm.ErrorKind = "blocked"
	KindUnsent          llm.ErrorKind = "unsent_message"
	KindStorage         llm.ErrorKind = "storage"
)

// An Error is a JSON-RPC error object.
type Error struct {
	// Code is -32000 for a failure, or one of JSON-RPC's own.
	Code int `json:"code"`
	// Message says what went wrong and how to fix it.
	Message string     `json:"message"`
	Data    *ErrorData `json:"data,omitzero"`
}

// ErrorData comes with every failure.
type ErrorData struct {
	Kind     llm.ErrorKind `json:"kind"`
	Provider string        `json:"provider,omitzero"`
	// Status is the provider's HTTP status.
	Status int `json:"status,omitzero"`
	// RetryAfterMs is how long the provider asked to wait.
	RetryAfterMs int64 `json:"retryAfterMs,omitzero"`
	// ResetsAt is when an exhausted quota resets.
	ResetsAt time.Time `json:"resetsAt,omitzero"`
}

// ErrorOf returns what a client is told about an error.
func ErrorOf(err error) *Error {
	if e, ok := errors.AsType[*llm.Error](err); ok {
		return &Error{Code: jsonrpc.CodeFailure, Message: err.Error(), Data: &ErrorData{
			Kind: e.Kind, Provider: e.Provider, Status: e.Status, RetryAfterMs: e.RetryAfter.Milliseconds(), ResetsAt: e.ResetsAt.UTC(),
		}}
	}
	if mistake, ok := errors.AsType[*strictjson.Mistake](err); ok {
		if len(mistake.Path) == 0 {
			return &Error{Code: jsonrpc.CodeInvalidParams, Message: "params " + mistake.Problem}
		}
		return &Error{Code: jsonrpc.CodeInvalidParams, Message: "invalid params: " + err.Error()}
	}
	return &Error{Code: jsonrpc.CodeInternal, Message: err.Error()}
}
