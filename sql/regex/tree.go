package regex

type operator uint8

const (
	opSet        operator = iota // one character of set
	opConstraint                 // no characters, in a context where holds is true
	opLook                       // no characters, where the child does or does not match
	opSequence                   // the children; it has two if it has a group or a back reference
	opChoice                     // one of the children
	opRepeat                     // the child, min to max times
	opGroup                      // the child, captured
	opReference                  // what group captured, min to max times
)

type flags uint8

const (
	prefersLonger flags = 1 << iota
	prefersShorter
	// mixed marks a node that has both preferences inside it.
	mixed
	hasGroup
	hasBackReference

	preference = prefersLonger | prefersShorter
	// divisible nodes need the borders between their parts found.
	divisible = mixed | hasGroup | hasBackReference
)

// then returns the flags of two parts, one after the other. The first preference wins.
func (f flags) then(next flags) flags {
	both := f | next
	if both&preference == preference {
		return both&^preference | mixed | f&preference
	}
	return both
}

const unbounded = -1

type node struct {
	op       operator
	flags    flags
	children []*node

	set             runeSet
	holds           func(before, after neighbour) bool
	behind, negated bool
	min, max        int
	group           int
	anyCase         func(a, b []byte) bool

	// automaton matches the node, and inside the child of a look. Each is made when first needed.
	automaton, inside *automaton
	// endsAt marks, for a look behind, where its child has a match ending in the text of endsFor.
	endsAt  []bool
	endsFor int
}

// neighbour is what a constraint can tell of the character on one side of a position.
type neighbour uint8

const (
	edge neighbour = iota
	newline
	word
	other
	neighbours
)

func constraint(holds func(before, after neighbour) bool) *node {
	return &node{op: opConstraint, holds: holds}
}

func atTextStart(before, _ neighbour) bool     { return before == edge }
func atTextEnd(_, after neighbour) bool        { return after == edge }
func atLineStart(before, _ neighbour) bool     { return before <= newline }
func atLineEnd(_, after neighbour) bool        { return after <= newline }
func atWordStart(before, after neighbour) bool { return before != word && after == word }
func atWordEnd(before, after neighbour) bool   { return before == word && after != word }
func atWordEdge(before, after neighbour) bool  { return (before == word) != (after == word) }
func offWordEdge(before, after neighbour) bool { return !atWordEdge(before, after) }

func sequence(parts ...*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	n := &node{op: opSequence, children: parts}
	for _, part := range parts {
		n.flags = n.flags.then(part.flags)
	}
	return n
}

// branch joins the parts of a branch. A run of parts that need no dividing acts as one, which
// decides what the groups after it get; the rest nests to the right.
func branch(parts []*node) *node {
	var pieces []*node
	start, run := 0, flags(0)
	for i, part := range parts {
		if run = run.then(part.flags); run&divisible != 0 {
			if start < i {
				pieces = append(pieces, sequence(parts[start:i]...))
			}
			pieces, start, run = append(pieces, part), i+1, 0
		}
	}
	if start < len(parts) || len(parts) == 0 {
		pieces = append(pieces, sequence(parts[start:]...))
	}
	whole := pieces[len(pieces)-1]
	for i := len(pieces) - 2; i >= 0; i-- {
		whole = sequence(pieces[i], whole)
	}
	return whole
}

func choice(branches []*node) *node {
	if len(branches) == 1 {
		return branches[0]
	}
	n := &node{op: opChoice, flags: prefersLonger, children: branches}
	for _, b := range branches {
		n.flags = n.flags.then(b.flags)
	}
	return n
}

func repeat(atom *node, least, most int, prefers flags) *node {
	n := &node{op: opRepeat, flags: prefers.then(atom.flags), children: []*node{atom}, min: least, max: most}
	switch {
	case most == 0:
		return sequence()
	case atom.op == opReference && atom.min == 1 && atom.max == 1:
		n.op, n.group, n.anyCase, n.children = opReference, atom.group, atom.anyCase, nil
	case least == 1 && most == 1 && (prefers == 0 || n.flags&mixed == 0):
		return &node{op: opChoice, flags: n.flags, children: n.children}
	case least > 0 && atom.flags&(hasGroup|hasBackReference) == hasGroup:
		// Only the last repetition captures, and the others take what they prefer before it.
		others := *n
		others.flags, others.min, others.max = n.flags&preference, least-1, max(most-1, unbounded)
		return sequence(&others, atom)
	}
	return n
}
