package pgcatalog

import (
	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// The values of pg_depend.deptype.
const (
	normal    = "n" // dropped only with CASCADE
	automatic = "a" // dropped with what it depends on
	internal  = "i" // a part of what it depends on
	member    = "e" // a part of an extension
	inherited = "P" // a partition's copy of what it depends on
)

// dependent writes the rows of pg_depend for one object. pg_dump orders a dump by them.
type dependent struct {
	w     *rowWriter
	class string
	oid   types.OID
}

func (d dependent) on(kind, class string, oid types.OID, column int) {
	d.w.add(row{"classid": classOID(d.class), "objid": d.oid, "refclassid": classOID(class), "refobjid": oid, "refobjsubid": column, "deptype": kind})
}

func (d dependent) onColumns(kind string, table types.OID, columns []int) {
	for _, id := range columns {
		d.on(kind, "pg_class", table, id)
	}
	if len(columns) == 0 {
		d.on(kind, "pg_class", table, 0)
	}
}

// onNamesIn adds the relations and types that sql, which may be nil, names.
func (d dependent) onNamesIn(sql *plan.StoredSQL) {
	if sql == nil {
		return
	}
	for _, f := range sql.Functions {
		d.on(normal, "pg_proc", f.OID, 0)
	}
	for _, t := range sql.Types {
		d.onType(t.OID, 0)
	}
	for _, r := range sql.Relations {
		var used []int
		for _, c := range r.Columns {
			if c.Used {
				used = append(used, c.ID)
			}
		}
		if r.OID >= catalog.FirstUserOID {
			d.onColumns(normal, r.OID, used)
		}
	}
}

func (s *Snapshot) routineDependencies(w *rowWriter, r *catalog.Routine) {
	routine := dependent{w, "pg_proc", r.OID}
	routine.on(normal, "pg_namespace", r.Schema, 0)
	if r.Extension != "" {
		routine.on("e", "pg_extension", r.OID, 0)
		dependent{w, "pg_extension", r.OID}.on(normal, "pg_namespace", r.Schema, 0)
	}
	routine.onNamesIn(r.Body)
	used := []types.OID{r.Result}
	for _, param := range r.Params {
		routine.onNamesIn(param.Default)
		used = append(used, param.TypeOID)
	}
	for _, oid := range used {
		if oid != 0 {
			routine.onType(oid, 0)
		}
	}
	for _, m := range []*plan.AggregateMethod{r.Plain, r.Moving} {
		for _, support := range m.Functions() {
			if support.OID != 0 {
				routine.on(normal, "pg_proc", support.OID, 0)
			}
		}
	}
}

func (s *Snapshot) fillDependencies(w *rowWriter) {
	for _, r := range catalog.All[*catalog.Routine](s.catalog) {
		s.routineDependencies(w, r)
	}
	s.fillTypeDependencies(w)
	s.fillStatisticsDependencies(w)
	for _, r := range s.catalog.Relations() {
		relation := dependent{w, "pg_class", r.OID}
		relation.on(normal, "pg_namespace", r.Schema, 0)
		if r.Bound != nil {
			relation.on(automatic, "pg_class", r.Bound.Parent, 0)
		}
		if q := r.Sequence; q != nil && q.OwnerTable != 0 {
			relation.on(either(q.Identity, internal, automatic), "pg_class", q.OwnerTable, q.OwnerColumn)
		}
		if r.Definition != nil {
			rule := dependent{w, "pg_rewrite", r.RuleOID}
			rule.on(internal, "pg_class", r.OID, 0)
			rule.onNamesIn(r.Definition)
			for _, used := range r.Definition.Relations {
				if table := s.catalog.ByOID(used.OID); used.ByKey && table.PrimaryKey() != nil {
					rule.on(normal, "pg_constraint", table.PrimaryKey().OID, 0)
				}
			}
		}
	}
	for r, c := range s.columns() {
		if e := expressionOf(c); e != nil {
			value := dependent{w, "pg_attrdef", c.DefaultOID}
			value.on(either(c.Generated != nil, internal, automatic), "pg_class", r.OID, c.ID)
			value.onNamesIn(e)
		}
	}
	for r, c := range s.constraints() {
		constraint := dependent{w, "pg_constraint", c.OID}
		constraint.onColumns(automatic, r.OID, c.Columns)
		constraint.onNamesIn(c.Condition)
		if c.Parent != 0 && c.Index != 0 {
			constraint.on(inherited, "pg_constraint", c.Parent, 0)
		}
		if to := c.References; to != nil {
			constraint.onColumns(normal, to.Table, to.Columns)
			constraint.on(normal, "pg_class", c.Index, 0)
		}
	}
	for r, index := range s.indexes() {
		if index.Parent != 0 {
			dependent{w, "pg_class", index.OID}.on(inherited, "pg_class", index.Parent, 0)
		}
		if constraint := r.ConstraintOf(index.OID); constraint != nil {
			dependent{w, "pg_class", index.OID}.on(internal, "pg_constraint", constraint.OID, 0)
			continue
		}
		for _, key := range allKeys(r, index) {
			dependent{w, "pg_class", index.OID}.on(automatic, "pg_class", r.OID, key.Column)
		}
	}
}
