package dml

import (
	"errors"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Kernel computes a function through the tables of the statement that calls it.
type Kernel func(*Access, *function.Call) error

// RegisterFunctions adds the functions of sequences and partitions.
// bind makes a kernel that finds its Access.
func RegisterFunctions(r *function.Registry, bind func(Kernel) function.Kernel) {
	add := func(name string, kernel Kernel, args ...*types.Type) {
		r.Scalar(name, args, types.Int8, bind(func(s *Access, c *function.Call) error {
			c.Out.Resize(c.Rows)
			c.Out.SetNulls(c.Nulls)
			return kernel(s, c)
		})).Volatility = function.Volatile
	}
	partition := r.Scalar(plan.PartitionOf, function.Args(types.Oid, types.Any), types.Oid, bind(partitionOf))
	partition.Volatility, partition.Private = function.Stable, true
	partition.Variadic, partition.CalledOnNull = true, true
	add("nextval", needing(privilege.Usage|privilege.Update, nextval), types.Regclass)
	add(plan.NextIdentity, nextval, types.Regclass)
	r.Exact(plan.NextIdentity, types.Regclass).Private = true
	add("currval", needing(privilege.Usage|privilege.Select, currval), types.Regclass)
	add("lastval", lastval)
	add("setval", needing(privilege.Update, setval), types.Regclass, types.Int8)
	add("setval", needing(privilege.Update, setval), types.Regclass, types.Int8, types.Bool)
}

// needing makes a function of a sequence take any of some privileges on it.
func needing(wanted privilege.Set, kernel Kernel) Kernel {
	return func(s *Access, c *function.Call) error {
		err := s.eachSequence(c, func(r *catalog.Relation, _, _ int) error { return s.Catalog.Require(r, wanted) })
		if err != nil {
			return err
		}
		return kernel(s, c)
	}
}

// eachSequence calls visit for each stretch of rows that name the same sequence.
func (s *Access) eachSequence(c *function.Call, visit func(r *catalog.Relation, lo, hi int) error) error {
	oids := c.Args[0].Ints
	var hi int
	for lo := 0; lo < c.Rows; lo = hi {
		for hi = lo + 1; hi < c.Rows && oids[hi] == oids[lo] && c.IsNull(hi) == c.IsNull(lo); {
			hi++
		}
		if c.IsNull(lo) {
			continue
		}
		r, err := s.sequence(types.OID(oids[lo]))
		if err == nil {
			err = visit(r, lo, hi)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Access) sequence(oid types.OID) (*catalog.Relation, error) {
	if r := s.Catalog.ByOID(oid); r == nil || r.Sequence == nil {
		if other, _ := s.Catalog.RelationByOID(oid); other != nil {
			return nil, pgerr.New(pgerr.WrongObjectType, "cannot open relation \"%s\"", other.Name).
				WithDetail("This operation is not supported for %s.", catalog.KindPlural(other.Kind))
		}
	}
	return s.relation(oid)
}

func (s *Access) checkWritable(r *catalog.Relation, function string) error {
	if s.ReadOnly && !r.Temporary {
		return pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s() in a read-only transaction", function)
	}
	return nil
}

func (s *Access) remember(r *catalog.Relation, value int64, last bool) {
	memory := &s.Catalog.Session.Sequences
	memory.Lock()
	defer memory.Unlock()
	if memory.Current == nil {
		memory.Current = map[types.OID]int64{}
	}
	memory.Current[r.OID] = value
	if last {
		memory.Last = r.OID
	}
}

func nextval(s *Access, c *function.Call) error {
	return s.eachSequence(c, func(r *catalog.Relation, lo, hi int) error {
		if err := s.checkWritable(r, "nextval"); err != nil {
			return err
		}
		q := &r.Sequence.Sequence
		err := s.Txn.NextValues(q, c.Out.Ints[lo:hi])
		if errors.Is(err, kv.ErrExhausted) {
			end, limit := "maximum", q.Max
			if q.Increment < 0 {
				end, limit = "minimum", q.Min
			}
			return pgerr.New(pgerr.SequenceGeneratorLimitExceeded,
				"nextval: reached %s value of sequence \"%s\" (%d)", end, r.Name, limit)
		}
		if err == nil {
			s.remember(r, c.Out.Ints[hi-1], true)
		}
		return err
	})
}

// recall fills values with the last value of a sequence, or of the last one used if oid is 0.
func (s *Access) recall(oid types.OID, values []int64) bool {
	memory := &s.Catalog.Session.Sequences
	memory.Lock()
	defer memory.Unlock()
	if oid == 0 {
		oid = memory.Last
	}
	value, known := memory.Current[oid]
	for i := range values {
		values[i] = value
	}
	return known && s.Catalog.ByOID(oid) != nil
}

func currval(s *Access, c *function.Call) error {
	return s.eachSequence(c, func(r *catalog.Relation, lo, hi int) error {
		if !s.recall(r.OID, c.Out.Ints[lo:hi]) {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState,
				"currval of sequence \"%s\" is not yet defined in this session", r.Name)
		}
		return nil
	})
}

func lastval(s *Access, c *function.Call) error {
	if !s.recall(0, c.Out.Ints) && c.Rows > 0 {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	if last := s.Catalog.ByOID(s.Catalog.Session.Sequences.Last); last != nil {
		return s.Catalog.Require(last, privilege.Usage|privilege.Select)
	}
	return nil
}

func setval(s *Access, c *function.Call) error {
	return s.eachSequence(c, func(r *catalog.Relation, lo, hi int) error {
		if err := s.checkWritable(r, "setval"); err != nil {
			return err
		}
		for row, q := lo, &r.Sequence.Sequence; row < hi; row++ {
			to := kv.Position{Last: c.Args[1].Ints[row], Called: len(c.Args) < 3 || c.Args[2].Bools[row]}
			if to.Last < q.Min || to.Last > q.Max {
				return pgerr.New(pgerr.NumericValueOutOfRange,
					"setval: value %d is out of bounds for sequence \"%s\" (%d..%d)", to.Last, r.Name, q.Min, q.Max)
			}
			if err := s.Txn.SetPosition(q, to); err != nil {
				return err
			}
			c.Out.Ints[row] = to.Last
			if to.Called {
				s.remember(r, to.Last, false)
			}
		}
		return nil
	})
}

// scanSequence reads last_value, log_cnt and is_called.
func (s *Access) scanSequence(r *catalog.Relation, ordinals []int) *flow.Source {
	at := s.Catalog.Session.Store().Position(&r.Sequence.Sequence)
	row := &vector.Batch{
		Columns: []*vector.Vector{vector.OfInts(at.Last), vector.OfInts(0), vector.OfBools(at.Called)}, Rows: 1,
	}
	return flow.OfBatches(columnsAt(row, ordinals))
}
