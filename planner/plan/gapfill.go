package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
)

// Gaps describes the buckets that time_bucket_gapfill adds to a query's groups.
type Gaps struct {
	// Key is the index of the call in GroupBy.
	Key int
	// Starts and Finishes are the bounds that WHERE sets on the time. They serve if the call gives none.
	Starts, Finishes []GapBound
	// Fills are the calls of locf and interpolate, as the query's expressions have them.
	Fills []*Call
}

// GapBound is a bound on a time, which reads no row.
type GapBound struct {
	Value     Expr
	Inclusive bool
}

// GapFill reads groups that are sorted by Series and then Bucket, and gives each series a row for each
// bucket that it lacks. The other columns of such a row are NULL. It yields its input and then Fills.
type GapFill struct {
	Unary
	Series []Expr
	Bucket *Column
	// Function is time_bucket_gapfill, and Args are its arguments, with NULL for the time.
	Function         *function.Function
	Args             []Expr
	Starts, Finishes []GapBound
	Fills            []Fill
}

// Fill is a call of locf or interpolate.
type Fill struct {
	Output   *Column
	Function *function.Function
	// Args[0] is a column of the input. The others read only the columns of Series. Those of
	// interpolate are the time and the value of the point before the series, and of the one after it.
	Args []Expr
}

// Output implements Node.
func (g *GapFill) Output() []*Column { return slices.Concat(g.Input.Output(), g.Defines()) }

// Exprs implements Node.
func (g *GapFill) Exprs() []*Expr {
	list := slices.Concat(pointers(g.Series), pointers(g.Args))
	for _, bound := range slices.Concat(pointers(g.Starts), pointers(g.Finishes)) {
		list = append(list, &bound.Value)
	}
	for _, fill := range g.Fills {
		list = append(list, pointers(fill.Args)...)
	}
	return list
}

// Defines implements Node.
func (g *GapFill) Defines() (columns []*Column) {
	for _, fill := range g.Fills {
		columns = append(columns, fill.Output)
	}
	return columns
}

// Prune implements Node.
func (g *GapFill) Prune(needed ColumnSet) Node {
	g.Fills = slices.DeleteFunc(g.Fills, func(fill Fill) bool { return !needed[fill.Output] })
	below := needed.With(g)
	below[g.Bucket] = true
	g.Input = Narrow(g.Input, below)
	return g
}

// Clone implements Node.
func (g *GapFill) Clone(r *Renaming) Node {
	clone := *g
	clone.Series, clone.Args = slices.Clone(g.Series), slices.Clone(g.Args)
	clone.Starts, clone.Finishes = slices.Clone(g.Starts), slices.Clone(g.Finishes)
	clone.Bucket, clone.Fills = r.Column(g.Bucket), nil
	for _, fill := range g.Fills {
		clone.Fills = append(clone.Fills, Fill{r.Column(fill.Output), fill.Function, slices.Clone(fill.Args)})
	}
	return &clone
}
