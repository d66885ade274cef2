package order

import (
	"bytes"
	"iter"
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// prefixKey is a text key that is sorted by eight of its bytes. Ranking text that seldom repeats
// takes a whole sort of its own, while with a prefix only the rows that tie on it are read again.
//
// The prefix and the keys before it decide a row's bucket, so rows that tie on those share one.
// The loader settles their order, and puts exact ranks in the place of the prefixes.
type prefixKey struct {
	// key is its place among the keys, and text the column of its strings.
	key, text int
	// shared is the start that nearly all strings have, and that the prefix comes after.
	shared []byte
	// tiesOften says that most rows seem to share their prefix with another.
	tiesOften bool
}

// wordOf returns a word that never falls as strings rise.
func (p *prefixKey) wordOf(text []byte) int64 {
	if rest, ok := bytes.CutPrefix(text, p.shared); ok {
		return radix.PrefixWord(rest)
	}
	if bytes.Compare(text, p.shared) < 0 {
		return math.MinInt64
	}
	return math.MaxInt64
}

// choosePrefix returns nil if key k must be ranked: if it has a dictionary, or if so many rows of a
// sample share a prefix, or are NULL, that they would overfill a bucket.
func (j *job) choosePrefix(t *table, k int) *prefixKey {
	p := &prefixKey{key: k, text: j.keys[k].Column}
	e := &t.encodings[p.text]
	isPlainText := e.kind == vector.Bytes && j.columns[p.text].SortKey == nil
	if t.prefix != nil || t.rows <= smallRows || !isPlainText || !e.inArena {
		return nil
	}
	var sample [][]byte
	// If each row had one twin, a sample of this size would hold eight pairs of them.
	count := min(max(int(4*math.Sqrt(float64(t.rows))), 1024), t.rows)
	for row := range sampleRows(t.pieces(), t.rows, count) {
		if c := row.column(p.text); !e.hasNulls || !c.nulls[0] {
			text := e.arena.at(c.words[0])
			sample = append(sample, text)
			p.shared = radix.SharedPrefix(p.shared, text)
		}
	}
	// A row of the sample stands for t.rows/count rows. Two that are alike can be chance.
	tolerated := max(oversize/2*t.bucketRows*count/t.rows, 2)
	if count-len(sample) > tolerated {
		return nil
	}
	words := make([]int64, len(sample))
	for i, text := range sample {
		words[i] = p.wordOf(text)
	}
	slices.Sort(words)
	for i := tolerated; i < len(words); i++ {
		if words[i] == words[i-tolerated] {
			return nil
		}
	}
	const mostRowsTie = 6
	p.tiesOften = len(words)-len(slices.Compact(words)) >= mostRowsTie
	return p
}

// addPrefixColumn returns a new column with the words of t.prefix.
func (j *job) addPrefixColumn(t *table, workers int) (int, error) {
	p := t.prefix
	text := t.encodings[p.text]
	t.encodings = append(t.encodings, encoding{kind: vector.Int, hasNulls: text.hasNulls})
	return len(t.encodings) - 1, j.forEach(len(t.chunks), workers, func(_, n int) error {
		c := t.chunks[n]
		prefixes := wordBlocks.get(c.rows)
		for row, word := range c.columns[p.text].words {
			prefixes[row] = p.wordOf(text.arena.at(word))
		}
		c.columns = append(c.columns, column{words: prefixes, nulls: slices.Clone(c.columns[p.text].nulls)})
		return nil
	})
}

// tieBreaker is the buffers with which one worker settles the ties among prefixes.
type tieBreaker struct {
	// starts marks, in sorted order, the rows that differ from the one before, and then the end.
	starts []bool
	sorted column
	// ranks has, in sorted order, a number for each row that changes where starts is set.
	ranks []int64
}

// settlePrefixes completes an order of b that is right as far as the words of the prefix tell.
// keys are those of b's rows, in their order of arrival.
func (l *loader) settlePrefixes(t *table, b bucket, keys []radix.Key, order []int32) {
	p, ties := t.prefix, &l.ties
	prefix, later := keys[p.key], keys[p.key+1:]
	starts := ties.markStarts(keys[:p.key+1], order)
	arena, words := &t.encodings[p.text].arena, l.unsorted(t, b, p.text).words
	text := func(row int) []byte { return arena.at(words[row]) }
	prefetched := 0
	for lo, hi := range tiedRuns(starts) {
		for prefetched = max(prefetched, lo); prefetched < min(hi+prefetchRows, len(order)); prefetched++ {
			if !starts[prefetched] || !starts[prefetched+1] {
				arena.prefetch(words[order[prefetched]])
			}
		}
		if !prefix.IsNull(int(order[lo])) {
			l.sorter.SortStrings(text, order[lo:hi], starts[lo:hi])
			if prefix.Descending {
				reverseRuns(order[lo:hi], starts[lo:hi+1])
			}
		}
	}
	if len(later) > 0 {
		for lo, hi := range tiedRuns(starts) {
			l.sorter.SortSome(later, order[lo:hi])
		}
	}
	// Counting from the bucket's first row keeps the ranks of different buckets apart.
	ties.ranks = alloc.Resize(ties.ranks, len(order))
	rank := int64(b.start - 1)
	for i := range ties.ranks {
		rank += int64(bit(starts[i]))
		ties.ranks[i] = rank
	}
}

func (ties *tieBreaker) markStarts(keys []radix.Key, order []int32) []bool {
	starts := alloc.Resize(ties.starts, len(order)+1)
	clear(starts)
	for _, key := range keys {
		ties.sorted.gather(column{key.Words, key.Nulls}, order)
		sorted := simd.Column{Words: ties.sorted.words, Nulls: ties.sorted.nulls, Float: key.Float}
		sorted.MarkChanges(starts[:len(order)])
	}
	starts[0], starts[len(order)] = true, true
	ties.starts = starts
	return starts
}

// tiedRuns yields the ranges of two or more rows between starts. The caller may add starts to a range.
func tiedRuns(starts []bool) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for hi := 1; hi < len(starts); hi++ {
			if starts[hi] {
				continue
			}
			lo := hi - 1
			for !starts[hi] {
				hi++
			}
			if !yield(lo, hi) {
				return
			}
		}
	}
}

// reverseRuns reverses the order of the runs of equal rows, and keeps the order within each.
func reverseRuns(rows []int32, starts []bool) {
	slices.Reverse(rows)
	slices.Reverse(starts)
	for lo, hi := range tiedRuns(starts) {
		slices.Reverse(rows[lo:hi])
	}
}
