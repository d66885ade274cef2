package jsonpath

import (
	"errors"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Yield takes the items of a sequence. An error ends the sequence.
type Yield = func(item jsondoc.Binary) error

// IsDataError reports whether err is about the document, and so may be silenced.
// Other errors, such as a missing variable or a cancellation, may not.
func IsDataError(err error) bool { return pgerr.IsDataException(err) }

// Query yields the items that the path finds in a document. variables is an object, or nil.
func (p *Path) Query(root, variables jsondoc.Binary, yield Yield) error {
	return p.newScope(root, variables).evaluate(p.root, yield)
}

// Exists reports whether the path finds anything.
func (p *Path) Exists(root, variables jsondoc.Binary) (bool, error) {
	return p.newScope(root, variables).exists(p.root)
}

// scope is what the meaning of a part of a path depends on.
type scope struct {
	*Path
	document, variables, current jsondoc.Binary
	// lastIndex is that of the array being subscripted.
	lastIndex int
	// tolerant ignores mismatches of structure: in lax mode, and after .** in either.
	tolerant bool
}

func (p *Path) newScope(root, variables jsondoc.Binary) *scope {
	return &scope{Path: p, document: root, variables: variables, tolerant: !p.strict}
}

func (s *scope) evaluate(n *node, yield Yield) error {
	next := func(item jsondoc.Binary) error { return s.follow(n.steps, item, yield) }
	switch n.kind {
	case literal:
		return next(n.value)
	case document:
		return next(s.document)
	case current:
		return next(s.current)
	case last:
		return next(integer(s.lastIndex))
	case variable:
		if s.variables != nil {
			if value := s.variables.Field([]byte(n.text)); value != nil {
				return next(value)
			}
		}
		return pgerr.New(pgerr.UndefinedObject, `could not find jsonpath variable "%s"`, n.text)
	case sign:
		return s.signed(n, false, next)
	case arithmetic:
		result, err := s.calculate(n)
		if err != nil {
			return err
		}
		return next(jsondoc.OfNumber(result))
	}
	result, err := s.test(n)
	if err != nil {
		return err
	}
	return next(jsondoc.Binary{byte(result)})
}

func integer(n int) jsondoc.Binary { return jsondoc.OfNumber(numeric.FromInt(int64(n))) }

// maxOperandItems bounds the memory of an operand, as a short path can repeat items without end.
const maxOperandItems = 1 << 22

// collect returns the items of n, with arrays replaced by their elements if unwrap says so.
func (s *scope) collect(n *node, unwrap bool) (items []jsondoc.Binary, err error) {
	add := func(item jsondoc.Binary) error {
		if items = append(items, item); len(items) > maxOperandItems {
			return pgerr.New(pgerr.ProgramLimitExceeded, "an operand of a jsonpath has more than %d items", maxOperandItems)
		}
		return nil
	}
	err = s.evaluate(n, func(item jsondoc.Binary) error {
		if unwrap && item.Kind() == jsondoc.Array {
			return eachItem(item, add)
		}
		return add(item)
	})
	return items, err
}

func eachItem(container jsondoc.Binary, yield Yield) error {
	for _, item := range container.Items() {
		if err := yield(item); err != nil {
			return err
		}
	}
	return nil
}

var errFound = errors.New("an item was found")

// exists stops at the first item, except in strict mode, where a later error counts.
func (s *scope) exists(n *node) (found bool, err error) {
	note := func(jsondoc.Binary) error {
		if found = true; s.strict {
			return nil
		}
		return errFound
	}
	if n.kind == sign && n.steps == nil && !s.strict {
		err = s.signed(n, true, note)
	} else {
		err = s.evaluate(n, note)
	}
	if errors.Is(err, errFound) {
		err = nil
	}
	return found, err
}

// signed applies a sign. PostgreSQL skips what is no number when it only asks whether there is an item.
func (s *scope) signed(n *node, skipsOthers bool, yield Yield) error {
	items, err := s.collect(n.left, !s.strict)
	if err != nil {
		return err
	}
	for _, item := range items {
		if item.Kind() != jsondoc.Number {
			if skipsOthers {
				continue
			}
			return pgerr.New(pgerr.SQLJSONNumberNotFound, "operand of unary jsonpath operator %s is not a numeric value", n.text)
		}
		if n.text == "-" {
			item = jsondoc.OfNumber(item.Number().Neg())
		}
		if err := yield(item); err != nil {
			return err
		}
	}
	return nil
}

func isOneNumber(items []jsondoc.Binary) bool {
	return len(items) == 1 && items[0].Kind() == jsondoc.Number
}

func (s *scope) calculate(n *node) (result numeric.Value, err error) {
	left, err := s.collect(n.left, !s.strict)
	if err != nil {
		return result, err
	}
	right, err := s.collect(n.right, !s.strict)
	const notNumber = "%s operand of jsonpath operator %s is not a single numeric value"
	switch {
	case err != nil:
		return result, err
	case !isOneNumber(left):
		return result, pgerr.New(pgerr.SingletonSQLJSONItemRequired, notNumber, "left", n.text)
	case !isOneNumber(right):
		return result, pgerr.New(pgerr.SingletonSQLJSONItemRequired, notNumber, "right", n.text)
	}
	switch a, b := left[0].Number(), right[0].Number(); n.text {
	case "+":
		return numeric.Add(a, b).Checked()
	case "-":
		return numeric.Sub(a, b).Checked()
	case "*":
		return numeric.Mul(a, b).Checked()
	case "/":
		return numeric.Div(a, b)
	default:
		return numeric.Mod(a, b)
	}
}
