package analyze

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// shape is what a polymorphic type asks of an argument, and how that holds the element type on which
// all arguments of its family must agree.
type shape uint8

const (
	anyShape shape = iota
	nonArrayShape
	enumShape
	arrayShape
	rangeShape
	multirangeShape
)

// polymorphics describes the polymorphic types. In the compatible family the element types need
// only convert to a common one; in the other they must be the same.
var polymorphics = map[*types.Type]struct {
	shape      shape
	compatible bool
}{
	types.AnyElement:              {anyShape, false},
	types.AnyNonArray:             {nonArrayShape, false},
	types.AnyEnum:                 {enumShape, false},
	types.AnyArray:                {arrayShape, false},
	types.AnyRange:                {rangeShape, false},
	types.AnyMultirange:           {multirangeShape, false},
	types.AnyCompatible:           {anyShape, true},
	types.AnyCompatibleNonArray:   {nonArrayShape, true},
	types.AnyCompatibleArray:      {arrayShape, true},
	types.AnyCompatibleRange:      {rangeShape, true},
	types.AnyCompatibleMultirange: {multirangeShape, true},
}

// elementOf returns the element type that an argument stands for, or nil if it does not have the shape.
func (s shape) elementOf(t *types.Type) *types.Type {
	base := t.Underlying()
	switch {
	case s == arrayShape:
		return base.Elem
	case s == enumShape && base.IsEnum():
		return base
	case s == rangeShape && base.IsRange(), s == multirangeShape && base.IsMultirange():
		return base.Ranges.Subtype
	case s == anyShape, s == nonArrayShape && base.Elem == nil:
		return t
	}
	return nil
}

// binding is what one family of polymorphic types stands for in a call. A part that is unknown is nil.
type binding struct {
	element *types.Type
	ranges  *types.RangeFamily
}

// instance binds both families.
type instance struct{ exact, compatible binding }

// instantiate finds what the polymorphic types stand for, and reports whether the arguments agree on that.
func (a *analyzer) instantiate(declared, actual []*types.Type) (in instance, ok bool) {
	var compatibles []*types.Type
	for i, t := range actual {
		p, polymorphic := polymorphics[declared[i]]
		if !polymorphic {
			continue
		}
		if t == types.Unknown {
			if p.compatible {
				compatibles = append(compatibles, t)
			}
			continue
		}
		element, family := p.shape.elementOf(t), &in.exact
		switch {
		case element == nil, !p.compatible && family.element != nil && family.element != element:
			return in, false
		case p.compatible:
			family, compatibles = &in.compatible, append(compatibles, element)
		}
		family.element = element
		if p.shape == rangeShape || p.shape == multirangeShape {
			if family.ranges != nil && family.ranges != t.Underlying().Ranges {
				return in, false
			}
			family.ranges = t.Underlying().Ranges
		}
	}
	if slices.Contains(declared, types.AnyEnum) && (in.exact.element == nil || !in.exact.element.IsEnum()) {
		return in, false
	}
	if len(compatibles) == 0 {
		return in, true
	}
	in.compatible.element = a.reachableCommonType(compatibles)
	// A range cannot be cast to one of another subtype.
	if ranges := in.compatible.ranges; ranges != nil {
		return in, ranges.Subtype == in.compatible.element
	}
	return in, in.compatible.element != nil
}

// concrete returns the type that a declared one stands for.
func (in instance) concrete(t *types.Type, at int32) *types.Type {
	p, polymorphic := polymorphics[t]
	family := in.exact
	if p.compatible {
		family = in.compatible
	}
	switch {
	case !polymorphic:
		return t
	case family.element == nil:
		panic(failure(nowhere, pgerr.DatatypeMismatch,
			"could not determine polymorphic type because input has type unknown"))
	case p.shape == arrayShape:
		return arrayOf(family.element, at)
	case p.shape < arrayShape:
		return family.element
	case family.ranges == nil:
		panic(failure(nowhere, pgerr.DatatypeMismatch,
			"could not determine polymorphic type %s because input has type unknown", t))
	case p.shape == rangeShape:
		return family.ranges.Range
	}
	return family.ranges.Multirange
}
