// Package substrait writes a plan in Substrait's terms. It is a part of the server, not an API.
package substrait

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Export returns a query's plan as protobuf JSON.
func Export(*plan.Statement) (string, error) {
	return "", pgerr.Unsupported("EXPLAIN (FORMAT SUBSTRAIT)")
}
