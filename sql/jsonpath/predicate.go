package jsonpath

import (
	"bytes"
	"cmp"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
)

// truth is the result of a predicate, numbered as the item that stands for it.
type truth jsondoc.Kind

const (
	unknown = truth(jsondoc.Null)
	isFalse = truth(jsondoc.False)
	isTrue  = truth(jsondoc.True)
)

func truthOf(holds bool) truth {
	if holds {
		return isTrue
	}
	return isFalse
}

// test evaluates a predicate, to which an error about the data is unknown.
func (s *scope) test(n *node) (result truth, err error) {
	switch n.kind {
	case and, or:
		decisive := truthOf(n.kind == or)
		if result, err = s.test(n.left); err != nil || result == decisive {
			return result, err
		}
		if right, err := s.test(n.right); err != nil || right == decisive || right == unknown {
			return right, err
		}
	case not:
		if result, err = s.test(n.left); result != unknown {
			result = truthOf(result == isFalse)
		}
	case isUnknown:
		result, err = s.test(n.left)
		result = truthOf(result == unknown)
	case exists:
		var found bool
		found, err = s.exists(n.left)
		result = truthOf(found)
	default:
		result, err = s.anyPair(n)
	}
	if IsDataError(err) {
		return unknown, nil
	}
	return result, err
}

// anyPair tests each item of the left side with each of the right. In lax mode a pair for which
// the test holds decides, and in strict mode one for which it is unknown.
func (s *scope) anyPair(n *node) (truth, error) {
	lefts, err := s.collect(n.left, !s.strict)
	rights := []jsondoc.Binary{nil}
	if err == nil && n.right != nil {
		rights, err = s.collect(n.right, !s.strict && n.kind == comparison)
	}
	if err != nil {
		return unknown, err
	}
	result := isFalse
	for _, left := range lefts {
		if err := s.ctx.Err(); err != nil {
			return unknown, err
		}
		for _, right := range rights {
			switch pair, err := testPair(n, left, right); {
			case err != nil || pair == unknown && s.strict || pair == isTrue && !s.strict:
				return pair, err
			case pair != isFalse:
				result = pair
			}
		}
	}
	return result, nil
}

func testPair(n *node, left, right jsondoc.Binary) (truth, error) {
	switch {
	case n.kind == comparison:
		return compare(n.text, left, right), nil
	case left.Kind() != jsondoc.String:
		return unknown, nil
	case n.kind == likeRegex:
		n.pattern.SetText(left.Chars())
		matches, err := n.pattern.Matches()
		return truthOf(matches), err
	case right.Kind() != jsondoc.String:
		return unknown, nil
	}
	return truthOf(bytes.HasPrefix(left.Chars(), right.Chars())), nil
}

func isBoolean(kind jsondoc.Kind) bool { return kind == jsondoc.True || kind == jsondoc.False }

func compare(operator string, left, right jsondoc.Binary) truth {
	order := 0
	switch a, b := left.Kind(), right.Kind(); {
	case isBoolean(a) && isBoolean(b):
		order = cmp.Compare(a, b)
	case a != b && (a == jsondoc.Null || b == jsondoc.Null):
		return truthOf(operator == "!=")
	case a != b || !a.IsScalar():
		return unknown
	case a == jsondoc.Moment:
		var ordered bool
		order, ordered = compareMoments(left, right)
		if !ordered {
			return unknown
		}
	case a == jsondoc.Number:
		order = numeric.Compare(left.Number(), right.Number())
	case a == jsondoc.String:
		order = bytes.Compare(left.Chars(), right.Chars())
	}
	switch {
	case order == 0:
		return truthOf(operator == "==" || operator == "<=" || operator == ">=")
	case order < 0:
		return truthOf(operator == "!=" || operator[0] == '<')
	}
	return truthOf(operator == "!=" || operator[0] == '>')
}
