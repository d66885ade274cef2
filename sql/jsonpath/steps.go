package jsonpath

import (
	"math"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
)

// follow takes an item through steps.
func (s *scope) follow(steps []step, item jsondoc.Binary, yield Yield) error {
	if len(steps) == 0 {
		return yield(item)
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	first, after := &steps[0], s
	if first.kind == descendants && !s.tolerant {
		tolerant := *s
		tolerant.tolerant, after = true, &tolerant
	}
	next := func(item jsondoc.Binary) error { return after.follow(steps[1:], item, yield) }
	if !s.strict && item.Kind() == jsondoc.Array && first.unwraps() {
		return eachItem(item, func(element jsondoc.Binary) error { return s.apply(first, element, next) })
	}
	return s.apply(first, item, next)
}

// unwraps reports whether, in lax mode, the step applies to the elements of an array.
func (s *step) unwraps() bool {
	return s.kind == member || s.kind == members || s.kind == filter || s.kind == method && s.name != "type" && s.name != "size"
}

func (s *scope) mismatch(code pgerr.Code, format string, args ...any) error {
	if s.tolerant {
		return nil
	}
	return pgerr.New(code, format, args...)
}

func (s *scope) apply(step *step, item jsondoc.Binary, yield Yield) error {
	switch kind := item.Kind(); step.kind {
	case member:
		if kind != jsondoc.Object {
			return s.mismatch(pgerr.SQLJSONMemberNotFound, "jsonpath member accessor can only be applied to an object")
		}
		if value := item.Field([]byte(step.name)); value != nil {
			return yield(value)
		}
		return s.mismatch(pgerr.SQLJSONMemberNotFound, `JSON object does not contain key "%s"`, step.name)
	case members:
		if kind != jsondoc.Object {
			return s.mismatch(pgerr.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
		}
		return eachItem(item, yield)
	case elements:
		if kind == jsondoc.Array {
			return eachItem(item, yield)
		}
		if s.strict {
			return s.mismatch(pgerr.SQLJSONArrayNotFound, "jsonpath wildcard array accessor can only be applied to an array")
		}
		return yield(item)
	case subscripts:
		return s.subscript(step.ranges, item, yield)
	case descendants:
		return descend(step, item, 0, yield)
	case filter:
		inner := *s
		inner.current = item
		if result, err := inner.test(step.condition); err != nil || result != isTrue {
			return err
		}
		return yield(item)
	default:
		result, err := s.call(step, item)
		if err != nil || result == nil {
			return err
		}
		return yield(result)
	}
}

func descend(step *step, item jsondoc.Binary, level int, yield Yield) error {
	isLeaf := item.Kind().IsScalar()
	wantsLeaves := step.shallowest == lastLevel && step.deepest == lastLevel
	if level >= step.shallowest || wantsLeaves && isLeaf && level > 0 {
		if err := yield(item); err != nil {
			return err
		}
	}
	if isLeaf || level >= step.deepest {
		return nil
	}
	return eachItem(item, func(child jsondoc.Binary) error { return descend(step, child, level+1, yield) })
}

// subscript takes, in lax mode, anything but an array for an array of one element.
func (s *scope) subscript(ranges []indexRange, item jsondoc.Binary, yield Yield) error {
	inner, element := *s, func(int) jsondoc.Binary { return item }
	switch inner.lastIndex = 0; {
	case item.Kind() == jsondoc.Array:
		inner.lastIndex, element = item.Len()-1, item.Index
	case s.strict:
		return s.mismatch(pgerr.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
	for _, r := range ranges {
		from, err := inner.index(r.from)
		to := from
		if err == nil && r.to != nil {
			to, err = inner.index(r.to)
		}
		if err == nil && (from < 0 || from > to || to > inner.lastIndex) {
			err = s.mismatch(pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
		}
		for i := max(from, 0); err == nil && i <= min(to, inner.lastIndex); i++ {
			err = yield(element(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scope) index(n *node) (int, error) {
	items, err := s.collect(n, false)
	if err != nil {
		return 0, err
	}
	if !isOneNumber(items) {
		return 0, pgerr.New(pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript is not a single numeric value")
	}
	index, ok := items[0].Number().Trunc(0).Int64()
	if !ok || index < math.MinInt32 || index > math.MaxInt32 {
		return 0, pgerr.New(pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(index), nil
}
