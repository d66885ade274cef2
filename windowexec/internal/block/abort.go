package block

// abort carries an error from deep in a kernel to the edge of the library. Any read can fail,
// and a result for that on every function would hide the algorithms.
type abort struct{ err error }

// Abort ends the evaluation with err.
func Abort(err error) { panic(abort{err}) }

// Check aborts if err is not nil.
func Check(err error) {
	if err != nil {
		Abort(err)
	}
}

// Catch, when deferred, turns an Abort into *err.
func Catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case abort:
		*err = value.err
	default:
		panic(value)
	}
}
