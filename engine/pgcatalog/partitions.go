package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// relationKind returns pg_class.relkind for a relation.
func relationKind(r *catalog.Relation) string {
	return either(r.PartitionKey != nil, "p", letter(r.Kind))
}

// indexKind is relationKind for the indexes of a table.
func indexKind(r *catalog.Relation) string {
	return either(r.PartitionKey != nil, "I", letter(plan.Index))
}

// partitionClass returns the columns of pg_class that are about partitions.
func (s *Snapshot) partitionClass(r *catalog.Relation) row {
	return row{
		"relispartition": r.Bound != nil, "relhassubclass": len(s.catalog.PartitionsOf(r)) > 0,
		"relpartbound": when(r.Bound != nil, tree{Bound: r.OID}.String()),
	}
}

func (s *Snapshot) fillInherits(w *rowWriter) {
	for _, r := range s.catalog.Relations() {
		if r.Bound == nil {
			continue
		}
		w.add(row{"inhrelid": r.OID, "inhparent": r.Bound.Parent, "inhseqno": 1})
		for _, index := range r.Indexes {
			if index.Parent != 0 {
				w.add(row{"inhrelid": index.OID, "inhparent": index.Parent, "inhseqno": 1})
			}
		}
	}
}

func (s *Snapshot) fillPartitionedTables(w *rowWriter) {
	for _, r := range s.catalog.Relations() {
		if r.PartitionKey == nil {
			continue
		}
		var columns []int
		var classes, collations []types.OID
		var expressions []*plan.StoredSQL
		for _, key := range r.PartitionKey.Keys {
			t := s.catalog.TypeByOID(key.TypeOID)
			columns = append(columns, key.Column)
			classes = append(classes, opclassOf(t))
			if key.Expr != nil {
				expressions = append(expressions, key.Expr)
				collations = append(collations, collationOf(t, ""))
			} else {
				collations = append(collations, collationOf(t, r.Column(key.Column).Collation))
			}
		}
		var fallback types.OID
		if partition := s.catalog.PartitionMap(r).Default(); partition != nil {
			fallback = partition.OID
		}
		w.add(row{
			"partrelid": r.OID, "partstrat": string(r.PartitionKey.Strategy), "partnatts": len(columns),
			"partdefid": fallback, "partattrs": columns, "partclass": classes, "partcollation": collations,
			"partexprs": nodeTree(expressions...),
		})
	}
}

func (r registry) addPartitionFunctions() {
	r.stable("pg_get_partkeydef", types.Text, func(s *Snapshot, a arguments) (any, error) {
		table, index := s.relation(a.oid(0))
		if table == nil || index != nil || table.PartitionKey == nil {
			return nil, nil
		}
		p := s.printer(table, false)
		strategy := strings.ToUpper(table.PartitionKey.Strategy.String())
		return p.result(strategy + " (" + strings.Join(p.partitionKeys(), ", ") + ")")
	}, types.Oid)
	r.stable("pg_get_partition_constraintdef", types.Text, partitionConstraint, types.Oid)
	r.stable("pg_partition_root", types.Regclass, func(s *Snapshot, a arguments) (any, error) {
		if line := s.ancestors(a.oid(0)); line != nil {
			return line[len(line)-1], nil
		}
		return nil, nil
	}, types.Regclass)
	addSet := func(name string, produce func(*Snapshot, types.OID) [][]any, columns ...types.Field) {
		f := &function.Function{
			Name: name, Args: function.Args(types.Regclass), Result: columns[0].Type, Columns: columns,
			Volatility: function.Stable,
		}
		if len(columns) > 1 {
			f.Result = types.Record
		}
		f.Set = systemSetKernel(func(s *Snapshot) function.SetKernel {
			return function.Yielding(func(c *function.Call, at int, w *function.SetWriter) error {
				return writeRows(w, columns, produce(s, types.OID(c.Args[0].Ints[at])))
			})
		})
		r.Add(f)
	}
	field := func(name string, t *types.Type) types.Field {
		return types.Field{Name: name, Type: t, Mod: types.NoMod}
	}
	addSet("pg_partition_ancestors", func(s *Snapshot, oid types.OID) (rows [][]any) {
		for _, ancestor := range s.ancestors(oid) {
			rows = append(rows, []any{ancestor})
		}
		return rows
	}, field("relid", types.Regclass))
	addSet("pg_partition_tree", (*Snapshot).partitionTree, field("relid", types.Regclass),
		field("parentrelid", types.Regclass), field("isleaf", types.Bool), field("level", types.Int4))
}

func writeRows(w *function.SetWriter, columns []types.Field, rows [][]any) error {
	for _, values := range rows {
		for i, value := range values {
			if value == nil {
				w.Columns[i].AppendNull()
			} else {
				appendValue(w.Columns[i], columns[i].Type, value)
			}
		}
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

// parentOID returns the table or the index that one is a partition of, or 0.
func parentOID(r *catalog.Relation, index *catalog.Index) types.OID {
	switch {
	case index != nil:
		return index.Parent
	case r.Bound != nil:
		return r.Bound.Parent
	}
	return 0
}

// ancestors returns a table or an index and all above it, or nil if it is in no partition tree.
func (s *Snapshot) ancestors(oid types.OID) (line []types.OID) {
	r, index := s.relation(oid)
	if r == nil || r.PartitionKey == nil && parentOID(r, index) == 0 {
		return nil
	}
	for ; oid != 0; oid = parentOID(s.relation(oid)) {
		line = append(line, oid)
	}
	return line
}

func (s *Snapshot) partitionTree(top types.OID) (rows [][]any) {
	if s.ancestors(top) == nil {
		return nil
	}
	for level, members := 0, []types.OID{top}; len(members) > 0; level++ {
		var below []types.OID
		for _, oid := range members {
			r, index := s.relation(oid)
			parent := parentOID(r, index)
			rows = append(rows, []any{oid, when(parent != 0, parent), r.PartitionKey == nil, level})
			for _, partition := range s.catalog.PartitionsOf(r) {
				if index == nil {
					below = append(below, partition.OID)
				} else if own := partition.InheritedIndex(oid); own != nil {
					below = append(below, own.OID)
				}
			}
		}
		members = below
	}
	return rows
}

func (p *printer) partitionKeys() (keys []string) {
	for _, key := range p.table.PartitionKey.Keys {
		keys = append(keys, p.indexKey(key))
	}
	return keys
}

// boundValue prints a value as a literal with no cast.
func boundValue(env *types.Env, t *types.Type, value catalog.BoundValue) string {
	switch {
	case value.Infinite != 0:
		return either(value.Infinite < 0, "MINVALUE", "MAXVALUE")
	case value.IsNull():
		return "NULL"
	}
	text := string(t.Codec.Format(env, nil, value.Vector(t), 0))
	unsigned := text != "" && text[0] >= '0' && text[0] <= '9'
	switch {
	case t == types.Bool:
		return either(text == "t", "true", "false")
	case t == types.Int4 && unsigned, t == types.Numeric && unsigned && strings.Contains(text, "."):
		return text
	}
	return parser.QuoteLiteral(text)
}

// partitionBound prints the FOR VALUES of a partition.
func (s *Snapshot) partitionBound(env *types.Env, r *catalog.Relation) string {
	bound, keyTypes := r.Bound, s.catalog.KeyTypes(s.catalog.ParentOf(r).PartitionKey)
	list := func(values []catalog.BoundValue) string {
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = boundValue(env, keyTypes[min(i, len(keyTypes)-1)], value)
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	switch {
	case bound.Default:
		return "DEFAULT"
	case bound.Modulus > 0:
		return fmt.Sprintf("FOR VALUES WITH (modulus %d, remainder %d)", bound.Modulus, bound.Remainder)
	case bound.List != nil:
		return "FOR VALUES IN " + list(bound.List)
	}
	return "FOR VALUES FROM " + list(bound.From) + " TO " + list(bound.To)
}

// partitionConstraint prints the condition that the rows of a partition meet.
func partitionConstraint(s *Snapshot, a arguments) (any, error) {
	r, index := s.relation(a.oid(0))
	var conditions []string
	for ; r != nil && index == nil && r.Bound != nil; r = s.catalog.ParentOf(r) {
		p := s.printer(s.catalog.ParentOf(r), false)
		conditions = append(p.boundConditions(a.Env, r.Bound), conditions...)
		if p.err != nil {
			return nil, p.err
		}
	}
	return when(conditions != nil, joined(conditions, "AND")), nil
}

func joined(conditions []string, operator string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " "+operator+" ") + ")"
}

// boundConditions returns conditions, all of which hold for the rows within a bound of p's table.
func (p *printer) boundConditions(env *types.Env, bound *catalog.PartitionBound) (conditions []string) {
	keys, keyTypes := p.partitionKeys(), p.catalog.KeyTypes(p.table.PartitionKey)
	literal := func(n int, value catalog.BoundValue) string {
		text := boundValue(env, keyTypes[n], value)
		return text + clause(strings.HasPrefix(text, "'"),
			"::"+plan.TypeName(p.catalog, keyTypes[n].Uncollated(), types.NoMod))
	}
	switch {
	case bound.Default:
		for _, sibling := range p.catalog.PartitionMap(p.table).Partitions {
			if !sibling.Bound.Default {
				conditions = append(conditions, joined(p.boundConditions(env, sibling.Bound), "AND"))
			}
		}
		if conditions == nil {
			return nil
		}
		return []string{"(NOT " + joined(conditions, "OR") + ")"}
	case bound.Modulus > 0:
		return []string{fmt.Sprintf("satisfies_hash_partition('%d'::oid, %d, %d, %s)",
			p.table.OID, bound.Modulus, bound.Remainder, strings.Join(keys, ", "))}
	case bound.List != nil:
		var values []string
		for _, value := range bound.List {
			if !value.IsNull() {
				values = append(values, literal(0, value))
			}
		}
		return listConditions(keys[0], values, len(values) < len(bound.List))
	}
	for _, key := range keys {
		conditions = append(conditions, "("+key+" IS NOT NULL)")
	}
	return slices.Concat(conditions, rangeEnd(keys, bound.From, ">", literal), rangeEnd(keys, bound.To, "<", literal))
}

func listConditions(key string, values []string, takesNull bool) []string {
	var tests []string
	if len(values) == 1 {
		tests = []string{"(" + key + " = " + values[0] + ")"}
	} else if len(values) > 1 {
		tests = []string{"(" + key + " = ANY (ARRAY[" + strings.Join(values, ", ") + "]))"}
	}
	if takesNull {
		return []string{joined(append([]string{"(" + key + " IS NULL)"}, tests...), "OR")}
	}
	return append([]string{"(" + key + " IS NOT NULL)"}, tests...)
}

// rangeEnd compares the keys with one end of a range, column by column. It returns none or one condition.
func rangeEnd(
	keys []string, end []catalog.BoundValue, operator string, literal func(int, catalog.BoundValue) string,
) []string {
	var alternatives, equalities []string
	for n := 0; n < len(end) && end[n].Infinite == 0; n++ {
		test := operator
		// The last finite value is itself inside a lower bound, and inside any that MAXVALUE extends.
		if n+1 == len(end) && operator == ">" || n+1 < len(end) && end[n+1].Infinite == either(operator == ">", -1, 1) {
			test += "="
		}
		comparison := "(" + keys[n] + " " + test + " " + literal(n, end[n]) + ")"
		alternatives = append(alternatives, joined(append(slices.Clip(equalities), comparison), "AND"))
		equalities = append(equalities, "("+keys[n]+" = "+literal(n, end[n])+")")
	}
	if alternatives == nil {
		return nil
	}
	return []string{joined(alternatives, "OR")}
}
