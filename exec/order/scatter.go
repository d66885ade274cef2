package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
)

// scatter groups the rows of each piece of b by their buckets, and returns those that have any.
func (j *job) scatter(t *table, b bucket, split *splitters, workers int) ([]bucket, error) {
	// The rows of piece i that belong to bucket n lie from borders[i][n] up to borders[i][n+1].
	borders := make([][]int32, len(b.pieces))
	scatterers := make([]*scatterer, workers)
	bundles := t.planBundles()
	t.bounds = nil
	err := j.forEach(len(b.pieces), workers, func(worker, i int) error {
		if scatterers[worker] == nil {
			scatterers[worker] = &scatterer{bundles: bundles}
		}
		borders[i] = scatterers[worker].scatter(t, t.wordKeys(b.keys), b.pieces[i], split)
		return nil
	})
	for _, s := range scatterers {
		s.release()
	}
	if err != nil {
		return nil, err
	}
	t.adopt(bundles)
	parts := make([]bucket, len(split.bounds))
	const perTask = 16
	err = j.forEach((len(parts)+perTask-1)/perTask, workers, func(_, task int) error {
		for n := task * perTask; n < min((task+1)*perTask, len(parts)); n++ {
			parts[n] = bucketBetween(b, borders, n)
		}
		return nil
	})
	// Two buckets may divide a group only if every border between them, past the empty ones, may.
	start, continues := b.start, b.continues
	for n := range parts {
		parts[n].start, parts[n].continues = start, continues
		start += parts[n].rows
		continues = split.withinGroup(n) && (continues || parts[n].rows > 0)
	}
	return slices.DeleteFunc(parts, func(part bucket) bool { return part.rows == 0 }), err
}

func bucketBetween(b bucket, borders [][]int32, n int) bucket {
	part := bucket{keys: b.keys, pieces: make([]piece, 0, len(b.pieces))}
	for i, p := range b.pieces {
		if lo, hi := int(borders[i][n]), int(borders[i][n+1]); lo < hi {
			part.pieces = append(part.pieces, piece{p.chunk, p.lo + lo, p.lo + hi})
			part.rows += hi - lo
		}
	}
	return part
}

// scatterer is the buffers with which one worker rearranges pieces.
type scatterer struct {
	// bundles are those to make. If there are any, each piece is a whole chunk.
	bundles []*bundle
	keys    []radix.Key
	digits  [classifiedRows]uint64
	// targets has each row's bucket, and then its new place. A place in a chunk fits 16 bits.
	targets []uint16
	spare   column
}

// scatter is a stable counting sort of p by bucket. It returns where each bucket starts, and the end.
func (s *scatterer) scatter(t *table, keys []Key, p piece, split *splitters) []int32 {
	rows := p.len()
	s.targets = alloc.Resize(s.targets, rows)
	borders := make([]int32, len(split.bounds)+1)
	counts := borders[1:]
	for lo := 0; lo < rows; lo += len(s.digits) {
		hi := min(lo+len(s.digits), rows)
		s.keys = t.radixKeys(s.keys, keys, piece{p.chunk, p.lo + lo, p.lo + hi})
		split.packing.Pack(s.digits[:hi-lo], s.keys)
		split.classify(s.targets[lo:hi], s.digits[:hi-lo], counts)
	}
	oneBucket := int(counts[s.targets[0]]) == rows
	for n := range counts {
		borders[n+1] += borders[n]
	}
	if oneBucket && len(s.bundles) == 0 {
		return borders
	}
	placeRows(s.targets, slices.Clone(borders))
	columns := len(p.columns)
	for _, b := range s.bundles {
		words := s.makeBundle(t, p, b)
		p.columns = append(p.columns, column{words: words})
	}
	for c := range columns {
		col := &p.columns[c]
		if col.words != nil {
			permute(&wordBlocks, &col.words, &s.spare.words, p.lo, s.targets)
		}
		if len(col.nulls) > 0 {
			permute(&nullBlocks, &col.nulls, &s.spare.nulls, p.lo, s.targets)
		}
	}
	return borders
}

func (s *scatterer) release() {
	if s != nil {
		wordBlocks.put(s.spare.words)
		nullBlocks.put(s.spare.nulls)
	}
}

// placeRows replaces each row's bucket by the next free place in it.
func placeRows(targets []uint16, next []int32) {
	for row, n := range targets {
		at := next[n]
		targets[row] = uint16(at)
		next[n] = at + 1
	}
}

// permute moves the elements of *values from lo on to their targets. If they are a whole block,
// it swaps that for the spare one, and so saves copying them back.
func permute[T any](pool *blockPool[T], values, spare *[]T, lo int, targets []uint16) {
	*spare = pool.extend((*spare)[:0], len(targets), blockRows)
	src, dst := (*values)[lo:][:len(targets)], *spare
	for row, target := range targets {
		dst[target] = src[row]
	}
	if len(src) == len(*values) && cap(*values) == cap(dst) {
		*values, *spare = dst, *values
	} else {
		copy(src, dst)
	}
}
