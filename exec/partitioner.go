package exec

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// fanOut is the number of partitions into which rows that do not fit are spilled.
const fanOut = 16

// maxSpillDepth bounds how often a partition is partitioned again. By then it is a millionth of the
// input (16^5), unless its keys are all alike, and then no hash divides it.
const maxSpillDepth = 5

// spillKey says by which columns of a batch its rows are partitioned.
type spillKey struct {
	positions []int
	types     []*types.Type
}

// pick returns the columns of b at positions, in the memory of dst.
func pick(dst []*vector.Vector, b *vector.Batch, positions []int) []*vector.Vector {
	dst = dst[:0]
	for _, position := range positions {
		dst = append(dst, b.Columns[position])
	}
	return dst
}

// partitioner spills rows by the hash of their keys, so that equal keys meet again. Each partition
// keeps its rows in order. With no keys there is one partition.
type partitioner struct {
	key spillKey
	// depth counts how often these rows were spilled before, and makes the hash a different one each time.
	depth      int
	hasher     *rowhash.Hasher
	partitions []*spool
	rows       [fanOut][]int32
	keys       []*vector.Vector
	scratch    vector.Batch
}

func (x *scope) newPartitioner(key spillKey, depth int, stats *flow.Stats) *partitioner {
	p := &partitioner{key: key, depth: depth, hasher: rowhash.New(key.types), partitions: make([]*spool, fanOut)}
	if len(key.positions) == 0 {
		p.partitions = p.partitions[:1]
	}
	for i := range p.partitions {
		p.partitions[i] = x.newSpool(stats)
		p.partitions[i].onDisk = true
		p.partitions[i].fullRows = max(vector.BatchRows/4, 1)
	}
	return p
}

func (p *partitioner) add(b *vector.Batch) error {
	p.keys = pick(p.keys, b, p.key.positions)
	for row, hash := range p.hasher.Hash(p.keys, b.Rows) {
		partition := rowhash.Mix(hash+uint64(p.depth)) >> 32 % uint64(len(p.partitions))
		p.rows[partition] = append(p.rows[partition], int32(row))
	}
	for i, partition := range p.partitions {
		rows := p.rows[i]
		p.rows[i] = rows[:0]
		if err := emitRows(b, rows, &p.scratch, partition.add); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitioner) close() {
	for _, partition := range p.partitions {
		partition.close()
	}
}

// spilled is the rows that several workers have partitioned alike, in the order of the workers' ranges.
type spilled []*partitioner

// flush must be called before source.
func (s spilled) flush() error {
	for _, p := range s {
		for _, partition := range p.partitions {
			err := partition.flush()
			if err == nil && partition.run != nil {
				err = partition.run.Flush()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// source reads one partition, and leaves it open.
func (s spilled) source(partition int) *flow.Source {
	sources := make([]*flow.Source, len(s))
	for i, p := range s {
		sources[i] = p.partitions[partition].source()
	}
	return concatenate(sources)
}

// take is source for a partition that is deleted once it has been read.
func (s spilled) take(partition int) *flow.Source {
	return alsoReleasing(s.source(partition), func() {
		for _, p := range s {
			p.partitions[partition].close()
		}
	})
}

func (s spilled) close() {
	for _, p := range s {
		p.close()
	}
}

// partition spills all of a source, and closes it.
func (x *scope) partition(in *flow.Source, key spillKey, depth int, stats *flow.Stats) (spilled, error) {
	defer in.Close()
	all := make(spilled, x.Query.WorkersFor(in))
	for i := range all {
		all[i] = x.newPartitioner(key, depth, stats)
	}
	err := x.Query.Drain(in, len(all), func(i int) flow.Emit { return all[i].add })
	if err == nil {
		err = all.flush()
	}
	if err != nil {
		all.close()
	}
	return all, err
}
