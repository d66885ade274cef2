// Package pgerr describes failures the way PostgreSQL reports them to clients.
// It is a part of the server, not an API.
package pgerr

import (
	"context"
	"errors"
	"fmt"
)

// Error is a failure, or a notice, with the fields of the protocol's ErrorResponse.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Where is the context line, such as the line of a COPY.
	Where string
	// Offset is one more than the byte offset in the parsed text, or 0 for no position.
	// The parser turns it into Position, as only it knows what the user wrote.
	Offset int
	// Position counts characters of the user's text from 1; 0 means none.
	Position int
	// InternalQuery is a text inside a routine, into which InternalPosition points as Position would.
	InternalQuery    string
	InternalPosition int

	Schema, Table, Column, DataType, Constraint string

	// Stack is set for a recovered panic. It goes to the log, never to the client.
	Stack []byte
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Unsupported refuses valid SQL that Oriel does not implement, naming the feature.
func Unsupported(feature string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(feature, args...))
}

// Internal reports a broken invariant: a bug in Oriel, never a user's mistake.
func Internal(format string, args ...any) *Error {
	return New(InternalError, format, args...)
}

func (e *Error) Error() string { return e.Message }

// The With methods return copies, so that package-level errors can be shared.

// WithDetail returns a copy of e with a DETAIL line.
func (e *Error) WithDetail(format string, args ...any) *Error {
	changed := *e
	changed.Detail = fmt.Sprintf(format, args...)
	return &changed
}

// WithHint returns a copy of e with a HINT line.
func (e *Error) WithHint(format string, args ...any) *Error {
	changed := *e
	changed.Hint = fmt.Sprintf(format, args...)
	return &changed
}

// WithContext returns a copy of e with a CONTEXT line.
func (e *Error) WithContext(format string, args ...any) *Error {
	changed := *e
	changed.Where = fmt.Sprintf(format, args...)
	return &changed
}

// At returns a copy of e that points at a syntax node's location, unless e already
// points somewhere or the location is unknown (negative).
func (e *Error) At(location int32) *Error {
	if e.Offset != 0 || location < 0 {
		return e
	}
	changed := *e
	changed.Offset = int(location) + 1
	return &changed
}

// From returns the *Error in err's chain, or else the closest description of err.
func From(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return New(QueryCanceled, "canceling statement due to user request")
	}
	return Internal("%v", err)
}

// Is reports whether err carries the given SQLSTATE.
func Is(err error, code Code) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code == code
}

// IsDataException reports whether err is of class 22: a value is out of range, malformed, or the like.
func IsDataException(err error) bool {
	known, ok := errors.AsType[*Error](err)
	return ok && known.Code[:2] == "22"
}
