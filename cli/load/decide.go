package load

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/orieldb/oriel/sql/datetime"
)

// conventions are the readings that the flags demand, and those that some column proves.
type conventions struct {
	demanded, proved reading
	delimiter        string
	// dottedDates, such as 25.03.2024, go with decimal commas. escapedNulls says that some column has \N.
	dottedDates, escapedNulls bool
}

func demandedReadings(c *Command) reading {
	return map[string]reading{"dmy": asDayFirst, "mdy": asMonthFirst, "ymd": asYearFirst}[c.DateOrder] |
		map[string]reading{"point": asPointNumber, "comma": asCommaNumber}[c.Decimal]
}

// ruledOut returns the rivals of the demanded readings.
func (v conventions) ruledOut() (rivals reading) {
	for _, family := range []reading{asNumber, asMoment} {
		if v.demanded&family != 0 {
			rivals |= family &^ v.demanded
		}
	}
	return rivals
}

func isSingle(r reading) bool { return r&(r-1) == 0 }

func (v *conventions) learn(e *evidence) {
	v.escapedNulls = v.escapedNulls || e.escapedNull.line > 0
	if e.values == 0 {
		return
	}
	if fits := e.fits() &^ asYearFirst; isSingle(fits) && (fits != asCommaNumber || e.decimalComma) {
		v.proved |= fits
	}
	v.dottedDates = v.dottedDates || e.fits()&asMoment != 0 && strings.Index(e.first.text, ".") == 2
}

// choose returns the one reading of a column, or none for text.
func (v conventions) choose(name string, e *evidence) (reading, error) {
	switch fits := e.fits(); {
	case e.values == 0:
		return 0, nil
	case fits&asMoment != 0:
		return v.chooseOrder(name, e)
	case fits&asNumber != 0:
		return v.chooseMark(name, e)
	default:
		return fits, nil
	}
}

func (v conventions) chooseMark(name string, e *evidence) (reading, error) {
	fits := e.fits()
	settled := fits & v.proved
	// No program writes both 980 and 1.250 for a number with decimals. With other separators than the
	// comma, which a decimal comma would clash with, less is enough to doubt.
	mayBeThousands := e.whole && e.paddedThousand || v.delimiter != "," && (e.whole || v.dottedDates)
	open, hasComma := settled == 0 && v.delimiter != ";", strings.Contains(e.ambiguous.text, ",")
	switch {
	case fits == asCommaNumber && (v.demanded|v.proved)&fits == 0 && (v.delimiter != ";" || isAddress(e.first.text)) &&
		e.unit == "" && !e.numbersAreSure:
		return 0, nil // Nothing else hints at 1.234.567 being a number, and not an address or a code.
	case isSingle(fits) || e.ambiguous.line == 0:
		return fits & -fits, nil
	case settled == asPointNumber, settled == asCommaNumber && v.delimiter != ",":
		return settled, nil
	case open && hasComma && (e.unit == "$" || e.unit == "£"):
		return asPointNumber, nil
	case open && !hasComma && !mayBeThousands && e.unit != "€":
		return asPointNumber, nil
	}
	return 0, fmt.Errorf("in column %q, %s could have a decimal mark or a thousands separator; "+
		"decide with --decimal point or --decimal comma", name, e.ambiguous)
}

func isAddress(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil
}

const daysPerDecade = 3653

func today() int64 { return datetime.FromTime(time.Now()) / datetime.MicrosPerDay }

func (v conventions) chooseOrder(name string, e *evidence) (reading, error) {
	others := e.fits() &^ asYearFirst
	if others == 0 {
		if v.demanded&asYearFirst == 0 && strings.Index(e.traitsOf(asYearFirst).latestCell.text, ".") == 2 {
			return 0, nil // 40.10.12 is more often a code.
		}
		return asYearFirst, checkCentury(name, e, asYearFirst)
	}
	r := others & -others
	settled := others & v.proved
	switch {
	case e.fits()&asYearFirst != 0 && favoursYearFirst(e.traitsOf(asYearFirst), e.traitsOf(r)):
		return 0, fmt.Errorf("the dates in column %q, such as %s, could have the year first; "+
			"decide with --date-order ymd, dmy or mdy", name, e.traitsOf(r).latestCell)
	case isSingle(others) || e.ambiguous.line == 0:
	case settled == 0 || settled == others:
		return 0, fmt.Errorf("every date in column %q, such as %s, could have the day or the month first; "+
			"decide with --date-order dmy or --date-order mdy", name, e.ambiguous)
	default:
		r = settled
	}
	return r, checkCentury(name, e, r)
}

// favoursYearFirst reports whether dates lie much closer together with the year first, or as close and
// much nearer to the present.
func favoursYearFirst(first, last *traits) bool {
	span := func(t *traits) int64 { return t.latest - t.earliest }
	distance := func(t *traits) int64 { return max(today()-t.latest, t.latest-today()) }
	return first.latestCell.line > 0 &&
		(4*span(first) < span(last) || span(first) <= span(last)+1 && distance(first)+daysPerDecade < distance(last))
}

// checkCentury refuses two-digit years that would lie far ahead, as those of births do.
func checkCentury(name string, e *evidence, r reading) error {
	t := e.traitsOf(r)
	if e.centuryStart != 0 || t.latestCell.line == 0 || t.latest < today()+daysPerDecade {
		return nil
	}
	year, _, _ := datetime.Civil(t.latest)
	return fmt.Errorf("in column %q, the two-digit year of %s could be %d or %d; "+
		"give the first year that can be meant, "+
		"as in --century-start %d or --century-start %d",
		name, t.latestCell, year-100, year, time.Now().Year()-99, usualCenturyStart)
}

// decide settles the column's reading and its type.
func (f *field) decide(style conventions, table *table) (err error) {
	e := &f.evidence
	f.reading, err = style.choose(f.name, e)
	if err != nil {
		return err
	}
	f.sqlType = e.sqlType(f.reading)
	if table.exists {
		f.target, err = table.match(f.name)
		if err != nil {
			return err
		}
		if err := f.checkFit(); err != nil {
			return err
		}
		f.name, f.sqlType = f.target.name, f.target.sqlType
	}
	f.note = f.explain(style)
	if f.reading != 0 {
		t := e.traitsOf(f.reading)
		dropsZeros := t.inexact && slices.Contains(integerTypes, f.sqlType)
		f.verbatim = !t.respelled && e.placeholders == 0 && !dropsZeros
	}
	return nil
}

var (
	integerTypes = []string{"int2", "int4", "int8"}
	numberTypes  = append([]string{"numeric", "float4", "float8", "money"}, integerTypes...)
	// textTypes can hold any word. A type that is not built in may be an enum.
	textTypes = []string{"text", "varchar", "bpchar", "name", "char", "bytea", "unknown"}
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
	}
	return 0
}

// checkFit refuses cells that the server would reject without naming the line, or would change.
func (f *field) checkFit() error {
	e, target := &f.evidence, f.target
	_, _, isNumber := plainNumber(e.first.text)
	switch {
	case target.sqlType == "interval" && isNumber:
		return fmt.Errorf("%s has no unit, and column %q is an interval; load it as a number, and multiply",
			e.first, target.name)
	case readingsFor(target.sqlType) == 0:
		return nil
	case e.misfit.line > 0:
		return fmt.Errorf("%s does not fit column %q, of type %s", e.misfit, target.name, target.sqlType)
	case e.values > 0 && f.reading == 0:
		return fmt.Errorf("%s is kept as text, and column %q is of type %s", e.first, target.name, target.sqlType)
	case f.reading&asMoment != 0 && e.traitsOf(f.reading).precision&^momentTypes[target.sqlType] != 0:
		return lossy(target, e.sqlType(f.reading))
	}
	return nil
}

func lossy(target column, needed string) error {
	return fmt.Errorf("column %q, of type %s, would lose a part of the file's values, which need %s",
		target.name, target.sqlType, needed)
}
