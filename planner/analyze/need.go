package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file collects the privileges that a statement needs. The planner checks them before it does anything else.

// watchedColumn is a column of a relation, which it takes a privilege to read.
type watchedColumn struct {
	need *plan.Need
	id   int
}

func (a *analyzer) need(table *plan.Table, wanted privilege.Set) *plan.Need {
	n := &plan.Need{Table: table, Privilege: wanted, Through: a.rights}
	a.needs = append(a.needs, n)
	return n
}

// watch makes each later use of a row's columns, which are those of the need's relation, a part of the need.
func (a *analyzer) watch(n *plan.Need, row []*plan.Column) {
	if a.watched == nil {
		a.watched = map[*plan.Column]watchedColumn{}
	}
	for i, column := range n.Table.Columns {
		a.watched[row[i]] = watchedColumn{n, column.ID}
	}
}

// noteRead is told of each column whose values the statement can learn something of.
func (a *analyzer) noteRead(column *plan.Column) {
	w := a.watched[column]
	if w.need == nil || slices.Contains(w.need.Columns, w.id) {
		return
	}
	if len(w.need.Columns) == 0 && !slices.Contains(a.needs, w.need) {
		a.needs = append(a.needs, w.need)
	}
	w.need.Columns = append(w.need.Columns, w.id)
}

// rightsInside returns Need.Through for the relations that a view names.
func rightsInside(view *plan.Table) types.OID {
	if view.SecurityInvoker {
		return 0
	}
	return view.OID
}

// watchTarget watches a row of the relation that a write names, which needs SELECT only if it is read.
func (w *write) watchTarget(row []*plan.Column) []*plan.Column {
	if w.reading == nil {
		w.reading = &plan.Need{Table: w.written(), Privilege: privilege.Select}
	}
	w.watch(w.reading, row)
	return row
}

var actionPrivileges = map[plan.ActionKind]privilege.Set{
	plan.Insert: privilege.Insert, plan.Update: privilege.Update, plan.Delete: privilege.Delete, plan.DoNothing: privilege.Select,
}

// needToWrite returns the need for one way of writing the target. The owner of each view on the way down
// must be able to write to what is below it.
func (w *write) needToWrite(wanted privilege.Set) *plan.Need {
	if w.writing[wanted] != nil {
		return w.writing[wanted]
	}
	w.writing[wanted] = w.need(w.written(), wanted)
	w.writing[wanted].Whole = wanted == privilege.Delete
	for view, q := w.view, w.viewQuery; view != nil; {
		below := &plan.Need{Table: w.scan.Table, Privilege: wanted, Whole: true, Through: rightsInside(view)}
		view = nil
		if ref, ok := q.From[0].(*plan.QueryRef); ok {
			below.Table, view, q = ref.View, ref.View, ref.Query
		}
		w.needs = append(w.needs, below)
	}
	return w.writing[wanted]
}

// needToLock adds what FOR UPDATE and its relatives need on a FROM item, and on all that is inside it.
func (a *analyzer) needToLock(item plan.FromItem, through types.OID) {
	var table *plan.Table
	switch ref := item.(type) {
	case *plan.TableRef:
		table = ref.Table
	case *plan.QueryRef:
		table = ref.View
		inside := through
		if table != nil {
			inside = rightsInside(table)
		}
		for _, each := range ref.Query.From {
			a.needToLock(each, inside)
		}
	}
	if table != nil {
		a.need(table, privilege.Update).Through = through
	}
}

// checkUsage refuses a name in a schema that the role may not use. Stored SQL was checked when it was written.
func (a *analyzer) checkUsage(name string, at int32) {
	if a.frozen == nil {
		check(at, a.Catalog.CheckSchema(name))
	}
}
