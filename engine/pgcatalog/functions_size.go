package pgcatalog

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (r registry) addSizeFunctions() {
	size := func(rows, indexes bool) body {
		return func(s *Snapshot, a arguments) (any, error) {
			r, index := s.relation(a.oid(0))
			switch {
			case r == nil:
				return nil, nil
			case index != nil:
				return either(rows, s.view.Stats(r.Storage()).IndexBytes[kv.IndexID(index.OID)], 0), nil
			}
			return s.size(r, rows, indexes), nil
		}
	}
	r.volatile("pg_relation_size", types.Int8, size(true, false), types.Regclass)
	r.volatile("pg_relation_size", types.Int8, func(s *Snapshot, a arguments) (any, error) {
		if !slices.Contains([]string{"main", "fsm", "vm", "init"}, a.text(1)) {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid fork name")
		}
		return size(a.text(1) == "main", false)(s, a)
	}, types.Regclass, types.Text)
	r.volatile("pg_table_size", types.Int8, size(true, false), types.Regclass)
	r.volatile("pg_indexes_size", types.Int8, size(false, true), types.Regclass)
	r.volatile("pg_total_relation_size", types.Int8, size(true, true), types.Regclass)
	r.volatile("pg_database_size", types.Int8, databaseSize, types.Name)
	r.volatile("pg_database_size", types.Int8, databaseSize, types.Oid)

	r.Scalar("pg_size_pretty", function.Args(types.Int8), types.Text, function.Lift1(func(n int64) (string, error) { return prettySize(numeric.FromInt(n)) }))
	r.Scalar("pg_size_pretty", function.Args(types.Numeric), types.Text, function.Lift1(prettySize))
	r.Scalar("pg_size_bytes", function.Args(types.Text), types.Int8, function.Lift1(parseSize))
}

// size returns the bytes that a relation's rows, or indexes, take when encoded.
func (s *Snapshot) size(r *catalog.Relation, rows, indexes bool) int64 {
	stats := s.view.Stats(r.Storage())
	total := either(rows, stats.Bytes, 0)
	for _, bytes := range stats.IndexBytes {
		total += either(indexes, bytes, 0)
	}
	return total
}

func databaseSize(s *Snapshot, a arguments) (_ any, err error) {
	var oid types.OID
	if a.ArgTypes[0] == types.Oid {
		oid = a.oid(0)
	} else if oid, err = s.databaseOID(a.text(0)); err != nil {
		return nil, err
	}
	var total int64
	for _, r := range s.catalog.RelationsIn(oid) {
		total += s.size(r, true, true)
	}
	return when(s.databaseExists(oid), total), nil
}

// sizeUnits are each 1024 times the one before.
var sizeUnits = []string{"bytes", "kB", "MB", "GB", "TB", "PB"}

// prettySize uses the first unit in which a size, rounded, is below 10240.
func prettySize(size numeric.Value) (string, error) {
	const limit = 10 << 10
	if !size.IsFinite() {
		return size.String() + " " + sizeUnits[len(sizeUnits)-1], nil
	}
	exact, _ := new(big.Rat).SetString(size.String())
	magnitude := new(big.Int).Quo(exact.Num(), exact.Denom())
	if magnitude.Abs(magnitude).Cmp(big.NewInt(limit)) < 0 {
		return size.String() + " bytes", nil
	}
	for unit := 1; ; unit++ {
		rounded := new(big.Int).Rsh(magnitude, uint(10*unit-1))
		rounded.Rsh(rounded.Add(rounded, big.NewInt(1)), 1)
		if rounded.Cmp(big.NewInt(limit)) < 0 || unit == len(sizeUnits)-1 {
			return clause(size.Sign() < 0, "-") + rounded.String() + " " + sizeUnits[unit], nil
		}
	}
}

var sizePattern = regexp.MustCompile(`^\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?)\s*(.*?)\s*$`)

func parseSize(text string) (int64, error) {
	invalid := pgerr.New(pgerr.InvalidParameterValue, `invalid size: "%s"`, text)
	parts := sizePattern.FindStringSubmatch(text)
	if parts == nil {
		return 0, invalid
	}
	unit := slices.IndexFunc(sizeUnits, func(name string) bool { return strings.EqualFold(name, parts[2]) })
	if unit < 0 && parts[2] != "" && !strings.EqualFold(parts[2], "B") {
		return 0, invalid.WithDetail(`Invalid size unit: "%s".`, parts[2]).WithHint(`Valid units are "bytes", "B", "kB", "MB", "GB", "TB", and "PB".`)
	}
	amount, _ := new(big.Rat).SetString(parts[1])
	bytes, _ := new(big.Int).SetString(amount.Mul(amount, big.NewRat(1<<(10*max(unit, 0)), 1)).FloatString(0), 10)
	if !bytes.IsInt64() {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range")
	}
	return bytes.Int64(), nil
}
