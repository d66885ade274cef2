package datetime

import (
	_ "embed"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Zones must not depend on the host having them.
)

// Zone is a time zone: a table of the periods during which its clocks keep one offset.
type Zone struct {
	name string
	// periods[i] lasts from starts[i-1] to starts[i], in seconds from 2000-01-01 UTC.
	starts  []int64
	periods []Period
	// index gives the period at the start of each stretch of 1<<indexShift seconds from starts[0].
	index []uint16
	// timeless is set if the rules hold before foldStart as they do after it.
	timeless bool
}

// Period is how a zone's clocks are set for a while.
type Period struct {
	Offset       int64
	Abbreviation string
	Daylight     bool
}

// A zone's table covers one whole cycle of the calendar after its last irregular change.
// Later times are folded onto that cycle.
const (
	foldYear        = 2100
	foldStart       = 36_525 * SecondsPerDay
	secondsPerCycle = daysPerCycle * SecondsPerDay
	unixSeconds     = UnixEpoch * SecondsPerDay

	indexShift = 23 // 97 days
)

// UTC is the zone of the zero Settings.
var UTC = &Zone{name: "UTC", periods: []Period{{Abbreviation: "UTC"}}}

// zoneList holds the names in time/tzdata, which offers no way to list them.
//
//go:embed zones.txt
var zoneList string

// namedZones maps upper-case names to zones that load on first use.
var namedZones = sync.OnceValue(func() map[string]func() *Zone {
	zones := map[string]func() *Zone{}
	for name := range strings.FieldsSeq(zoneList) {
		zones[strings.ToUpper(name)] = sync.OnceValue(func() *Zone { return loadZone(name) })
	}
	return zones
})

// ZoneNames returns the names of the IANA zones.
func ZoneNames() []string { return strings.Fields(zoneList) }

// LookupZone returns the zone with an IANA name, in any case, or a POSIX description; or else nil.
func LookupZone(name string) *Zone {
	const maxLength = 255
	if len(name) > maxLength {
		return nil
	}
	name = strings.ToUpper(name)
	if load, ok := namedZones()[name]; ok {
		return load()
	}
	return parsePOSIXZone(name)
}

func loadZone(name string) *Zone {
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	z := &Zone{name: name}
	for t := time.Date(1800, 1, 1, 0, 0, 0, 0, location); t.Year() <= foldYear+401; {
		abbreviation, offset := t.Zone()
		period := Period{int64(offset), abbreviation, t.IsDST()}
		if len(z.periods) == 0 {
			z.periods = append(z.periods, period)
		} else if period != z.periods[len(z.periods)-1] {
			z.starts, z.periods = append(z.starts, t.Unix()+unixSeconds), append(z.periods, period)
		}
		_, end := t.ZoneBounds()
		switch {
		case end.IsZero():
			return z.indexed()
		case end.After(t):
			t = end
		default: // On the last day of a leap year, ZoneBounds ends the period a day early.
			t = t.Add(24 * time.Hour)
		}
	}
	return z.indexed()
}

// FixedZone returns a zone with a constant offset, named as PostgreSQL names it: <+05:30>-05:30.
func FixedZone(offset int64) *Zone {
	abbreviation, west := string(AppendOffset(nil, offset)), "-"
	if offset < 0 {
		west = "+"
	}
	return &Zone{
		name:    "<" + abbreviation + ">" + west + abbreviation[1:],
		periods: []Period{{Offset: offset, Abbreviation: abbreviation}},
	}
}

// String returns the zone's canonical name.
func (z *Zone) String() string { return z.name }

// Fixed returns the offset of a zone that has only ever had one.
func (z *Zone) Fixed() (offset int64, ok bool) { return z.periods[0].Offset, len(z.starts) == 0 }

// find returns the period that holds a second, and the shift that folded the second into the table.
func (z *Zone) find(second int64) (period int, shift int64) {
	if second >= foldStart+secondsPerCycle || z.timeless {
		cycles, _ := FloorDiv(second-foldStart, secondsPerCycle)
		shift = cycles * secondsPerCycle
	}
	if second -= shift; len(z.starts) == 0 || second < z.starts[0] {
		return 0, shift
	}
	period = int(z.index[min((second-z.starts[0])>>indexShift, int64(len(z.index)-1))])
	for period < len(z.starts) && z.starts[period] <= second {
		period++
	}
	return period, shift
}

func (z *Zone) indexed() *Zone {
	for period, start := range z.starts {
		for z.starts[0]+int64(len(z.index))<<indexShift <= start {
			z.index = append(z.index, uint16(period))
		}
	}
	return z
}

// At returns the period that holds a finite timestamptz.
func (z *Zone) At(instant int64) *Period {
	if len(z.starts) == 0 {
		return &z.periods[0]
	}
	second, _ := FloorDiv(instant, MicrosPerSecond)
	period, _ := z.find(second)
	return &z.periods[period]
}

// OffsetOfLocal returns the offset by which a reading of the zone's clocks is understood.
// A skipped reading takes the offset before the change, and a repeated one the offset after it.
func (z *Zone) OffsetOfLocal(local int64) int64 {
	if len(z.starts) == 0 {
		return z.periods[0].Offset
	}
	second, _ := FloorDiv(local, MicrosPerSecond)
	period, shift := z.find(second - SecondsPerDay)
	if period < len(z.starts) && second-shift-z.periods[period+1].Offset >= z.starts[period] {
		period++
	}
	return z.periods[period].Offset
}

// Local returns what the zone's clocks read at a finite instant, even if that is out of range.
func (z *Zone) Local(instant int64) int64 { return instant + z.At(instant).Offset*MicrosPerSecond }

// ToLocal converts a timestamptz to a timestamp.
func (z *Zone) ToLocal(instant int64) (int64, error) {
	if !IsFinite(instant) {
		return instant, nil
	}
	return checkTimestamp(z.Local(instant))
}

// FromLocal converts a timestamp to a timestamptz.
func (z *Zone) FromLocal(local int64) (int64, error) {
	if !IsFinite(local) {
		return local, nil
	}
	return checkTimestamp(local - z.OffsetOfLocal(local)*MicrosPerSecond)
}

func checkTimestamp(ts int64) (int64, error) {
	if !ValidTimestamp(ts) {
		return 0, ErrTimestampRange
	}
	return ts, nil
}
