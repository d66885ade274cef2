package load

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// conventions are the readings that the flags demand, and those that some column proves.
type conventions struct {
	demanded, proved reading
	delimiter        string
}

func demandedReadings(c *Command) reading {
	return map[string]reading{"dmy": asDayFirst, "mdy": asMonthFirst}[c.DateOrder] |
		map[string]reading{"point": asPointNumber, "comma": asCommaNumber}[c.Decimal]
}

// ruledOut returns the rivals of the demanded readings.
func (v conventions) ruledOut() (rivals reading) {
	for _, pair := range []reading{asNumber, asMoment} {
		if v.demanded&pair != 0 {
			rivals |= pair &^ v.demanded
		}
	}
	return rivals
}

func (v *conventions) learn(e *evidence) {
	if fits := e.fits(); e.values > 0 && fits&(fits-1) == 0 && (fits != asCommaNumber || e.decimalComma) {
		v.proved |= fits
	}
}

// choose returns the one reading of a column, or none for text.
func (v conventions) choose(name string, e *evidence) (reading, error) {
	fits := e.fits()
	settled := fits & v.proved
	switch {
	case e.values == 0:
		return 0, nil
	case fits == asCommaNumber && (v.demanded|v.proved)&fits == 0 && v.delimiter != ";":
		return 0, nil // Nothing else hints at 1.234.567 being a number, and not an address or a code.
	case fits&(fits-1) == 0 || e.ambiguous.line == 0:
		return fits & -fits, nil
	case fits == asMoment && (settled == 0 || settled == fits):
		return 0, fmt.Errorf("every date in column %q, such as %s, could have the day or the month first; decide with --date-order dmy or --date-order mdy", name, e.ambiguous)
	case fits == asMoment, settled == asPointNumber, settled == asCommaNumber && v.delimiter != ",":
		return settled, nil
	case settled == 0 && v.delimiter != ";" && !strings.Contains(e.ambiguous.text, ","):
		return asPointNumber, nil
	default:
		return 0, fmt.Errorf("in column %q, %s could have a decimal mark or a thousands separator; decide with --decimal point or --decimal comma", name, e.ambiguous)
	}
}

var (
	leadingZero = regexp.MustCompile(`^0[0-9]+$`)
	dateName    = regexp.MustCompile(`date|day|time|[ _](on|at)$`)
	daySerial   = regexp.MustCompile(`^[2-6][0-9]{4}([.,][0-9]+)?$`)
	withUnit    = regexp.MustCompile(`^-?(\p{Sc} ?-?[0-9][0-9.,]*|[0-9][0-9.,]*[ \x{A0}]?[\p{Sc}%°\pL]{1,4})$`)
)

// explain says what was decided about a column, unless it goes without saying.
func explain(name string, e *evidence, r reading) string {
	var notes []string
	switch {
	case e.values+e.placeholders == 0:
		notes = append(notes, "no values")
	case r == 0 && leadingZero.MatchString(e.misfit.text):
		notes = append(notes, "keeps the leading zero of "+e.misfit.String())
	case r == 0 && e.misfit.line > e.first.line:
		notes = append(notes, "widened to text for "+e.misfit.String())
	case r == 0 && withUnit.MatchString(e.misfit.text):
		notes = append(notes, "not a number because of the unit in "+e.misfit.String())
	case r&asNumber != 0 && dateName.MatchString(name) && daySerial.MatchString(e.first.text):
		notes = append(notes, "numbers such as "+e.first.String()+" may be a spreadsheet's dates; add them to date '1899-12-30'")
	case r == asCommaNumber:
		notes = append(notes, "decimal comma")
	case r&asMoment != 0 && (e.ambiguous.line > 0 || e.fits() != asMoment):
		notes = append(notes, map[reading]string{asDayFirst: "day first", asMonthFirst: "month first"}[r])
	}
	if r != 0 && e.placeholders > 0 {
		notes = append(notes, fmt.Sprintf("NULL for %d like %s", e.placeholders, e.placeholder))
	}
	return strings.Join(notes, "; ")
}

var (
	integerTypes = []string{"int2", "int4", "int8"}
	numberTypes  = append([]string{"numeric", "float4", "float8"}, integerTypes...)
	// momentTypes gives what each type can hold without loss.
	momentTypes = map[string]precision{
		"date": dateOnly, "timestamp": dateOnly | withTime, "timestamptz": dateOnly | withTime | withZone,
	}
)

// readingsFor returns the readings that suit an existing column. Other types read their own text.
func readingsFor(typeName string) reading {
	switch {
	case slices.Contains(numberTypes, typeName):
		return asNumber
	case momentTypes[typeName] != 0:
		return asMoment
	default:
		return 0
	}
}

// checkFit refuses cells that the server would reject without naming the line, or would change.
func checkFit(target column, e *evidence, r reading) error {
	switch wanted := readingsFor(target.sqlType); {
	case wanted == 0, wanted == asNumber && leadingZero.MatchString(e.misfit.text):
		return nil
	case e.misfit.line > 0:
		return fmt.Errorf("%s does not fit column %q, of type %s", e.misfit, target.name, target.sqlType)
	case r&asMoment != 0 && e.traitsOf(r).precision&^momentTypes[target.sqlType] != 0:
		return lossy(target, e.sqlType(r))
	default:
		return nil
	}
}

func lossy(target column, needed string) error {
	return fmt.Errorf("column %q, of type %s, would lose a part of the file's values, which need %s", target.name, target.sqlType, needed)
}
