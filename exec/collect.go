package exec

import (
	"sync/atomic"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// collection is all rows of a source, which are about to be indexed: in memory, or else spilled.
type collection struct {
	rows    *vector.Batch
	account account
	spilled spilled
}

func (c *collection) close() {
	c.account.release()
	c.spilled.close()
}

// collector takes one worker's range of the rows.
type collector struct {
	builder *vector.Builder
	account account
	spilled *partitioner
}

// collect reads a source with all workers, and closes it. If the rows and so many indexes of them do
// not fit into memory, it spills them all by key.
func (x *scope) collect(
	in *flow.Source, columns []*types.Type, indexes int, key spillKey, depth int, stats *flow.Stats,
) (*collection, error) {
	defer in.Close()
	collectors := make([]*collector, x.Query.WorkersFor(in))
	for i := range collectors {
		collectors[i] = &collector{builder: vector.NewBuilder(types.Kinds(columns)...), account: x.newAccount(stats)}
		defer collectors[i].account.release()
	}
	spill := func(c *collector) error {
		c.spilled = x.newPartitioner(key, depth, stats)
		rows := c.builder.Batch()
		c.builder = nil
		defer c.account.release()
		return flow.Split(rows, c.spilled.add)
	}
	// The rows of several workers are there twice while they are put together.
	copies := min(len(collectors), 2)
	var overflowed atomic.Bool
	err := x.Query.Drain(in, len(collectors), func(i int) flow.Emit {
		c := collectors[i]
		return func(b *vector.Batch) error {
			if c.spilled != nil {
				return c.spilled.add(b)
			}
			c.builder.Append(b)
			size := copies*c.builder.Footprint() + indexes*hash.BytesPerRow*c.builder.Len()
			if !overflowed.Load() && c.builder.Len() < maxTableRows/len(collectors) && c.account.try(size) {
				return nil
			}
			overflowed.Store(true)
			return spill(c)
		}
	})
	result := &collection{account: x.newAccount(stats)}
	if overflowed.Load() {
		for _, c := range collectors {
			if c.spilled == nil && err == nil {
				err = spill(c)
			}
			if c.spilled != nil {
				result.spilled = append(result.spilled, c.spilled)
			}
		}
		if err == nil {
			err = result.spilled.flush()
		}
	} else if err == nil {
		parts := make([]*vector.Batch, len(collectors))
		for i, c := range collectors {
			parts[i] = c.builder.Batch()
			result.account.takeOver(&c.account)
		}
		result.rows, err = x.concat(parts)
	}
	if err != nil {
		result.close()
		return nil, err
	}
	return result, nil
}

// maxTableRows keeps the numbers of rows within an int32.
const maxTableRows = 1 << 30

// concat puts batches of the same columns together, with a task for each column of each.
func (x *scope) concat(parts []*vector.Batch) (*vector.Batch, error) {
	if len(parts) == 1 {
		return parts[0], nil
	}
	all := &vector.Batch{Columns: make([]*vector.Vector, len(parts[0].Columns))}
	for _, part := range parts {
		all.Rows += part.Rows
	}
	columns := make([]*vector.Concatenation, len(all.Columns))
	err := x.Query.ForEach(len(columns), func(_, column int) error {
		vectors := make([]*vector.Vector, len(parts))
		for i, part := range parts {
			vectors[i] = part.Columns[column]
		}
		columns[column] = vector.NewConcatenation(vectors)
		all.Columns[column] = columns[column].Whole
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, x.Query.ForEach(len(columns)*len(parts), func(_, task int) error {
		columns[task/len(parts)].Copy(task % len(parts))
		return nil
	})
}
