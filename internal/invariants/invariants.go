// Package invariants holds assertions that are too costly for a release. They are compiled in by
// the build tag "invariants", and by -race. It is a part of the server, not an API.
//
// Enabled is a constant, so a check that stands behind it costs nothing otherwise:
//
//	if invariants.Enabled {
//		invariants.Assert(slices.IsSorted(ids), "row ids of segment %d are out of order", id)
//	}
package invariants

import "fmt"

// Assert panics if a condition does not hold. In a statement, that becomes the error XX000.
func Assert(holds bool, format string, args ...any) {
	if !holds {
		panic("invariant broken: " + fmt.Sprintf(format, args...))
	}
}
