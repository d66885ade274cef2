package exec

import (
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// probePartitions spills the left side as the right has been, and joins partition with partition.
func (j *join) probePartitions(right *buildSide, left *flow.Source, depth int) (*flow.Source, error) {
	serial := left.Serial
	lefts, err := j.partition(left, j.left.key, depth, j.stats)
	if err != nil {
		return nil, err
	}
	read := func(partition int, emit flow.Emit) error {
		rows, key := right.spilled.take(partition), j.right.key
		// A partition that has most of the rows owes that to one key, which no hash will divide.
		if depth == maxSpillDepth || rows.Rows > right.count/2 {
			key = spillKey{}
		}
		own, err := j.build(rows, key, depth+1)
		if err != nil {
			return err
		}
		defer own.close()
		joined, err := j.probe(own, depth+1, func() (*flow.Source, error) { return lefts.take(partition), nil })
		if err != nil {
			return err
		}
		return j.consume(joined, emit)
	}
	return &flow.Source{
		Parts: fanOut, Rows: flow.UnknownRows, Serial: serial, Release: lefts.close,
		NewReader: func() flow.Reader { return read },
	}, nil
}

// blockJoin is a block nested loop, for right rows that neither fit into memory nor can be partitioned.
// It holds a chunk of the left rows, and probes with that a table of each block of the right in turn.
type blockJoin struct {
	*join
	rights *flow.Source
	// matched has a set for each block, if the join tracks its right rows.
	matched []rowSet
	prober  *prober

	chunk      []*vector.Batch
	chunkBytes int
	// limit is the size of a chunk and of a block.
	limit   int
	account account
}

// blockShare is the part of the free memory that a chunk, and a block, may take.
const blockShare = 8

func (j *join) probeBlocks(right spilled, left *flow.Source) *flow.Source {
	source := flow.Generate(func(emit flow.Emit) error {
		b := &blockJoin{join: j, rights: right.source(0), account: j.newAccount(j.stats)}
		b.limit = min(int(j.Query.Memory.Available()/blockShare), memory.SpillAt)
		defer b.account.release()
		err := j.Query.Drain(left, 1, func(int) flow.Emit {
			return func(batch *vector.Batch) error { return b.add(batch, emit) }
		})
		if err == nil {
			err = b.joinChunk(emit)
		}
		if err != nil || !j.tracksRight() {
			return err
		}
		return b.eachBlock(func(table *joinTable, matched rowSet, _ bool) error {
			return j.consume(j.rightRowsOf(table, matched), emit)
		})
	})
	source.Release = left.Release
	return source
}

func (b *blockJoin) add(batch *vector.Batch, emit flow.Emit) error {
	batch = batch.Clone()
	b.chunk = append(b.chunk, batch)
	b.chunkBytes += batch.Footprint() + 4*batch.Rows
	if b.chunkBytes < b.limit && b.account.try(2*b.chunkBytes) {
		return nil
	}
	return b.joinChunk(emit)
}

func (b *blockJoin) joinChunk(emit flow.Emit) error {
	chunk := b.chunk
	b.chunk, b.chunkBytes = nil, 0
	if len(chunk) == 0 {
		return nil
	}
	counts := make([][]int32, len(chunk))
	for i, batch := range chunk {
		counts[i] = make([]int32, batch.Rows)
	}
	return b.eachBlock(func(table *joinTable, matched rowSet, last bool) error {
		if b.prober == nil {
			b.prober = b.newProber(table, matched)
		} else {
			b.prober.use(table, matched)
		}
		for i, batch := range chunk {
			if err := b.prober.probePart(batch, counts[i], last, emit); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachBlock makes a table of each block. The blocks end at the same rows each time.
func (b *blockJoin) eachBlock(visit func(table *joinTable, matched rowSet, last bool) error) error {
	read := b.rights.NewReader()
	indexBytes := hash.BytesPerRow * max(len(b.node.Alternatives), 1)
	for part, block := 0, 0; part < b.rights.Parts; block++ {
		rows := vector.NewBuilder(types.Kinds(plan.TypesOf(b.right.exprs))...)
		size := 0
		for ; part < b.rights.Parts && (size == 0 || size < b.limit); part++ {
			err := read(part, func(batch *vector.Batch) error { rows.Append(batch); return nil })
			if err != nil {
				return err
			}
			size = rows.Footprint() + indexBytes*rows.Len()
		}
		// A block is a small part of what was free. If even that has gone, the join goes on all the same.
		b.account.try(size + b.limit)
		table, err := b.newTable(rows.Batch())
		if err != nil {
			return err
		}
		if block == len(b.matched) {
			b.matched = append(b.matched, nil)
			if b.tracksRight() {
				b.matched[block] = newRowSet(table.count)
			}
		}
		if err := visit(table, b.matched[block], part == b.rights.Parts); err != nil {
			return err
		}
	}
	return nil
}
