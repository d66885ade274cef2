package regex

// maxInstructions bounds all the programs of one expression together.
const maxInstructions = 1 << 20

// instruction is a state of a nondeterministic automaton. It passes its node, a set, a constraint
// or a look, on the way to next. Without a node it goes on to both next and alternative.
type instruction struct {
	node              *node
	next, alternative int32
}

// accepting is the instruction at which every program ends.
const accepting = 0

type compiler struct {
	re      *Regexp
	program []instruction
}

func (c *compiler) add(i instruction) int32 {
	c.program = append(c.program, i)
	return int32(len(c.program) - 1)
}

// compile adds the instructions that match n and go on to next, and returns the first.
// A back reference matches whatever its group can, wherever it stands: there, loose is set.
func (c *compiler) compile(n *node, next int32, loose bool) int32 {
	if c.re.instructions++; c.re.instructions > maxInstructions {
		c.re.err = errTooComplex
	}
	if c.re.err != nil {
		return next
	}
	switch n.op {
	case opSet, opConstraint, opLook:
		if loose && n.op != opSet {
			return next
		}
		return c.add(instruction{node: n, next: next})
	case opChoice, opGroup:
		first := c.compile(n.children[0], next, loose)
		for _, child := range n.children[1:] {
			first = c.add(instruction{next: first, alternative: c.compile(child, next, loose)})
		}
		return first
	case opRepeat:
		return c.compileRepeat(n.children[0], n.min, n.max, next, loose)
	case opReference:
		return c.compileRepeat(c.re.groups[n.group], n.min, n.max, next, true)
	default:
		for i := len(n.children) - 1; i >= 0; i-- {
			next = c.compile(n.children[i], next, loose)
		}
		return next
	}
}

func (c *compiler) compileRepeat(body *node, least, most int, next int32, loose bool) int32 {
	first := next
	if most == unbounded {
		loop := c.add(instruction{alternative: next})
		again := c.compile(body, loop, loose)
		c.program[loop].next, first = again, loop
		if least > 0 {
			first, least = again, least-1
		}
	}
	for range most - least {
		first = c.add(instruction{next: c.compile(body, first, loose), alternative: next})
	}
	for range least {
		first = c.compile(body, first, loose)
	}
	return first
}
