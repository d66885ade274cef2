package ddl

import (
	"math"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var sequenceLimits = map[types.OID]int64{types.Int2.OID: math.MaxInt16, types.Int4.OID: math.MaxInt32, types.Int8.OID: math.MaxInt64}

func invalid(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func createSequence(s *Command, stmt *pg.CreateSeqStmt) error {
	r, err := s.newRelation(stmt.Sequence, plan.Sequence, stmt.IfNotExists)
	if r == nil {
		return err
	}
	return defineSequence(s, r, &catalog.Sequence{TypeOID: types.Int8.OID}, stmt.Options)
}

// defineSequence completes and puts a new sequence. Of its settings only the type need be given.
func defineSequence(s *Command, r *catalog.Relation, settings *catalog.Sequence, options []*pg.Node) error {
	r.Sequence, r.LastColumn, r.Columns = settings, 3, []catalog.Column{
		{ID: 1, Name: "last_value", TypeOID: types.Int8.OID, Mod: types.NoMod},
		{ID: 2, Name: "log_cnt", TypeOID: types.Int8.OID, Mod: types.NoMod},
		{ID: 3, Name: "is_called", TypeOID: types.Bool.OID, Mod: types.NoMod},
	}
	settings.Counter, settings.Temporary = 0, r.Temporary
	return changeSequence(s, r, options)
}

// newColumnSequence creates the sequence of a serial or identity column, like a model if there is one.
func newColumnSequence(s *Command, r *catalog.Relation, column *catalog.Column, options []*pg.Node, model *catalog.Sequence, identity bool) (*catalog.Relation, error) {
	if sequenceLimits[column.TypeOID] == 0 {
		return nil, invalid("identity column type must be smallint, integer, or bigint")
	}
	sequence := &catalog.Relation{OID: s.session().NewOID(), Schema: r.Schema, Kind: plan.Sequence, Temporary: r.Temporary, Unlogged: r.Unlogged}
	var settings catalog.Sequence
	if model != nil {
		settings = *model
	}
	settings.TypeOID, settings.OwnerTable, settings.OwnerColumn, settings.Identity = column.TypeOID, r.OID, column.ID, identity
	var others []*pg.Node
	for _, node := range options {
		switch option := node.GetDefElem(); option.Defname {
		case "sequence_name":
			sequence.Name = lastName(option.Arg.GetList().Items)
		case "logged", "unlogged":
			sequence.Unlogged = option.Defname == "unlogged"
		case "as":
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		default:
			others = append(others, node)
		}
	}
	var err error
	if sequence.Name == "" {
		sequence.Name, err = chooseRelationName(s, r, []string{column.Name}, "seq", false)
	} else {
		err = s.needName(r.Schema, sequence.Name)
	}
	if err != nil {
		return nil, err
	}
	return sequence, defineSequence(s, sequence, &settings, others)
}

func alterSequence(s *Command, stmt *pg.AlterSeqStmt) error {
	f, err := s.openAltered(stmt.Sequence, pg.ObjectType_OBJECT_TABLE, stmt.MissingOk)
	if err != nil || f.Relation == nil {
		return err
	}
	if f.kind() != plan.Sequence {
		return f.unsuitable("cannot open relation \"%s\"", f.name())
	}
	return changeSequence(s, f.Relation, stmt.Options)
}

// sequenceOptions reads the options of a sequence, and keeps the first error.
type sequenceOptions struct {
	given map[string]*pg.DefElem
	err   error
}

// number sets a value if the option is given: to its argument, or to a default if it has none.
func (o *sequenceOptions) number(name string, value *int64, otherwise int64, unset bool) {
	option := o.given[name]
	if option == nil || option.Arg == nil {
		if option != nil || unset {
			*value = otherwise
		}
		return
	}
	var err error
	if *value, err = strconv.ParseInt(optionText(option), 10, 64); err != nil && o.err == nil {
		if o.err = pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bigint: \"%s\"", optionText(option)); *value != 0 {
			o.err = pgerr.New(pgerr.NumericValueOutOfRange, "value \"%s\" is out of range for type bigint", optionText(option))
		}
	}
}

// changeSequence applies options, and puts the sequence.
func changeSequence(s *Command, r *catalog.Relation, list []*pg.Node) error {
	given, err := optionsByName(list)
	if err != nil {
		return err
	}
	if option := given["sequence_name"]; option != nil {
		return pgerr.New(pgerr.SyntaxError, "invalid sequence option SEQUENCE NAME").At(option.Location)
	}
	q, old := r.Sequence, *r.Sequence
	if option := given["as"]; option != nil {
		t, _, err := s.Planner.ResolveType(option.Arg.GetTypeName())
		if err != nil {
			return err
		}
		if q.TypeOID = t.OID; sequenceLimits[t.OID] == 0 {
			return invalid("sequence type must be smallint, integer, or bigint")
		}
	}
	at := kv.Position{}
	if old.Counter != 0 {
		at = s.session().Store().Position(&old.Sequence)
	}
	if q.Initial, err = applySequenceOptions(q, old, &sequenceOptions{given: given}, at); err != nil {
		return err
	}
	// A restart is a new counter, so that a rollback brings the old one back.
	if old.Counter == 0 || given["restart"] != nil {
		restartSequence(s, q, q.Initial)
	}
	if option := given["owned_by"]; option != nil {
		if err := setSequenceOwner(s, r, option.Arg.GetList().Items); err != nil {
			return err
		}
	}
	s.put(r)
	return nil
}

func restartSequence(s *Command, q *catalog.Sequence, at kv.Position) {
	if q.Counter != 0 {
		s.Txn.DropCounter(&q.Sequence)
	}
	q.Counter, q.Initial = uint64(s.session().NewOID()), at
}

// applySequenceOptions returns where the sequence stands afterwards.
func applySequenceOptions(q *catalog.Sequence, old catalog.Sequence, o *sequenceOptions, at kv.Position) (kv.Position, error) {
	unset, limit, oldLimit := old.Increment == 0, sequenceLimits[q.TypeOID], sequenceLimits[old.TypeOID]
	o.number("increment", &q.Increment, 1, unset)
	o.number("cache", &q.Cache, 1, unset)
	if option := o.given["cycle"]; option != nil {
		q.Cycle = !optionIsOff(option)
	}
	// A limit that was that of the type follows the type.
	if old.Max == oldLimit {
		q.Max = limit
	}
	if old.Min == -oldLimit-1 {
		q.Min = -limit - 1
	}
	least, greatest, start := int64(1), limit, &q.Min
	if q.Increment < 0 {
		least, greatest, start = -limit-1, -1, &q.Max
	}
	o.number("minvalue", &q.Min, least, unset)
	o.number("maxvalue", &q.Max, greatest, unset)
	o.number("start", &q.Start, *start, unset)
	o.number("restart", &at.Last, q.Start, old.Counter == 0)
	at.Called = at.Called && o.given["restart"] == nil
	switch t := types.ByOID(q.TypeOID); {
	case o.err != nil:
		return at, o.err
	case q.Increment == 0:
		return at, invalid("INCREMENT must not be zero")
	case q.Max > limit || q.Max < -limit-1:
		return at, invalid("MAXVALUE (%d) is out of range for sequence data type %s", q.Max, t)
	case q.Min > limit || q.Min < -limit-1:
		return at, invalid("MINVALUE (%d) is out of range for sequence data type %s", q.Min, t)
	case q.Min >= q.Max:
		return at, invalid("MINVALUE (%d) must be less than MAXVALUE (%d)", q.Min, q.Max)
	case q.Cache <= 0:
		return at, invalid("CACHE (%d) must be greater than zero", q.Cache)
	}
	if err := checkInRange("START", q.Start, q); err != nil {
		return at, err
	}
	return at, checkInRange("RESTART", at.Last, q)
}

func checkInRange(what string, value int64, q *catalog.Sequence) error {
	if value < q.Min {
		return invalid("%s value (%d) cannot be less than MINVALUE (%d)", what, value, q.Min)
	}
	if value > q.Max {
		return invalid("%s value (%d) cannot be greater than MAXVALUE (%d)", what, value, q.Max)
	}
	return nil
}

func setSequenceOwner(s *Command, r *catalog.Relation, parts []*pg.Node) error {
	q := r.Sequence
	if q.Identity {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot change ownership of identity sequence").
			WithDetail("Sequence \"%s\" is linked to table \"%s\".", r.Name, s.Catalog.ByOID(q.OwnerTable).Name)
	}
	if q.OwnerTable, q.OwnerColumn = 0, 0; len(parts) == 1 {
		if lastName(parts) != "none" {
			return pgerr.New(pgerr.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE.")
		}
		return nil
	}
	name, err := nameOf(parts[:len(parts)-1])
	if err != nil {
		return err
	}
	table, err := s.open(name, lock.AccessShare)
	switch {
	case err != nil:
		return err
	case table.kind() != plan.OrdinaryTable:
		return table.unsuitable("sequence cannot be owned by relation \"%s\"", table.name())
	case table.Schema != r.Schema:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	case table.ColumnNamed(lastName(parts)) == nil:
		return noColumn(table.Relation, lastName(parts))
	}
	q.OwnerTable, q.OwnerColumn = table.OID, table.ColumnNamed(lastName(parts)).ID
	return nil
}

// ownedSequences locks the sequences that belong to a table, and returns copies of them.
func ownedSequences(s *Command, table types.OID) (owned []*catalog.Relation, err error) {
	for _, r := range catalog.Dependents[*catalog.Relation](s.Catalog, table) {
		if r.Sequence == nil || r.Sequence.OwnerTable != table {
			continue
		}
		if r, err = s.reopen(r.OID, lock.AccessExclusive); err != nil {
			return nil, err
		} else if r != nil {
			owned = append(owned, r)
		}
	}
	return owned, nil
}
