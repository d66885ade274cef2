package order

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/radix"
)

// prune drops most rows that cannot be among the best of their group. One pass finds the digits
// of the best rows of each group, and drops the rows that were beaten when they came; a second
// drops those that were beaten later. It gives up if groups are too many or too small.
func (j *job) prune(t *table, unscreened, workers int) error {
	const worthwhile = 4
	if j.best.Rows == 0 {
		return nil
	}
	maxGroups := min(unscreened/worthwhile/j.best.Rows, 1<<17)
	if j.best.Keys == 0 || maxGroups == 0 {
		j.stats.Fallbacks.Add(1)
		return nil
	}
	pieces := t.pieces()
	ranges, err := j.keyRanges(t, t.keys, pieces, workers)
	if err != nil {
		return err
	}
	empty := j.newPodiums(ranges, maxGroups)
	if empty.overflowed {
		j.stats.Fallbacks.Add(1)
		return nil
	}
	boards, sifters := slices.Repeat([]podiums{empty}, workers), make([]sifter, workers)
	if t.keys[j.groupKeys].Descending { // Keys often rise as rows arrive, and the best should come first.
		slices.Reverse(pieces)
	}
	err = j.forEach(len(pieces), workers, func(worker, i int) error {
		sifters[worker].sift(&boards[worker], t, pieces[i], boards[worker].enter)
		return nil
	})
	all := &boards[0]
	for i := range boards[1:] {
		all.absorb(&boards[i+1])
	}
	if all.overflowed {
		j.stats.Fallbacks.Add(1)
	} else if pieces = t.pieces(); err == nil {
		for slot := range all.lists {
			all.trim(slot)
		}
		err = j.forEach(len(pieces), workers, func(worker, i int) error {
			sifters[worker].sift(all, t, pieces[i], all.judge)
			return nil
		})
	}
	t.rows = countRows(t.pieces())
	return err
}

// podiums holds the lowest order digits of each group, in a hash table. A group's list grows to
// twice the wanted length and is then trimmed, which sets the bar that later rows must reach.
type podiums struct {
	*job
	group, order *radix.Packing
	maxGroups    int

	groups      []uint64
	bars        []uint64
	lists       [][]uint64
	count, seen int
	overflowed  bool
}

const vacant = math.MaxUint64

// newPodiums prepares for keys within the ranges. They overflow at once if a group takes more than a word.
func (j *job) newPodiums(ranges []radix.Range, maxGroups int) podiums {
	p := podiums{job: j, group: new(radix.Packing), order: new(radix.Packing), maxGroups: maxGroups}
	p.group.Plan(ranges[:j.groupKeys], 64)
	p.order.Plan(ranges[j.groupKeys:][:j.best.Keys], 63) // No digit is vacant.
	p.overflowed = p.group.Whole < j.groupKeys
	return p
}

// sieve appends to kept the rows that may be among the best. They count from first.
type sieve func(kept []int32, first int, groups, digits []uint64) []int32

// sifter is the buffers with which one worker sifts.
type sifter struct {
	groups, digits [1024]uint64
	keys           []radix.Key
	kept           []int32
}

// sift shrinks the piece at the end of a chunk to the rows that a sieve of p keeps.
func (s *sifter) sift(p *podiums, t *table, end piece, keep sieve) {
	kept := s.kept[:0]
	for lo := end.lo; lo < end.hi && !p.overflowed; lo += len(s.groups) {
		n := min(len(s.groups), end.hi-lo)
		s.keys = t.radixKeys(s.keys, t.keys, piece{end.chunk, lo, lo + n})
		p.group.Pack(s.groups[:n], s.keys[:p.groupKeys])
		p.order.Pack(s.digits[:n], s.keys[p.groupKeys:])
		kept = keep(kept, lo, s.groups[:n], s.digits[:n])
	}
	if s.kept = kept; p.overflowed || len(kept) == end.hi-end.lo {
		return
	}
	end.rows = end.lo + len(kept)
	for c := range end.columns {
		col := &end.columns[c]
		if col.words != nil {
			radix.Gather(col.words[end.lo:], col.words, kept)
			col.words = col.words[:end.rows]
		}
		if len(col.nulls) > 0 {
			radix.Gather(col.nulls[end.lo:], col.nulls, kept)
			col.nulls = col.nulls[:end.rows]
		}
	}
}

// direct reports whether the digits of groups are narrow enough to be their own hash.
func (p *podiums) direct() bool { return len(p.groups)>>p.group.Bits > 0 }

// slot returns the place of a group, or else the free place where it belongs.
func (p *podiums) slot(group uint64) int {
	if p.direct() {
		return int(group)
	}
	slot := int(group * 0x9E3779B97F4A7C15 >> bits.LeadingZeros64(uint64(len(p.groups)-1)))
	for p.groups[slot] != group && p.lists[slot] != nil {
		slot = (slot + 1) & (len(p.groups) - 1)
	}
	return slot
}

// enter is the sieve that also puts rows on their podiums.
func (p *podiums) enter(kept []int32, first int, groups, digits []uint64) []int32 {
	// If so many rows were nearly all of different groups, there will be too many.
	hopeless := p.count > 1<<13 && p.count > p.seen-p.seen/64
	if p.overflowed = p.overflowed || p.count > p.maxGroups || hopeless; p.overflowed {
		return kept
	}
	p.seen += len(digits)
	if len(p.groups) < 2*(p.count+len(groups)) && !p.direct() {
		p.grow(p.count + len(groups))
	}
	for row := p.nextContender(groups, digits, 0); row < len(digits); row = p.nextContender(groups, digits, row+1) {
		slot, digit := p.slot(groups[row]), digits[row]
		if bar := p.bars[slot]; digit <= bar {
			if kept = append(kept, int32(first+row)); digit < bar {
				p.insert(slot, groups[row], digit)
			}
		}
	}
	return kept
}

// nextContender skips rows that are beaten, as most are, where that takes a short loop.
func (p *podiums) nextContender(groups, digits []uint64, row int) int {
	if bars := p.bars; p.direct() {
		for row < len(digits) && digits[row] > bars[groups[row]] {
			row++
		}
	}
	return row
}

// judge is the sieve for podiums that are complete.
func (p *podiums) judge(kept []int32, first int, groups, digits []uint64) []int32 {
	for row, digit := range digits {
		if digit <= p.bars[p.slot(groups[row])] {
			kept = append(kept, int32(first+row))
		}
	}
	return kept
}

func (p *podiums) insert(slot int, group, digit uint64) {
	if p.lists[slot] == nil {
		p.groups[slot], p.lists[slot] = group, make([]uint64, 0, min(2*p.best.Rows, 16))
		p.count++
	}
	if p.lists[slot] = append(p.lists[slot], digit); len(p.lists[slot]) == 2*p.best.Rows {
		p.trim(slot)
	}
}

func (p *podiums) trim(slot int) {
	list := p.lists[slot]
	if slices.Sort(list); p.best.Distinct {
		list = slices.Compact(list)
	}
	if len(list) >= p.best.Rows {
		list, p.bars[slot] = list[:p.best.Rows], list[p.best.Rows-1]
	}
	p.lists[slot] = list
}

func (p *podiums) grow(groups int) {
	old, size := *p, 2<<bits.Len(uint(groups))
	p.groups, p.lists, p.bars = make([]uint64, size), make([][]uint64, size), slices.Repeat([]uint64{vacant}, size)
	for from, list := range old.lists {
		if list != nil {
			to := p.slot(old.groups[from])
			p.groups[to], p.lists[to], p.bars[to] = old.groups[from], list, old.bars[from]
		}
	}
}

func (p *podiums) absorb(other *podiums) {
	p.overflowed = p.overflowed || other.overflowed
	var kept [1]int32
	for slot, list := range other.lists {
		for i := range list {
			p.enter(kept[:0], 0, other.groups[slot:slot+1], list[i:i+1])
		}
	}
}
