package plan

import "slices"

// Item defines a column. If Expr is the column itself, it is merely passed on.
type Item struct {
	Column *Column
	Expr   Expr
}

// ItemColumns returns the columns that items define.
func ItemColumns(items []Item) []*Column {
	columns := make([]*Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// ItemExprs returns the expressions of items.
func ItemExprs(items []Item) []Expr {
	list := make([]Expr, len(items))
	for i, item := range items {
		list[i] = item.Expr
	}
	return list
}

// PassOn returns items that pass columns on unchanged.
func PassOn(columns []*Column) []Item {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{c, c}
	}
	return items
}

func itemPointers(items []Item) []*Expr {
	list := make([]*Expr, len(items))
	for i := range items {
		list[i] = &items[i].Expr
	}
	return list
}

// Filter keeps the rows for which Condition is true.
type Filter struct {
	Unary
	Condition Expr
	// Pinned conditions may fail on the rows that Input removes, and so must not move into it.
	Pinned bool
}

// Exprs implements Node.
func (f *Filter) Exprs() []*Expr { return []*Expr{&f.Condition} }

// Defines implements Node.
func (f *Filter) Defines() []*Column { return nil }

// Prune implements Node.
func (f *Filter) Prune(needed ColumnSet) Node {
	f.Input = f.Input.Prune(needed.With(f))
	return f
}

// Clone implements Node.
func (f *Filter) Clone(*Renaming) Node { return new(*f) }

// Project computes columns.
type Project struct {
	Unary
	Items []Item
}

// Output implements Node.
func (p *Project) Output() []*Column { return ItemColumns(p.Items) }

// Exprs implements Node.
func (p *Project) Exprs() []*Expr { return itemPointers(p.Items) }

// Defines implements Node.
func (p *Project) Defines() []*Column {
	var defined []*Column
	for _, item := range p.Items {
		if item.Expr != item.Column {
			defined = append(defined, item.Column)
		}
	}
	return defined
}

// Prune implements Node.
func (p *Project) Prune(needed ColumnSet) Node {
	// A volatile expression runs for its effects, as in PostgreSQL.
	p.Items = slices.DeleteFunc(p.Items, func(item Item) bool { return !needed[item.Column] && !IsVolatile(item.Expr) })
	p.Input = p.Input.Prune(UsesOf(p))
	if len(p.Defines()) == 0 {
		return p.Input
	}
	return p
}

// Clone implements Node.
func (p *Project) Clone(r *Renaming) Node {
	return &Project{Unary: p.Unary, Items: r.Items(p.Items)}
}

// ProjectSet repeats each row for the results of set-returning calls, which advance in step.
type ProjectSet struct {
	Unary
	Sets []Item
}

// Output implements Node.
func (p *ProjectSet) Output() []*Column { return slices.Concat(p.Input.Output(), ItemColumns(p.Sets)) }

// Exprs implements Node.
func (p *ProjectSet) Exprs() []*Expr { return itemPointers(p.Sets) }

// Defines implements Node.
func (p *ProjectSet) Defines() []*Column { return ItemColumns(p.Sets) }

// Prune implements Node.
func (p *ProjectSet) Prune(needed ColumnSet) Node {
	p.Input = Narrow(p.Input, needed.With(p))
	return p
}

// Clone implements Node.
func (p *ProjectSet) Clone(r *Renaming) Node {
	return &ProjectSet{Unary: p.Unary, Sets: r.Items(p.Sets)}
}
