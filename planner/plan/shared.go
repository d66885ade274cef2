package plan

// Shared names a result that several scans read.
type Shared struct {
	Name string
	// Rows estimates its size.
	Rows float64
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

// SharedScan reads the result of a With, or the working table of a Recursive.
type SharedScan struct {
	leaf
	Result  *Shared
	Working bool
	Columns []*Column
	// Ordinals says, for each of Columns, its index in the result.
	Ordinals []int
}

// Output implements Node.
func (s *SharedScan) Output() []*Column { return s.Columns }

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
