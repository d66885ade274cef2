package pgcatalog

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// addInputFunctions is here, and not with the types, because a type's name needs the catalog.
func (r registry) addInputFunctions() {
	r.stable("pg_input_is_valid", types.Bool, inputIsValid, types.Text, types.Text)
}

// inputTarget is the type that a call site was last asked about.
type inputTarget struct {
	name  string
	t     *types.Type
	mod   types.Mod
	value *vector.Vector
}

func inputIsValid(s *Snapshot, a arguments) (any, error) {
	target := function.Scratch[inputTarget](a.Call)
	if name := a.text(1); target.t == nil || target.name != name {
		t, mod, err := s.resolveType(name)
		if err != nil {
			return nil, err
		}
		*target = inputTarget{name, t, mod, vector.New(t.Kind)}
	}
	target.value.Reset()
	return target.t.Codec.Parse(a.Env, a.Args[0].Bytes(a.row), target.mod, target.value) == nil, nil
}
