package deparse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
)

// This file names the items of FROM and their columns. Tables and columns may have been renamed, and
// columns added, since a query was written. So names are chosen anew, such that each reference means
// what it did: the two sides of USING must agree on a name, and no other column may take it.

// level is what printing knows of one query.
type level struct {
	parent *level
	query  *plan.Query
	// items lists all that FROM holds, joins after their sides.
	items []plan.FromItem
	// names has a name for each item that needs one, unique among this query and those around it.
	// usingAliases are those of USING lists.
	names, usingAliases map[plan.FromItem]string
	// columns has the name of each column of each item.
	columns map[plan.FromItem]columnNames
	// bareKeys is set if the query has a merged column that can only be named without a relation.
	// The names of all USING lists, which are in keyNames, are then unique in the whole query.
	bareKeys bool
	keyNames []string
	// qualify says that columns need their relation's name.
	qualify bool
	// results are the columns that stand for calls.
	results plan.ColumnSet
}

type columnNames map[*plan.Column]string

func newLevel(parent *level, q *plan.Query) *level {
	l := &level{
		parent: parent, query: q, results: plan.ColumnSet{}, columns: map[plan.FromItem]columnNames{},
		names: map[plan.FromItem]string{}, usingAliases: map[plan.FromItem]string{},
	}
	for _, item := range q.From {
		l.nameItem(item)
	}
	l.qualify = parent != nil || len(l.items) != 1
	reserved := map[plan.FromItem][]string{}
	for _, item := range q.From {
		l.nameKeys(item, reserved)
	}
	for _, item := range l.items {
		l.nameColumns(item, reserved[item])
	}
	return l
}

// numbered returns the first of name, name_1, name_2 and so on that is not taken.
func numbered(name string, taken func(string) bool) string {
	const longestName = 63
	candidate := name
	for n := 1; taken(candidate); n++ {
		suffix := "_" + strconv.Itoa(n)
		candidate = strings.ToValidUTF8(name[:min(len(name), longestName-len(suffix))], "") + suffix
	}
	return candidate
}

func holds[K comparable](names map[K]string, name string) bool {
	for _, other := range names {
		if other == name {
			return true
		}
	}
	return false
}

func (l *level) hasItem(name string) bool {
	return l != nil && (holds(l.names, name) || holds(l.usingAliases, name) || l.parent.hasItem(name))
}

func (l *level) hasColumn(name string) bool {
	return slices.ContainsFunc(l.items, func(item plan.FromItem) bool { return holds(l.columns[item], name) })
}

func storedTable(item plan.FromItem) *plan.Table {
	switch ref := item.(type) {
	case *plan.TableRef:
		return ref.Table
	case *plan.QueryRef:
		return ref.View
	}
	return nil
}

func (l *level) nameItem(item plan.FromItem) {
	alias := item.Naming()
	join, isJoin := item.(*plan.JoinRef)
	if isJoin {
		l.nameItem(join.Left)
		l.nameItem(join.Right)
		if join.UsingAlias != "" {
			l.usingAliases[item] = numbered(join.UsingAlias, l.hasItem)
		}
		l.bareKeys = l.bareKeys || !alias.Written && len(join.Merged) > 0
	}
	l.items, l.columns[item] = append(l.items, item), columnNames{}
	if table := storedTable(item); table != nil && !alias.Written {
		l.names[item] = numbered(table.Name, l.hasItem)
	} else if !isJoin || alias.Written {
		l.names[item] = numbered(cmp.Or(alias.Name, "unnamed_subquery"), l.hasItem)
	}
}

// columnsOf lists the columns of an item as they are now.
func columnsOf(item plan.FromItem) (columns []*plan.Column) {
	join, isJoin := item.(*plan.JoinRef)
	if !isJoin {
		return item.Naming().Columns
	}
	keys := plan.ColumnSet{}
	for _, key := range join.Using {
		columns = append(columns, key.Output)
		keys[key.Left], keys[key.Right] = true, true
	}
	sides := slices.Concat(columnsOf(join.Left), columnsOf(join.Right))
	return append(columns, slices.DeleteFunc(sides, func(column *plan.Column) bool { return keys[column] })...)
}

// sideWith returns the side of a join that a column comes from.
func sideWith(join *plan.JoinRef, column *plan.Column) plan.FromItem {
	if slices.Contains(columnsOf(join.Left), column) {
		return join.Left
	}
	return join.Right
}

// unique returns a name for one more column of an item. reserved has those of the USING lists above it.
func (l *level) unique(item plan.FromItem, name string, reserved []string) string {
	return numbered(name, func(name string) bool {
		return holds(l.columns[item], name) || slices.Contains(reserved, name) || slices.Contains(l.keyNames, name)
	})
}

// nameKeys names the columns of USING lists, from the top down, and requires those names of the sides.
func (l *level) nameKeys(item plan.FromItem, reserved map[plan.FromItem][]string) {
	join, isJoin := item.(*plan.JoinRef)
	if !isJoin {
		return
	}
	own, below := l.columns[item], slices.Clone(reserved[item])
	isKey := plan.ColumnSet{}
	for _, key := range join.Using {
		if own[key.Output] == "" {
			own[key.Output] = l.unique(item, cmp.Or(join.Renamed[key.Output], key.Name), reserved[item])
		}
		name := own[key.Output]
		if l.bareKeys {
			l.keyNames = append(l.keyNames, name)
		}
		l.columns[join.Left][key.Left], l.columns[join.Right][key.Right] = name, name
		isKey[key.Output], below = true, append(below, name)
	}
	// A join that has no alias cannot rename a column, and so leaves that to its sides.
	for column, name := range own {
		if !join.Written && !isKey[column] {
			l.columns[sideWith(join, column)][column] = name
		}
	}
	reserved[join.Left], reserved[join.Right] = below, below
	l.nameKeys(join.Left, reserved)
	l.nameKeys(join.Right, reserved)
}

// nameColumns names the rest of an item's columns. Those of a join's sides have their names already.
func (l *level) nameColumns(item plan.FromItem, reserved []string) {
	own := l.columns[item]
	join, isJoin := item.(*plan.JoinRef)
	for i, column := range columnsOf(item) {
		switch {
		case own[column] != "":
		case !isJoin:
			own[column] = l.unique(item, column.Name, reserved)
		case join.Written:
			own[column] = l.unique(item, cmp.Or(join.Renamed[column], l.implied(item, i, column)), reserved)
		default:
			own[column] = l.implied(item, i, column)
		}
	}
}

// implied returns the name that a column of an item has if the item's alias gives it none.
func (l *level) implied(item plan.FromItem, i int, column *plan.Column) string {
	if table := storedTable(item); table != nil {
		return table.Columns[i].Name
	}
	switch join, isJoin := item.(*plan.JoinRef); {
	case !isJoin:
		return column.Name
	case i < len(join.Using):
		return l.columns[item][column]
	default:
		return l.columns[sideWith(join, column)][column]
	}
}

// renames reports whether an item's alias must list its columns.
func (l *level) renames(item plan.FromItem) bool {
	if join, isJoin := item.(*plan.JoinRef); isJoin && len(join.Renamed) > 0 {
		return true
	}
	for i, column := range columnsOf(item) {
		if l.columns[item][column] != l.implied(item, i, column) {
			return true
		}
	}
	return storedTable(item) == nil && item.Naming().ColumnsWritten
}

// isResult reports whether a column stands for a call, in this query or one around it.
func (l *level) isResult(column *plan.Column) bool {
	return l != nil && (l.results[column] || l.parent.isResult(column))
}
