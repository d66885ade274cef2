package plan

// Renaming maps the columns and shared results that a plan defines to those of its copy. Whatever the
// plan takes from outside stays as it is.
type Renaming struct {
	columns map[*Column]*Column
	results map[*Shared]*Shared
	// plans keeps a subquery that occurs twice one subquery.
	plans map[Node]Node
}

// Copy returns a plan that shares nothing with root that a rewrite could change. It has columns of
// its own, so both can be parts of one statement.
func Copy(root Node) (Node, *Renaming) {
	r := newRenaming(root)
	return r.node(root), r
}

// CopySubquery returns e with a copy of its plan.
func CopySubquery(e *Subquery) *Subquery {
	return newRenaming(e.Plan).subquery(e)
}

func newRenaming(root Node) *Renaming {
	r := &Renaming{columns: map[*Column]*Column{}, results: map[*Shared]*Shared{}, plans: map[Node]Node{}}
	EachNode(root, func(node Node) {
		switch n := node.(type) {
		case *Modify:
			return
		case *With:
			r.results[n.Result] = new(*n.Result)
		case *Recursive:
			r.results[n.Working] = new(*n.Working)
		}
		for _, column := range node.Defines() {
			r.columns[column] = new(*column)
		}
	})
	return r
}

func (r *Renaming) node(n Node) Node {
	clone := n.Clone(r)
	for _, input := range clone.Inputs() {
		*input = r.node(*input)
	}
	for _, e := range clone.Exprs() {
		*e = r.Expr(*e)
	}
	return clone
}

// Expr returns e, which may be nil, as the copy has it.
func (r *Renaming) Expr(e Expr) Expr {
	return Replace(e, func(e Expr) Expr {
		switch e := e.(type) {
		case *Column:
			return r.Column(e)
		case *Subquery:
			return r.subquery(e)
		}
		return nil
	})
}

func (r *Renaming) subquery(e *Subquery) *Subquery {
	if r.plans[e.Plan] == nil {
		r.plans[e.Plan] = r.node(e.Plan)
	}
	clone := *MapOperands(e, r.Expr).(*Subquery)
	clone.Plan, clone.Outer = r.plans[e.Plan], r.Columns(e.Outer)
	clone.Test = r.Expr(e.Test)
	return &clone
}

// Column returns the copy's column for c, which may be nil.
func (r *Renaming) Column(c *Column) *Column {
	if renamed := r.columns[c]; renamed != nil {
		return renamed
	}
	return c
}

// Columns returns a new list of the copy's columns.
func (r *Renaming) Columns(list []*Column) []*Column {
	var renamed []*Column
	for _, c := range list {
		renamed = append(renamed, r.Column(c))
	}
	return renamed
}

// Items returns a new list of items that define the copy's columns by the same expressions.
func (r *Renaming) Items(list []Item) []Item {
	var renamed []Item
	for _, item := range list {
		renamed = append(renamed, Item{r.Column(item.Column), item.Expr})
	}
	return renamed
}

func (r *Renaming) shared(result *Shared) *Shared {
	if renamed := r.results[result]; renamed != nil {
		return renamed
	}
	return result
}

func (r *Renaming) filteredColumns(list []FilteredColumn) []FilteredColumn {
	var renamed []FilteredColumn
	for _, filtered := range list {
		renamed = append(renamed, FilteredColumn{r.Column(filtered.Column), filtered.Filter})
	}
	return renamed
}
