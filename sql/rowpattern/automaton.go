package rowpattern

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Automaton is the position automaton (Glushkov's) of a pattern, with its choices in order of preference.
// A state is one occurrence of a variable, and takes one row. So a match is a path of states, and
// the preferred match is the first that a depth-first search finds.
type Automaton struct {
	States []State
	// First lists the ways to begin a match, and FirstAtStart those at the first row of a partition.
	First, FirstAtStart []int32
}

// State is one occurrence of a variable.
type State struct {
	Variable int
	Excluded bool
	// Next lists what can follow the state's row: states, and last, if the match can end there, Accept.
	Next []int32
	// AcceptsAtEnd says that the match can end if the state's row is the last.
	AcceptsAtEnd bool
}

// Accept stands in a list of states for the end of the match.
const Accept = -1

// Counted quantifiers and PERMUTE are written out. These bound what that may come to.
const (
	maxInstructions = 100_000
	maxWork         = 4_000_000
)

var errTooComplex = pgerr.New(pgerr.ProgramLimitExceeded, "row pattern is too complex").
	WithHint("Use smaller bounds in quantifiers, or fewer parts in PERMUTE.")

// instruction is a node of Thompson's automaton, which is a step on the way.
type instruction struct {
	// kind is Variable, an anchor, or Alternation for a choice between next and, failing that, other.
	kind        Kind
	next, other int32
	state       int32
}

type compiler struct {
	program  []instruction
	states   []State
	excluded bool
	work     int
	// visited has, for each instruction, the number of the last closure that has reached it.
	visited  []int
	closures int
}

// Compile returns the automaton of a pattern.
func Compile(p *Pattern) (_ *Automaton, err error) {
	defer pgerr.Catch(&err)
	c := new(compiler)
	start := c.compile(p, Accept)
	c.visited = make([]int, len(c.program))
	for _, in := range c.program {
		if in.kind == Variable {
			state := &c.states[in.state]
			state.Next = c.closure(in.next, Sequence)
			state.AcceptsAtEnd = slices.Contains(c.closure(in.next, PartitionEnd), Accept)
		}
	}
	first, firstAtStart := c.closure(start, Sequence), c.closure(start, PartitionStart)
	return &Automaton{States: c.states, First: first, FirstAtStart: firstAtStart}, nil
}

func (c *compiler) spend() {
	c.work++
	if c.work > maxWork || len(c.program) > maxInstructions {
		pgerr.Abort(errTooComplex)
	}
}

func (c *compiler) add(in instruction) int32 {
	c.program = append(c.program, in)
	return int32(len(c.program) - 1)
}

// compile returns the instruction that matches p and then goes on to next.
func (c *compiler) compile(p *Pattern, next int32) int32 {
	c.spend()
	switch p.Kind {
	case Variable:
		c.states = append(c.states, State{Variable: p.Variable, Excluded: c.excluded})
		return c.add(instruction{kind: Variable, next: next, state: int32(len(c.states) - 1)})
	case PartitionStart, PartitionEnd:
		return c.add(instruction{kind: p.Kind, next: next})
	case Exclusion:
		defer func(outside bool) { c.excluded = outside }(c.excluded)
		c.excluded = true
		return c.compile(p.Parts[0], next)
	case Alternation:
		var starts []int32
		for _, part := range p.Parts {
			starts = append(starts, c.compile(part, next))
		}
		return c.firstOf(starts)
	case Permutation:
		return c.firstOf(c.permutations(nil, p.Parts, next))
	case Repetition:
		return c.repetition(p, next)
	}
	return c.sequence(p.Parts, next)
}

func (c *compiler) sequence(parts []*Pattern, next int32) int32 {
	for _, part := range slices.Backward(parts) {
		next = c.compile(part, next)
	}
	return next
}

// firstOf returns a choice among instructions that prefers the earlier.
func (c *compiler) firstOf(starts []int32) int32 {
	last := len(starts) - 1
	choice := starts[last]
	for _, start := range slices.Backward(starts[:last]) {
		choice = c.add(instruction{kind: Alternation, next: start, other: choice})
	}
	return choice
}

// permutations compiles chosen followed by each order of rest.
func (c *compiler) permutations(chosen, rest []*Pattern, next int32) (starts []int32) {
	if len(rest) == 0 {
		return []int32{c.sequence(chosen, next)}
	}
	c.work += len(rest)
	c.spend()
	for i, part := range rest {
		others := slices.Concat(rest[:i], rest[i+1:])
		starts = append(starts, c.permutations(append(slices.Clip(chosen), part), others, next)...)
	}
	return starts
}

// repetition writes x{2,} as x x+, x* as (x+)?, and x{1,3} as x (x x?)?.
func (c *compiler) repetition(p *Pattern, exit int32) int32 {
	choice := func(again int32) instruction {
		if p.Reluctant {
			return instruction{kind: Alternation, next: exit, other: again}
		}
		return instruction{kind: Alternation, next: again, other: exit}
	}
	start, required := exit, p.Min
	if p.Max == Unbounded {
		loop := c.add(instruction{})
		start = c.compile(p.Parts[0], loop)
		c.program[loop] = choice(start)
		if required == 0 {
			return c.add(choice(start))
		}
		required--
	}
	for range p.Max - p.Min {
		start = c.add(choice(c.compile(p.Parts[0], start)))
	}
	for range required {
		start = c.compile(p.Parts[0], start)
	}
	return start
}

// closure lists, by preference, the states that an instruction leads to without taking a row. It passes
// only anchors of the given kind. No instruction is passed twice, which ends a loop that matches no rows.
func (c *compiler) closure(from int32, anchor Kind) (states []int32) {
	c.closures++
	for pending := []int32{from}; len(pending) > 0; {
		c.spend()
		at := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if at == Accept { // Nothing that is less preferred will ever be tried.
			return append(states, Accept)
		}
		if c.visited[at] == c.closures {
			continue
		}
		c.visited[at] = c.closures
		switch in := c.program[at]; in.kind {
		case Variable:
			states = append(states, in.state)
		case Alternation:
			pending = append(pending, in.other, in.next)
		case anchor:
			pending = append(pending, in.next)
		}
	}
	return states
}
