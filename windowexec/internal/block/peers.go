package block

import (
	"bytes"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// Peers finds the groups of rows that agree on some order keys.
type Peers struct {
	// Marks are the first rows of the groups.
	*Marks
	groups Groups
	of     []int32
	token  int
}

// Groups describes the peer groups that reach into the current block.
type Groups struct {
	// Row i of the block is in the group [Edges[Of[i]], Edges[Of[i]+1]).
	Of, Edges []int32
	// The group that starts at Edges[g] has the number First+g in the span.
	First int32
}

// NewPeers returns the peer groups of the keys.
func NewPeers(c *Cursor, keys []Operand) *Peers {
	return &Peers{Marks: NewMarks(c, func(flags []bool, block int) {
		for _, key := range keys {
			c.markChanges(flags, key, c.Values(key, block))
		}
		if !c.Long() {
			for _, part := range c.Parts {
				flags[part.Start] = true
			}
			return
		}
		lo, _ := c.Bounds(block)
		flags[0] = block == 0
		for _, key := range keys {
			if !flags[0] {
				var pair vector.Vector
				var differs [2]bool
				c.Read(key, lo-1, lo+1, &pair)
				c.markChanges(differs[:], key, &pair)
				flags[0] = differs[1]
			}
		}
	})}
}

// Groups returns the groups of the current block.
func (p *Peers) Groups() *Groups {
	c, g := p.cursor, &p.groups
	if !c.Moved(&p.token) {
		return g
	}
	marked, first := p.In(c.Block)
	outer := [2]int32{first - 1, first + int32(len(marked.Positions))}
	if marked.Before[1] == 1 {
		outer[0] = first // No row of the block is in the group before.
	}
	g.Of, g.First = marked.Before[1:], first-1
	if c.Long() { // The block may leave the cache.
		p.of = append(p.of[:0], g.Of...)
		g.Of = p.of
	}
	g.Edges = append(append(g.Edges[:0], 0), marked.Positions...)
	p.Locate(outer[:])
	g.Edges = append(g.Edges, outer[1])
	g.Edges[0] = outer[0]
	return g
}

// markChanges sets changes[i] if row i of a key differs from the row before.
func (c *Cursor) markChanges(changes []bool, key Operand, v *vector.Vector) {
	v = key.Type.Comparable(v, &c.sortKeys)
	switch {
	case v.Layout() == vector.Int:
		(&simd.Column{Words: v.Ints, Nulls: v.Nulls}).MarkChanges(changes)
	case v.Kind == vector.Float:
		(&simd.Column{Words: radix.FloatWords(v.Floats), Nulls: v.Nulls, Float: true}).MarkChanges(changes)
	case v.Kind == vector.Bytes && len(v.Codes) > 0 && !v.MayHaveNulls():
		codes, previous := v.Codes[:len(changes)], v.Codes[0]
		for i, code := range codes {
			if code != previous {
				changes[i], previous = changes[i] || !bytes.Equal(v.Entry(int(code)), v.Entry(int(previous))), code
			}
		}
	default:
		for i := 1; i < len(changes); i++ {
			sameEntry := len(v.Codes) > 0 && v.Codes[i] == v.Codes[i-1] && v.IsNull(i) == v.IsNull(i-1)
			changes[i] = changes[i] || !sameEntry && (vector.Direction{}).Compare(v, i-1, v, i) != 0
		}
	}
}
