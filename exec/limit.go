package exec

import (
	"bytes"
	"errors"
	"math"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// limitValue evaluates LIMIT or OFFSET; absent stands for no clause and for NULL.
func (x *scope) limitValue(e plan.Expr, absent int, negative *pgerr.Error) (int, error) {
	if e == nil {
		return absent, nil
	}
	value, err := eval.Scalar(x.ctx, e)
	switch {
	case err != nil || value.IsNull(0):
		return absent, err
	case value.Ints[0] < 0:
		return 0, negative
	}
	return int(min(value.Ints[0], unlimited)), nil
}

// unlimited is more rows than any query yields, and can be added to itself.
const unlimited = math.MaxInt / 2

var (
	errNegativeOffset = pgerr.New(pgerr.InvalidRowCountInResultOffsetClause, "OFFSET must not be negative")
	errNegativeLimit  = pgerr.New(pgerr.InvalidRowCountInLimitClause, "LIMIT must not be negative")
)

func (x *scope) limit(n *plan.Limit) (*flow.Source, error) {
	skip, err := x.limitValue(n.Offset, 0, errNegativeOffset)
	if err != nil {
		return nil, err
	}
	count, err := x.limitValue(n.Count, unlimited, errNegativeLimit)
	if err != nil || count == 0 {
		return flow.OfBatches(), err
	}
	in, err := x.openFirst(n, skip+count)
	if err != nil {
		return nil, err
	}
	var ties *rowKeys
	var last, current []byte
	if n.Ties != nil {
		ties = x.rowKeys(n.Input.Output(), n.Ties)
	}
	var out vector.Batch
	stop := newStop()
	limited := x.serial(in, func(b *vector.Batch, emit flow.Emit) error {
		lo := min(skip, b.Rows)
		hi := min(lo+count, b.Rows)
		skip, count = skip-lo, count-(hi-lo)
		done := count == 0
		if done && ties != nil {
			if err := ties.load(b); err != nil {
				return err
			}
			if last == nil {
				last = ties.appendKey(nil, hi-1)
			}
			for ; hi < b.Rows; hi++ {
				current = ties.appendKey(current[:0], hi)
				if !bytes.Equal(current, last) {
					break
				}
			}
			done = hi < b.Rows
		}
		if hi > lo {
			out.View(b, lo, hi)
			if err := emit(&out); err != nil {
				return err
			}
		}
		if done {
			return stop
		}
		return nil
	})
	source := flow.Generate(func(emit flow.Emit) error { return unlessStopped(limited.Each(emit), stop) })
	source.Release = in.Release
	return source, nil
}

func unlessStopped(err, stop error) error {
	if errors.Is(err, stop) {
		return nil
	}
	return err
}

// openFirst opens the input of a Limit, letting a Sort keep only the rows that can be asked for.
func (x *scope) openFirst(n *plan.Limit, rows int) (*flow.Source, error) {
	sort, ok := n.Input.(*plan.Sort)
	switch {
	case n.Ties != nil:
		return x.open(n.Input)
	case !ok || rows >= unlimited:
		return x.openToPass(n.Input)
	}
	return x.Profile.observe(sort, func() (*flow.Source, error) {
		in, err := x.openToPass(sort.Input)
		if err != nil {
			return nil, err
		}
		return x.sort(sort, in, rows)
	})
}
