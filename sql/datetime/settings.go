package datetime

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Settings are the parts of a session that decide how times are read, computed and written.
// The zero value is UTC with PostgreSQL's default styles.
type Settings struct {
	// Now is the start of the transaction, and StatementStart that of the statement, as timestamptz.
	Now, StatementStart int64
	// Zone is nil for UTC.
	Zone          *Zone
	DateStyle     DateStyle
	IntervalStyle IntervalStyle
}

// TimeZone returns the session's zone.
func (s *Settings) TimeZone() *Zone {
	if s.Zone == nil {
		return UTC
	}
	return s.Zone
}

func invalidSetting(name, value string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, value)
}

// ParseTimeZone reads a value of the TimeZone setting: a zone, hours east, or INTERVAL '…'.
func ParseTimeZone(value string) (*Zone, error) {
	invalid := invalidSetting("TimeZone", value)
	hours, err := strconv.ParseFloat(strings.TrimLeft(value, " "), 64)
	seconds := hours * 3600
	if quoted, ok := strings.CutPrefix(strings.ToLower(value), "interval"); ok {
		parts := strings.Split(strings.TrimLeft(quoted, " "), "'")
		if len(parts) != 3 || parts[0] != "" || parts[2] != "" {
			return nil, invalid
		}
		iv, err := new(Settings).ParseInterval(parts[1], AllFields)
		switch {
		case err != nil:
			return nil, err
		case iv.Months != 0:
			return nil, invalid.WithDetail("Cannot specify months in time zone interval.")
		case iv.Days != 0:
			return nil, invalid.WithDetail("Cannot specify days in time zone interval.")
		}
		seconds = float64(iv.Micros / MicrosPerSecond)
	} else if err != nil {
		zone := LookupZone(value)
		if zone == nil {
			return nil, invalid
		}
		if zone.At(0).Offset%60 != 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `time zone "%s" appears to use leap seconds`, value).
				WithDetail("PostgreSQL does not support leap seconds.")
		}
		return zone, nil
	}
	if math.IsNaN(seconds) || math.Abs(seconds) >= 7*SecondsPerDay {
		return nil, invalid.WithDetail("UTC timezone offset is out of range.")
	}
	return FixedZone(int64(seconds)), nil
}

// DateStyle is the setting of that name.
type DateStyle struct {
	Output OutputStyle
	Order  FieldOrder
}

// OutputStyle says how dates and timestamps are written.
type OutputStyle uint8

// The output styles.
const (
	ISO OutputStyle = iota
	SQL
	Postgres
	German
)

// FieldOrder says how an ambiguous date is read.
type FieldOrder uint8

// The field orders.
const (
	MDY FieldOrder = iota
	DMY
	YMD
)

func (d DateStyle) String() string {
	return [...]string{"ISO", "SQL", "Postgres", "German"}[d.Output] + ", " + [...]string{"MDY", "DMY", "YMD"}[d.Order]
}

// ParseDateStyle reads a value of the DateStyle setting. What it leaves out stays as in current.
func ParseDateStyle(value string, current DateStyle) (DateStyle, error) {
	if strings.TrimSpace(value) == "" {
		return current, nil
	}
	invalid := invalidSetting("DateStyle", value)
	var outputs []OutputStyle
	var orders []FieldOrder
	for word := range strings.SplitSeq(strings.ToLower(value), ",") {
		word = strings.Trim(strings.TrimSpace(word), `"`)
		switch {
		case word == "" || strings.ContainsAny(word, " \t\n"):
			return current, invalid.WithDetail("List syntax is invalid.")
		case word == "iso":
			outputs = append(outputs, ISO)
		case word == "sql":
			outputs = append(outputs, SQL)
		case strings.HasPrefix(word, "postgres"):
			outputs = append(outputs, Postgres)
		case word == "german":
			outputs, current.Order = append(outputs, German), DMY
		case word == "ymd":
			orders = append(orders, YMD)
		case word == "dmy" || strings.HasPrefix(word, "euro"):
			orders = append(orders, DMY)
		case word == "mdy" || word == "us" || strings.HasPrefix(word, "noneuro"):
			orders = append(orders, MDY)
		case word == "default":
			current = DateStyle{}
		default:
			return current, invalid.WithDetail(`Unrecognized key word: "%s".`, word)
		}
	}
	if outputs, orders = slices.Compact(outputs), slices.Compact(orders); len(outputs) > 1 || len(orders) > 1 {
		return current, invalid.WithDetail(`Conflicting "DateStyle" specifications.`)
	}
	return DateStyle{append(outputs, current.Output)[0], append(orders, current.Order)[0]}, nil
}

// IntervalStyle is the setting of that name.
type IntervalStyle uint8

// The interval styles.
const (
	IntervalPostgres IntervalStyle = iota
	IntervalVerbose
	IntervalSQL
	IntervalISO
)

var intervalStyles = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}

func (s IntervalStyle) String() string { return intervalStyles[s] }

// ParseIntervalStyle reads a value of the IntervalStyle setting.
func ParseIntervalStyle(value string) (IntervalStyle, error) {
	if i := slices.Index(intervalStyles, strings.ToLower(value)); i >= 0 {
		return IntervalStyle(i), nil
	}
	return 0, invalidSetting("IntervalStyle", value).WithHint("Available values: %s.", strings.Join(intervalStyles, ", "))
}
