package eval

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// branch evaluates an expression on some rows of a batch, by gathering the columns that it reads.
type branch struct {
	node     node
	reads    []int
	narrowed vector.Batch
	gathered []vector.Vector
}

func (c *compiler) branch(e plan.Expr) *branch {
	b := &branch{}
	var reads []*plan.Column
	plan.EachUse(e, func(column *plan.Column) {
		if i, ok := c.find(column); ok && !slices.Contains(b.reads, i) {
			b.reads, reads = append(b.reads, i), append(reads, column)
		}
	})
	b.node = c.over(reads).compile(e)
	b.narrowed.Columns = make([]*vector.Vector, len(reads))
	b.gathered = make([]vector.Vector, len(reads))
	return b
}

// eval returns a row for each of rows, which are ascending and not empty.
func (b *branch) eval(in *vector.Batch, rows []int32) (*vector.Vector, error) {
	b.narrowed.Rows = len(rows)
	for i, position := range b.reads {
		b.narrowed.Columns[i] = in.Columns[position]
		if len(rows) < in.Rows {
			b.gathered[i].Gather(in.Columns[position], rows)
			b.narrowed.Columns[i] = &b.gathered[i]
		}
	}
	return b.node(&b.narrowed)
}

func allRows(dst []int32, n int) []int32 {
	dst = slices.Grow(dst[:0], n)[:n]
	for i := range dst {
		dst[i] = int32(i)
	}
	return dst
}

// keep appends to dst those of rows where condition, which has a row for each, is want
// (NULL counting as false). dst may be rows[:0].
func keep(dst, rows []int32, condition *vector.Vector, want bool) []int32 {
	dst = slices.Grow(dst, len(rows))[:len(rows)]
	values, n := condition.Bools[:len(rows)], 0
	if !condition.MayHaveNulls() {
		for i, row := range rows {
			dst[n] = row
			n += count(values[i] == want)
		}
		return dst[:n]
	}
	nulls := condition.Nulls[:len(rows)]
	for i, row := range rows {
		dst[n] = row
		n += count((count(values[i]) > count(nulls[i])) == want)
	}
	return dst[:n]
}

// count compiles to no branch, which matters as selections are unpredictable.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// filter applies conjuncts in turn, each to the rows that the earlier ones kept.
type filter struct {
	conditions []*branch
	volatile   bool
	rows       []int32
}

func (c *compiler) filter(condition plan.Expr) *filter {
	f := &filter{volatile: plan.IsVolatile(condition)}
	for _, conjunct := range plan.Conjuncts(condition) {
		f.conditions = append(f.conditions, c.branch(conjunct))
	}
	return f
}

// apply puts off a conjunct that fails until the others have run, as one of them may be its guard.
// So the planner is free to order them by cost.
func (f *filter) apply(in *vector.Batch) ([]int32, error) {
	f.rows = allRows(f.rows, in.Rows)
	for pending := f.conditions; len(pending) > 0; {
		var failed []*branch
		var firstErr error
		for _, condition := range pending {
			if len(f.rows) == 0 {
				return nil, nil
			}
			result, err := condition.eval(in, f.rows)
			switch {
			case err == nil:
				f.rows = keep(f.rows[:0], f.rows, result, true)
			case f.volatile || !IsAboutData(err):
				return nil, err
			default:
				failed, firstErr = append(failed, condition), cmp.Or(firstErr, err)
			}
		}
		if len(failed) == len(pending) {
			return nil, firstErr
		}
		pending = failed
	}
	return f.rows, nil
}

// connective is AND (decisive false) or OR (decisive true). A row stops at its first decisive operand.
func (c *compiler) connective(e *plan.Form, decisive bool) node {
	if isCheap(e) {
		return c.eager(e, eagerConnective(decisive))
	}
	operands := make([]*branch, len(e.Args))
	for i, arg := range e.Args {
		operands[i] = c.branch(arg)
	}
	out := vector.New(vector.Bool)
	var open []int32
	return func(in *vector.Batch) (*vector.Vector, error) {
		out.Resize(in.Rows)
		open = allRows(open, in.Rows)
		for _, operand := range operands {
			if len(open) == 0 {
				break
			}
			result, err := operand.eval(in, open)
			if err != nil {
				return nil, err
			}
			undecided := open[:0]
			for i, row := range open {
				switch {
				case result.IsNull(i):
					out.SetNull(int(row))
				case result.Bools[i] == decisive:
					out.Bools[row] = decisive
					if out.MayHaveNulls() {
						out.Nulls[row] = false
					}
					continue
				}
				undecided = append(undecided, row)
			}
			open = undecided
		}
		for _, row := range open {
			out.Bools[row] = !decisive
		}
		return out, nil
	}
}

// assembler puts together a vector from pieces that each cover some of its rows.
type assembler struct {
	pieces, out vector.Vector
	// place says where in pieces each row is.
	place []int32
}

func (w *assembler) reset(kind vector.Kind, rows int) {
	w.pieces.Kind = kind
	w.pieces.Reset()
	w.place = slices.Grow(w.place[:0], rows)[:rows]
}

// add gives rows[i] the value of row i of piece, in place of any that it had.
func (w *assembler) add(piece *vector.Vector, rows []int32) {
	pgerr.Check(overflow.AffordCopy(piece))
	at := int32(w.pieces.Len())
	if piece.Constant {
		w.pieces.AppendRow(piece, 0)
		for _, row := range rows {
			w.place[row] = at
		}
		return
	}
	w.pieces.Append(piece, 0, len(rows))
	for i, row := range rows {
		w.place[row] = at + int32(i)
	}
}

func (w *assembler) result() *vector.Vector {
	w.out.Gather(&w.pieces, w.place)
	return &w.out
}

func (c *compiler) caseWhen(e *plan.Case) node {
	if isChoice(e) {
		return c.eager(e, choice())
	}
	if e.Subject == nil {
		return c.searchedCase(e.Args, e.Result.Kind)
	}
	subject := c.compile(e.Args[0])
	width := len(c.input)
	body := c.over(append(slices.Clip(c.input), e.Subject)).searchedCase(e.Args[1:], e.Result.Kind)
	var extended vector.Batch
	return func(in *vector.Batch) (*vector.Vector, error) {
		value, err := subject(in)
		if err != nil {
			return nil, err
		}
		extended.Columns, extended.Rows = append(append(extended.Columns[:0], in.Columns[:width]...), value), in.Rows
		return body(&extended)
	}
}

func (c *compiler) searchedCase(args []plan.Expr, kind vector.Kind) node {
	arms := make([]*branch, len(args))
	for i, arg := range args {
		arms[i] = c.branch(arg)
	}
	var assembled assembler
	var open, chosen []int32
	return func(in *vector.Batch) (*vector.Vector, error) {
		assembled.reset(kind, in.Rows)
		open = allRows(open, in.Rows)
		for i := 0; len(open) > 0; i += 2 {
			arm := arms[i]
			if i == len(arms)-1 {
				chosen, open = open, chosen[:0]
			} else {
				condition, err := arm.eval(in, open)
				if err != nil {
					return nil, err
				}
				chosen = keep(chosen[:0], open, condition, true)
				open, arm = keep(open[:0], open, condition, false), arms[i+1]
			}
			if len(chosen) == 0 {
				continue
			}
			result, err := arm.eval(in, chosen)
			if err != nil || len(chosen) == in.Rows {
				return result, err
			}
			assembled.add(result, chosen)
		}
		return assembled.result(), nil
	}
}

func (c *compiler) coalesce(e *plan.Form) node {
	operands := make([]*branch, len(e.Args))
	for i, arg := range e.Args {
		operands[i] = c.branch(arg)
	}
	var assembled assembler
	var open []int32
	return func(in *vector.Batch) (*vector.Vector, error) {
		assembled.reset(e.Result.Kind, in.Rows)
		open = allRows(open, in.Rows)
		for _, operand := range operands {
			if len(open) == 0 {
				break
			}
			result, err := operand.eval(in, open)
			if err != nil || len(open) == in.Rows && !result.MayHaveNulls() {
				return result, err
			}
			assembled.add(result, open)
			missing := open[:0]
			for i, null := range result.Nulls {
				if null {
					missing = append(missing, open[i])
				}
			}
			open = missing
		}
		return assembled.result(), nil
	}
}
