package datetime

import "strings"

// Unit is a unit of an interval, or a field that can be extracted or truncated to.
type Unit uint8

// The units. Those up to Millennium are lengths of time, in order.
const (
	NoUnit Unit = iota
	Microsecond
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
	ZoneOffset
	ZoneHour
	ZoneMinute
	DayOfWeek
	ISODayOfWeek
	DayOfYear
	ISOYear
	Julian
	Epoch
	// Reserved is a word such as "now", which PostgreSQL knows but cannot extract.
	Reserved
)

// unitLetters is the number of letters of a unit's name that count.
const unitLetters = 10

var units = func() map[string]Unit {
	table := map[string]Unit{}
	for unit, names := range map[Unit]string{
		Microsecond: "us usec usecs usecond useconds microsecon",
		Millisecond: "ms msec msecs msecond mseconds millisecon",
		Second:      "s sec secs second seconds",
		Minute:      "m min mins minute minutes",
		Hour:        "h hr hrs hour hours",
		Day:         "d day days",
		Week:        "w week weeks",
		Month:       "mon mons month months",
		Quarter:     "qtr quarter",
		Year:        "y yr yrs year years",
		Decade:      "dec decs decade decades",
		Century:     "c cent century centuries",
		Millennium:  "mil mils millennia millennium",
		ZoneOffset:  "timezone", ZoneHour: "timezone_h", ZoneMinute: "timezone_m",
	} {
		for name := range strings.FieldsSeq(names) {
			table[name] = unit
		}
	}
	return table
}()

var extractOnly = map[string]Unit{
	"dow": DayOfWeek, "isodow": ISODayOfWeek, "doy": DayOfYear, "isoyear": ISOYear,
	"j": Julian, "jd": Julian, "julian": Julian, "epoch": Epoch, "mm": Minute,
	"now": Reserved, "today": Reserved, "tomorrow": Reserved, "yesterday": Reserved, "allballs": Reserved,
	"infinity": Reserved, "+infinity": Reserved, "-infinity": Reserved,
}

// LookupUnit returns the unit with a lower-case name, as intervals and date_trunc know them.
func LookupUnit(name string) Unit { return units[name[:min(len(name), unitLetters)]] }

// LookupField is LookupUnit with the further names that extract knows.
func LookupField(name string) Unit {
	if unit := LookupUnit(name); unit != NoUnit {
		return unit
	}
	return extractOnly[name]
}

// Micros returns the length of a unit from Microsecond to Day.
func (u Unit) Micros() int64 {
	return [...]int64{0, 1, 1000, MicrosPerSecond, MicrosPerMinute, MicrosPerHour, MicrosPerDay}[u]
}

// Months returns the length of a unit from Month to Millennium.
func (u Unit) Months() int64 { return [...]int64{1, 3, 12, 120, 1200, 12000}[u-Month] }
