package regex

import (
	"encoding/binary"
	"iter"
	"slices"
)

// maxTransitions bounds the tables of one expression. Past it, an automaton starts afresh.
const maxTransitions = 1 << 20

// automaton runs a program as a deterministic automaton, whose states are made when first reached.
// A state is the kind of the last character, and the instructions that follow that character.
// Constraints are passed on the way out of a state, when the next character is known too.
type automaton struct {
	re      *Regexp
	program []instruction
	entry   int32
	// anywhere lets a match start at each position.
	anywhere bool

	// table has a row for each state, and a column for each class of character.
	table  []transition
	states []string
	rows   map[string]transition
	starts [neighbours]transition
	held   int

	visited          []int
	visit            int
	pending, reached []int32
	key              []byte
}

// transition is the offset of the next state's row, with flags below it. 0 is not yet known.
type transition int32

const (
	// accepts says that a match ends before the character.
	accepts transition = 1 << iota
	// idle says that no match is under way after it.
	idle
	known
	flagBits = iota
)

func (re *Regexp) newAutomaton(n *node, anywhere bool) *automaton {
	c := compiler{re: re, program: []instruction{accepting: {}}}
	entry := c.compile(n, accepting, false)
	return &automaton{
		re: re, program: c.program, entry: entry, anywhere: anywhere,
		rows: map[string]transition{}, visited: make([]int, len(c.program)),
	}
}

func (re *Regexp) automaton(n *node) *automaton {
	if n.automaton == nil {
		n.automaton = re.newAutomaton(n, false)
	}
	return n.automaton
}

// state returns the way into a state, which it makes if need be.
func (a *automaton) state(last neighbour, instructions []int32) transition {
	a.key = append(a.key[:0], byte(last))
	for _, i := range instructions {
		a.key = binary.LittleEndian.AppendUint32(a.key, uint32(i))
	}
	t, found := a.rows[string(a.key)]
	if !found {
		key, columns := string(a.key), len(a.re.alphabet.kinds)
		if t = transition(len(a.table))<<flagBits | known; len(instructions) == 0 {
			t |= idle
		}
		a.table, a.states, a.rows[key] = append(a.table, make([]transition, columns)...), append(a.states, key), t
		a.held += columns + len(instructions)
		a.re.transitions += columns + len(instructions)
	}
	return t
}

func (a *automaton) start(offset int) transition {
	last := a.re.alphabet.before(a.re.text, offset)
	if a.starts[last] == 0 {
		a.reached = a.reached[:0]
		if !a.anywhere {
			a.reached = append(a.reached, a.entry)
		}
		a.starts[last] = a.state(last, a.reached)
	}
	return a.starts[last]
}

// work finds a transition that is not in the table.
func (a *automaton) work(from transition, class, offset int) transition {
	letters, row := &a.re.alphabet, int(from>>flagBits)
	key := a.states[row/len(letters.kinds)]
	last, next := neighbour(key[0]), letters.kinds[class]
	a.pending, a.reached = a.pending[:0], a.reached[:0]
	for key = key[1:]; key != ""; key = key[4:] {
		a.pending = append(a.pending, int32(binary.LittleEndian.Uint32([]byte(key[:4]))))
	}
	if a.anywhere {
		a.pending = append(a.pending, a.entry)
	}
	// What a look sees depends on more than the state, so a transition through one is not kept.
	outcome, keep := transition(0), true
	for a.visit++; len(a.pending) > 0 && a.re.spend(1); {
		i := a.pending[len(a.pending)-1]
		if a.pending = a.pending[:len(a.pending)-1]; a.visited[i] == a.visit {
			continue
		}
		a.visited[i] = a.visit
		switch step := a.program[i]; {
		case i == accepting:
			outcome = accepts
		case step.node == nil:
			a.pending = append(a.pending, step.next, step.alternative)
		case step.node.op == opSet:
			if next != edge && step.node.set.has(letters.firsts[class]) {
				a.reached = append(a.reached, step.next)
			}
		case step.node.op == opLook:
			if keep = false; a.re.looksAt(step.node, offset) != step.node.negated {
				a.pending = append(a.pending, step.next)
			}
		case step.node.holds(last, next):
			a.pending = append(a.pending, step.next)
		}
	}
	if a.re.transitions > maxTransitions {
		a.re.transitions -= a.held
		a.table, a.states, a.rows, a.starts, a.held, keep = nil, nil, map[string]transition{}, [neighbours]transition{}, 0, false
	}
	slices.Sort(a.reached)
	outcome |= a.state(next, slices.Compact(a.reached))
	if keep {
		a.table[row+class] = outcome
	}
	return outcome
}

// search runs an automaton that starts anywhere. It returns where the first match ends, or -1,
// and an offset before which none starts.
func (a *automaton) search(from int) (earliestStart, end int) {
	text, letters, t := a.re.text, &a.re.alphabet, a.start(from)
	for offset := from; offset <= len(text); {
		if t&idle != 0 {
			earliestStart = offset
		}
		var class, size int // This is letters.at, which is too large to be inlined.
		if offset < len(text) && int(text[offset]) < len(letters.ascii) {
			class, size = int(letters.ascii[text[offset]]), 1
		} else {
			class, size = letters.beyondASCII(text[offset:])
		}
		if next := a.table[int(t>>flagBits)+class]; next != 0 {
			t = next
		} else if t = a.work(t, class, offset); a.re.err != nil {
			break
		}
		if t&accepts != 0 {
			return earliestStart, offset
		}
		offset += size
	}
	return 0, -1
}

// scan calls found, until it returns false, with each offset up to limit at which a match ends.
func (a *automaton) scan(from, limit int, found func(end int) bool) {
	if a.re.err != nil {
		return
	}
	offset := from
	for t := a.start(from); offset <= limit && (a.anywhere || t&idle == 0); {
		class, size := a.re.alphabet.at(a.re.text, offset)
		if next := a.table[int(t>>flagBits)+class]; next != 0 {
			t = next
		} else {
			t = a.work(t, class, offset)
		}
		if t&accepts != 0 && !found(offset) {
			break
		}
		offset += size
	}
	a.re.spend(offset - from + 1)
}

// best returns the end of the longest or the shortest match that ends in [least, most], or -1.
func (a *automaton) best(from, least, most int, shortest bool) int {
	best := -1
	a.scan(from, most, func(end int) bool {
		if end >= least {
			best = end
		}
		return best < 0 || !shortest
	})
	return best
}

func (a *automaton) matchesExactly(start, end int) bool { return a.best(start, end, end, true) == end }

// candidates yields the ends of the matches from start, up to limit, in order of preference.
func (a *automaton) candidates(start, limit int, shortestFirst bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		end := a.best(start, start, limit, shortestFirst)
		for end >= 0 && yield(end) {
			if shortestFirst {
				end = a.best(start, end+1, limit, true)
			} else {
				end = a.best(start, start, end-1, false)
			}
		}
	}
}

// looksAt reports whether the inside of a look matches ahead of, or behind, an offset.
func (re *Regexp) looksAt(n *node, offset int) bool {
	if n.inside == nil {
		n.inside = re.newAutomaton(n.children[0], n.behind)
	}
	if !n.behind {
		return n.inside.best(offset, offset, len(re.text), true) >= 0
	}
	if n.endsFor != re.generation {
		n.endsAt, n.endsFor = append(n.endsAt[:0], make([]bool, len(re.text)+1)...), re.generation
		n.inside.scan(0, len(re.text), func(end int) bool {
			n.endsAt[end] = true
			return true
		})
	}
	return n.endsAt[offset]
}
