package pgerr

import "runtime/debug"

// aborted is the value of the panic that Abort starts.
type aborted struct{ err error }

// Abort carries an error to the nearest Catch or Recover. It is for deep recursions and kernels in
// which nearly every call can fail, so that a result for that would hide the algorithm. A package
// that uses it catches at its own edge.
func Abort(err error) { panic(aborted{err}) }

// Check aborts if err is not nil.
func Check(err error) {
	if err != nil {
		Abort(err)
	}
}

// Catch, when deferred, turns an Abort, or a panic with an *Error, into *err. Any other panic goes on.
func Catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case aborted:
		*err = value.err
	case *Error:
		*err = value
	default:
		panic(value)
	}
}

// Recover, when deferred, turns any panic into *err. It stands at the root of each goroutine that
// works for a statement, so that a bug ends the statement and not the server.
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = Recovered(value)
	}
}

// Recovered returns the error for what recover returned. A bug becomes XX000, with its stack.
func Recovered(value any) *Error {
	switch value := value.(type) {
	case aborted:
		return From(value.err)
	case *Error:
		return value
	}
	err := Internal("internal error: %v", value)
	err.Stack = debug.Stack()
	return err
}
