package format

import "github.com/orieldb/oriel/sql/pgerr"

var numberPatterns = spellings(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")

// numberTemplate is a template for numbers, with what its patterns amount to.
type numberTemplate struct {
	nodes []node
	// whole and decimals count the digits before and after the point, and shift those after V.
	whole, decimals, shift int
	// Zeros are written from the digit zerosFrom, if zeros is set, and up to zerosTo.
	zerosFrom, zerosTo int

	zeros, point, shifted, fill, blank, roman, scientific bool

	// anchored is S, which sticks to the digits; signAt is the number of whole digits before it,
	// or -1 if it follows the point.
	anchored, minus, plus, brackets bool
	signAt                          int

	// digits and cells are memory for the call site.
	digits []byte
	cells  []cell
}

func compileNumber(text string) (*numberTemplate, error) {
	t := new(numberTemplate)
	for text != "" {
		t.nodes, text = nextNodes(t.nodes, text, numberPatterns)
	}
	for _, n := range t.nodes {
		if n.pattern == "" {
			continue
		}
		if fault := t.conflict(n.pattern); fault != nil {
			return nil, fault
		}
		t.note(n.pattern)
		if t.roman && (t.hasStyle() || t.zeros || t.point) {
			return nil, badTemplate(`"RN" is incompatible with other formats`).WithDetail(`"RN" may only be used together with "FM".`)
		}
	}
	return t, nil
}

func badTemplate(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.SyntaxError, format, args...)
}

func (t *numberTemplate) hasSign() bool { return t.anchored || t.minus || t.plus || t.brackets }

func (t *numberTemplate) hasStyle() bool { return t.hasSign() || t.blank || t.shifted }

// conflict returns the error of a pattern that cannot follow the earlier ones.
func (t *numberTemplate) conflict(pattern string) *pgerr.Error {
	isPoint := pattern == "." || pattern == "D"
	switch {
	case t.scientific && pattern != "EEEE":
		return badTemplate(`"EEEE" must be the last pattern used`)
	case t.scientific, t.anchored && pattern == "S", t.roman && pattern == "RN":
		return badTemplate(`cannot use "%s" twice`, pattern)
	case t.brackets && (pattern == "9" || pattern == "0"):
		return badTemplate(`"%s" must be ahead of "PR"`, pattern)
	case t.point && isPoint:
		return badTemplate("multiple decimal points")
	case t.shifted && isPoint, t.point && pattern == "V":
		return badTemplate(`cannot use "V" and decimal point together`)
	case t.hasSign() && pattern == "S":
		return badTemplate(`cannot use "S" and "PL"/"MI"/"SG"/"PR" together`)
	case t.anchored && (pattern == "MI" || pattern == "PL" || pattern == "SG"):
		return badTemplate(`cannot use "S" and "%s" together`, pattern)
	case (t.anchored || t.minus || t.plus) && pattern == "PR":
		return badTemplate(`cannot use "PR" and "S"/"PL"/"MI"/"SG" together`)
	case (t.hasStyle() || t.fill || t.roman) && pattern == "EEEE":
		return badTemplate(`"EEEE" is incompatible with other formats`).
			WithDetail(`"EEEE" may only be used together with digit and decimal point patterns.`)
	default:
		return nil
	}
}

func (t *numberTemplate) note(pattern string) {
	switch pattern {
	case "9", "0":
		if pattern == "0" && !t.zeros && !t.point {
			t.zeros, t.zerosFrom = true, t.whole
		}
		switch {
		case t.shifted && pattern == "9":
			t.shift++
		case t.point:
			t.decimals++
		default:
			t.whole++
		}
		if pattern == "0" {
			t.zerosTo = t.whole + t.decimals
		}
	case "B":
		t.blank = t.blank || t.whole+t.decimals == 0
	case ".", "D":
		t.point = true
	case "FM":
		t.fill = true
	case "S":
		if t.anchored, t.signAt = true, t.whole; t.point {
			t.signAt = -1
		}
	case "MI", "PL", "SG":
		t.minus, t.plus = t.minus || pattern != "PL", t.plus || pattern != "MI"
	case "PR":
		t.brackets = true
	case "RN":
		t.roman = true
	case "V":
		t.shifted = true
	case "EEEE":
		t.scientific = true
	}
}
