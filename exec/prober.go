package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// prober is one worker's half of a join. Its output follows the order of the left rows.
type prober struct {
	*join
	table   *joinTable
	matcher matcher
	// matched is the right rows that have found a match, if the join tracks them.
	matched rowSet
	output  *pairing
	// condition is evaluated on the columns that tested gathers.
	condition *eval.Program
	tested    *pairing
	// wanted is the most matches that a left row has any use for.
	wanted int32

	// The rest is about the batch at hand.
	batch *vector.Batch
	// counts has the matches of each left row so far.
	counts []int32
	// pads says that a left row which has none now never will, and is to be paired with NULLs.
	// That has been seen to for the rows before settled.
	pads    bool
	settled int32
	// lefts and rights are candidate pairs.
	lefts, rights             []int32
	paddedLefts, paddedRights []int32
}

// allMatches is the value of prober.wanted that sets no limit.
const allMatches = math.MaxInt32

func (j *join) newProber(table *joinTable, matched rowSet) *prober {
	n := j.node
	p := &prober{join: j, output: j.newOutput(), wanted: allMatches}
	p.use(table, matched)
	switch {
	case !n.Kind.YieldsRight():
		p.wanted = 1
	case n.Range != nil && n.Range.Limit > 0:
		p.wanted = int32(min(n.Range.Limit, allMatches))
	}
	if n.Condition != nil {
		uses := plan.ColumnSet{}
		uses.AddUses(n.Condition)
		columns := uses.Only(slices.Concat(j.left.columns, j.right.columns))
		p.condition = eval.CompileFilter(j.ctx, columns, n.Condition)
		p.tested = newPairing(j.left.columns, j.right.columns, columns)
	}
	return p
}

// use turns p to another table.
func (p *prober) use(table *joinTable, matched rowSet) {
	p.table, p.matched = table, matched
	p.matcher = p.newMatcher(table)
}

// probe joins a batch with a table that is the whole right side.
func (p *prober) probe(left *vector.Batch, emit flow.Emit) error {
	p.counts = alloc.Resize(p.counts, left.Rows)
	clear(p.counts)
	return p.probePart(left, p.counts, true, emit)
}

// probePart joins a batch with a table that is one of several. counts carries over from one to the next.
func (p *prober) probePart(left *vector.Batch, counts []int32, last bool, emit flow.Emit) error {
	kind := p.node.Kind
	p.batch, p.counts = left, counts
	p.pads, p.settled = last && kind.YieldsPairs() && kind.KeepsLeft(), 0
	err := p.matcher.start(left)
	if err != nil {
		return err
	}
	// A join on keys alone has shortcuts, as each candidate is then a match.
	chains, _ := p.matcher.(*chainMatcher)
	switch {
	case chains == nil || p.condition != nil:
		err = p.matchEach(emit)
	case !kind.YieldsLeft():
		p.markChains(chains)
	case !kind.YieldsRight():
		for row, first := range chains.current {
			// This is 1 unless first is Missing, the only negative value, and takes no branch.
			counts[row] |= int32(uint32(^first) >> 31)
		}
	case chains.next == nil && p.wanted == allMatches && !kind.KeepsLeft():
		err = p.matchUnique(chains.current, emit)
	case chains.next == nil && p.wanted == allMatches && last:
		err = p.matchUniqueOrPad(chains.current, emit)
	default:
		err = p.matchEach(emit)
	}
	if err != nil || !last || kind.YieldsRight() {
		return cmp.Or(err, p.Query.Err())
	}
	return p.emitLeftRows(emit)
}

// markChains marks the right rows of each key. That is done whole or not at all, so the first tells.
func (p *prober) markChains(chains *chainMatcher) {
	for _, right := range chains.current {
		if right == hash.Missing || p.matched.has(right) {
			continue
		}
		for ; right != hash.Missing; right = chains.after(right) {
			p.matched.add(right)
		}
	}
}

// matchUnique is the commonest join: each left row has its one match, or is dropped.
func (p *prober) matchUnique(matches []int32, emit flow.Emit) error {
	p.lefts = alloc.Resize(p.lefts, len(matches))
	lefts, n := p.lefts, 0
	for row, right := range matches {
		lefts[n], matches[n] = int32(row), right
		n += int(uint32(^right) >> 31) // 0 for Missing, with no branch to mispredict
	}
	p.lefts = lefts[:0]
	return p.emitPairs(lefts[:n], matches[:n], emit)
}

// matchUniqueOrPad is the commonest outer join: each left row has its one match, or is paired with NULLs.
func (p *prober) matchUniqueOrPad(matches []int32, emit flow.Emit) error {
	p.lefts = alloc.Resize(p.lefts, len(matches))
	lefts, n := p.lefts, 0
	for row, right := range matches {
		// As an unsigned number Missing is the largest, and so becomes the row of NULLs.
		lefts[n], matches[n] = int32(row), int32(min(uint32(right), uint32(p.table.count)))
		if p.counts[row] == 0 || right != hash.Missing { // It may have had a match in an earlier table.
			n++
		}
	}
	p.lefts = lefts[:0]
	return p.emitPairs(lefts[:n], matches[:n], emit)
}

// matchEach serves any join.
func (p *prober) matchEach(emit flow.Emit) error {
	// A row that wants few matches tries few candidates at first, and more each time that those fall short.
	const firstTry, growth = 16, 4
	for row := range p.batch.Rows {
		limit := int(p.wanted - p.counts[row])
		if p.condition != nil {
			limit = max(limit, firstTry)
		}
		for more := p.counts[row] < p.wanted; more; limit = min(growth*limit, allMatches) {
			before := len(p.rights)
			p.rights, more = p.matcher.propose(row, p.rights, min(limit, vector.BatchRows-before))
			for range len(p.rights) - before {
				p.lefts = append(p.lefts, int32(row))
			}
			more = more && (p.condition != nil || len(p.rights)-before < limit)
			if more || len(p.rights) == vector.BatchRows {
				if err := p.flush(row, emit); err != nil {
					return err
				}
				more = more && p.counts[row] < p.wanted
			}
		}
	}
	return p.flush(p.batch.Rows, emit)
}

// flush tests the candidates. The left rows before frontier have had all of theirs.
func (p *prober) flush(frontier int, emit flow.Emit) error {
	lefts, rights := p.lefts, p.rights
	p.lefts, p.rights = lefts[:0], rights[:0]
	if p.condition != nil && len(lefts) > 0 {
		passed, err := p.condition.Select(p.tested.assemble(p.batch, lefts, p.table.rows, rights))
		if err != nil {
			return err
		}
		for i, position := range passed {
			lefts[i], rights[i] = lefts[position], rights[position]
		}
		lefts, rights = lefts[:len(passed)], rights[:len(passed)]
	}
	if p.wanted < allMatches || p.node.Kind.KeepsLeft() {
		lefts, rights = p.count(lefts, rights)
	}
	if p.pads {
		lefts, rights = p.pad(lefts, rights, int32(frontier))
	}
	return p.emitPairs(lefts, rights, emit)
}

// count adds pairs to counts, and drops those of a left row that has enough.
func (p *prober) count(lefts, rights []int32) ([]int32, []int32) {
	n := 0
	for i, left := range lefts {
		if p.counts[left] < p.wanted {
			// Past the first match only a limit needs the number, which must not overflow without one.
			if p.wanted < allMatches || p.counts[left] == 0 {
				p.counts[left]++
			}
			lefts[n], rights[n] = left, rights[i]
			n++
		}
	}
	return lefts[:n], rights[:n]
}

// pad merges into pairs the left rows before frontier that have no match, each with the row of NULLs.
func (p *prober) pad(lefts, rights []int32, frontier int32) ([]int32, []int32) {
	paddedLefts, paddedRights := p.paddedLefts[:0], p.paddedRights[:0]
	for i := 0; i <= len(lefts); i++ {
		upTo := frontier
		if i < len(lefts) {
			upTo = lefts[i]
		}
		for ; p.settled < upTo; p.settled++ {
			if p.counts[p.settled] == 0 {
				paddedLefts, paddedRights = append(paddedLefts, p.settled), append(paddedRights, int32(p.table.count))
			}
		}
		if i < len(lefts) {
			paddedLefts, paddedRights = append(paddedLefts, lefts[i]), append(paddedRights, rights[i])
		}
	}
	p.paddedLefts, p.paddedRights = paddedLefts, paddedRights
	return paddedLefts, paddedRights
}

func (p *prober) emitPairs(lefts, rights []int32, emit flow.Emit) error {
	for i := 0; p.matched != nil && i < len(rights); i++ {
		if int(rights[i]) < p.table.count {
			p.matched.add(rights[i])
		}
	}
	if len(lefts) == 0 || !p.node.Kind.YieldsPairs() {
		return p.Query.Err()
	}
	out := p.output.assemble(p.batch, lefts, p.table.rows, rights)
	// Measuring the text of a batch reads all over the table, so it is done only if there can be too much.
	repeats := p.table.index == nil || p.table.index.Next != nil
	wideLeft := repeats && p.batch.VariableBytes(0, p.batch.Rows)/p.batch.Rows*out.Rows > vector.BatchBytes
	if wideLeft || out.Rows > vector.BatchRows || p.table.widest*out.Rows > vector.BatchBytes {
		return flow.Split(out, emit)
	}
	return emit(out)
}

// emitLeftRows yields what a semi, anti or mark join makes of the batch.
func (p *prober) emitLeftRows(emit flow.Emit) error {
	kind := p.node.Kind
	rows := p.lefts[:0]
	for row, count := range p.counts {
		if kind == plan.MarkJoin || (count > 0) == (kind == plan.SemiJoin) {
			rows = append(rows, int32(row))
		}
	}
	p.lefts = rows[:0]
	if len(rows) == 0 {
		return nil
	}
	if kind == plan.MarkJoin {
		p.setMarks()
	}
	return emit(p.output.assemble(p.batch, rows, p.table.rows, nil))
}

func (p *prober) setMarks() {
	mark := &p.output.mark
	mark.Resize(len(p.counts))
	for row, count := range p.counts {
		mark.Bools[row] = count > 0
	}
	if !p.node.NullAware || p.rightRows == 0 {
		return
	}
	key := p.batch.Columns[p.left.key.positions[0]]
	for row, found := range mark.Bools {
		if !found && (p.rightHasNull || key.IsNull(row)) {
			mark.SetNull(row)
		}
	}
}
