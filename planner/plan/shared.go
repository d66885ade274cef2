package plan

import "slices"

// Shared names a result that several scans read.
type Shared struct {
	Name string
	// Varies is set if it can differ within a statement: it is correlated, or a working table.
	Varies bool
}

// With computes Definition at most once for all the SharedScans of Result in Input.
type With struct {
	Unary
	Result     *Shared
	Definition Node
	// Always is set for a write, which happens whether or not it is read.
	Always bool
}

// Inputs implements Node.
func (w *With) Inputs() []*Node { return []*Node{&w.Definition, &w.Input} }

// Exprs implements Node.
func (w *With) Exprs() []*Expr { return nil }

// Defines implements Node.
func (w *With) Defines() []*Column { return nil }

// Prune implements Node.
func (w *With) Prune(needed ColumnSet) Node {
	w.Definition = PruneTo(w.Definition, w.Definition.Output())
	w.Input = w.Input.Prune(needed)
	return w
}

// Clone implements Node.
func (w *With) Clone(r *Renaming) Node {
	clone := *w
	clone.Result = r.shared(w.Result)
	return &clone
}

// SharedScan reads the result of a With, or the working table of a Recursive.
type SharedScan struct {
	leaf
	Result  *Shared
	Working bool
	Columns []*Column
	// Ordinals says, for each of Columns, its index in the result.
	Ordinals []int
	// RuntimeFilters drop rows that a join above would drop.
	RuntimeFilters []FilteredColumn
}

// Output implements Node.
func (s *SharedScan) Output() []*Column { return s.Columns }

// Exprs implements Node.
func (s *SharedScan) Exprs() []*Expr { return nil }

// Defines implements Node.
func (s *SharedScan) Defines() []*Column { return s.Columns }

// Prune implements Node.
func (s *SharedScan) Prune(needed ColumnSet) Node {
	s.Ordinals, s.Columns = pick(s.Ordinals, s.Columns, needed), needed.Only(s.Columns)
	return s
}

// Clone implements Node.
func (s *SharedScan) Clone(r *Renaming) Node {
	clone := *s
	clone.Result, clone.RuntimeFilters = r.shared(s.Result), r.filteredColumns(s.RuntimeFilters)
	clone.Columns, clone.Ordinals = r.Columns(s.Columns), slices.Clone(s.Ordinals)
	return &clone
}

// Recursive yields Seed, then runs Step on the rows of the previous round until there are none.
type Recursive struct {
	Seed, Step Node
	Working    *Shared
	All        bool
	Columns    []*Column
}

// Output implements Node.
func (r *Recursive) Output() []*Column { return r.Columns }

// Inputs implements Node.
func (r *Recursive) Inputs() []*Node { return []*Node{&r.Seed, &r.Step} }

// Exprs implements Node.
func (r *Recursive) Exprs() []*Expr { return nil }

// Defines implements Node.
func (r *Recursive) Defines() []*Column { return r.Columns }

// Prune implements Node.
func (r *Recursive) Prune(ColumnSet) Node {
	r.Seed, r.Step = PruneTo(r.Seed, r.Seed.Output()), PruneTo(r.Step, r.Step.Output())
	return r
}

// Clone implements Node.
func (r *Recursive) Clone(renaming *Renaming) Node {
	clone := *r
	clone.Working, clone.Columns = renaming.shared(r.Working), renaming.Columns(r.Columns)
	return &clone
}
