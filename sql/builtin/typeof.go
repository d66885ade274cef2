package builtin

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

func registerTypeOf(r *function.Registry) {
	typeOf := function.Lift(func(c *function.Call, _ int) (int64, error) { return int64(c.ArgTypes[0].OID), nil })
	r.Add(&function.Function{Name: "pg_typeof", Args: function.Args(types.Any), Result: types.Regtype, Scalar: typeOf, CalledOnNull: true, Total: true})
}
