// Package jsonpath parses, prints and evaluates the SQL/JSON path language.
// It is a part of the server, not an API.
package jsonpath

import (
	"context"
	"math"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/regex"
)

// Path is a parsed path. It is not for concurrent use, as its regular expressions are not.
type Path struct {
	ctx context.Context
	// strict makes an error of a mismatch of structure. Otherwise, in lax mode, a mismatch yields
	// nothing, and arrays are wrapped and unwrapped as the path needs.
	strict bool
	root   *node
}

type nodeKind uint8

const (
	literal  nodeKind = iota
	document          // $
	current           // @
	last
	variable
	sign
	arithmetic

	// The kinds from here on are predicates.
	comparison
	startsWith
	likeRegex
	and
	or
	not
	exists
	isUnknown
)

// node yields a sequence of items, each of which then goes through steps.
type node struct {
	kind nodeKind
	// text is an operator's symbol, a variable's name, or a pattern.
	text        string
	value       jsondoc.Binary
	left, right *node
	flags       string
	pattern     *regex.Regexp
	steps       []step
}

func (n *node) isPredicate() bool { return n.kind >= comparison && len(n.steps) == 0 }

type stepKind uint8

const (
	member      stepKind = iota // .name
	members                     // .*
	subscripts                  // [1, 2 to 3]
	elements                    // [*]
	descendants                 // .**
	filter                      // ? (condition)
	method                      // .name(arguments)
)

type step struct {
	kind      stepKind
	name      string
	ranges    []indexRange
	condition *node
	arguments []int32
	// shallowest and deepest bound the levels of descendants.
	shallowest, deepest int
}

// lastLevel is "last" as a level of descendants.
const lastLevel = math.MaxInt

// indexRange is one subscript; to may be nil.
type indexRange struct{ from, to *node }

// The levels at which operators bind, from the loosest.
const (
	orLevel = iota
	andLevel
	comparisonLevel
	sumLevel
	productLevel
	signLevel
	operandLevel
)

// infixes describes the operators that stand between two operands.
var infixes = map[string]struct {
	kind  nodeKind
	level int
}{
	"||": {or, orLevel}, "&&": {and, andLevel},
	"==": {comparison, comparisonLevel}, "!=": {comparison, comparisonLevel}, "<": {comparison, comparisonLevel},
	"<=": {comparison, comparisonLevel}, ">": {comparison, comparisonLevel}, ">=": {comparison, comparisonLevel},
	"starts": {startsWith, comparisonLevel}, "like_regex": {likeRegex, comparisonLevel},
	"+": {arithmetic, sumLevel}, "-": {arithmetic, sumLevel},
	"*": {arithmetic, productLevel}, "/": {arithmetic, productLevel}, "%": {arithmetic, productLevel},
}
