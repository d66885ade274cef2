package datetime

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
)

// NamedZone is what a zone's name or abbreviation in a value or an argument stands for.
type NamedZone struct {
	// zone is nil for a constant offset.
	zone *Zone
	// abbreviation, if set, selects the nearest period of zone that goes by it.
	abbreviation string
	offset       int64
	daylight     bool
}

// abbreviationList has a line for each abbreviation in PostgreSQL's default set: its offset, and
// whether that is daylight time; or, if its meaning has changed over the years, its zone.
//
//go:embed abbreviations.txt
var abbreviationList string

var abbreviations = sync.OnceValue(func() map[string]func() NamedZone {
	table := map[string]func() NamedZone{}
	for line := range strings.Lines(abbreviationList) {
		fields := strings.Fields(line)
		table[fields[0]] = sync.OnceValue(func() NamedZone {
			if offset, err := strconv.ParseInt(fields[1], 10, 64); err == nil {
				return NamedZone{offset: offset, daylight: len(fields) > 2}
			}
			return NamedZone{zone: LookupZone(fields[1]), abbreviation: strings.ToUpper(fields[0])}
		})
	}
	return table
})

// Abbreviation looks up a lower-case abbreviation: among those that the session's zone has used,
// and then among the common ones.
func (s *Settings) Abbreviation(word string) (NamedZone, bool) {
	if named, ok := s.TimeZone().meaningOf(word); ok {
		return named, true
	}
	if load, ok := abbreviations()[word]; ok {
		return load(), true
	}
	return NamedZone{}, false
}

func (z *Zone) meaningOf(word string) (named NamedZone, found bool) {
	// Periods after the irregular ones only repeat, so they need not be searched.
	for i := range z.periods {
		if i > 2 && z.starts[i-3] > foldStart {
			break
		}
		period := &z.periods[i]
		if len(period.Abbreviation) != len(word) || !strings.EqualFold(period.Abbreviation, word) {
			continue
		}
		if found && (named.offset != period.Offset || named.daylight != period.Daylight) {
			return NamedZone{zone: z, abbreviation: period.Abbreviation}, true
		}
		named, found = NamedZone{offset: period.Offset, daylight: period.Daylight}, true
	}
	return named, found
}

// ZoneNamed resolves the zone argument of a function: an abbreviation, or else a zone's name.
func (s *Settings) ZoneNamed(name string) (NamedZone, error) {
	if named, ok := s.Abbreviation(strings.ToLower(name)); ok {
		return named, nil
	}
	if zone := LookupZone(name); zone != nil {
		return NamedZone{zone: zone}, nil
	}
	return NamedZone{}, unknownZone(name)
}

func unknownZone(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// Named returns what the zone's own name stands for.
func (z *Zone) Named() NamedZone { return NamedZone{zone: z} }

// Zone returns the whole zone behind the name.
func (n NamedZone) Zone() *Zone {
	if n.zone == nil {
		return FixedZone(n.offset)
	}
	return n.zone
}

// OffsetAt returns the offset that the name stands for at a finite instant.
func (n NamedZone) OffsetAt(instant int64) int64 {
	if n.zone == nil {
		return n.offset
	}
	if period := n.nearestUse(instant); period != nil {
		return period.Offset
	}
	return n.zone.At(instant).Offset
}

// OffsetOfLocal returns the offset that the name stands for at a finite local time.
func (n NamedZone) OffsetOfLocal(local int64) int64 {
	if n.zone == nil {
		return n.offset
	}
	offset := n.zone.OffsetOfLocal(local)
	if period := n.nearestUse(local - offset*MicrosPerSecond); period != nil {
		return period.Offset
	}
	return offset
}

// nearestUse returns the abbreviation's last period up to an instant, or else its first after it.
func (n NamedZone) nearestUse(instant int64) *Period {
	if n.abbreviation == "" {
		return nil
	}
	second, _ := FloorDiv(instant, MicrosPerSecond)
	current, _ := n.zone.find(second)
	periods := n.zone.periods
	for i := current; i >= 0; i-- {
		if periods[i].Abbreviation == n.abbreviation {
			return &periods[i]
		}
	}
	for i := current + 1; i < len(periods); i++ {
		if periods[i].Abbreviation == n.abbreviation {
			return &periods[i]
		}
	}
	return nil
}
