package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/vector"
)

// timeUnit is a number of nanoseconds.
type timeUnit int64

const (
	nanoseconds  timeUnit = 1
	microseconds timeUnit = 1e3
	milliseconds timeUnit = 1e6
	seconds      timeUnit = 1e9
)

// unixMicros is the timestamp of 1970-01-01, from which Parquet counts.
const unixMicros = datetime.UnixEpoch * datetime.MicrosPerDay

func unitOf(unit format.TimeUnit) timeUnit {
	require(unit.Value != nil, "a column has no known unit of time")
	return timeUnit(unit.Value.Duration())
}

// micros converts a count, rounding down.
func (u timeUnit) micros(count int64) (_ int64, fits bool) {
	switch u {
	case microseconds:
		return count, true
	case nanoseconds:
		micros, _ := datetime.FloorDiv(count, 1000)
		return micros, true
	}
	const limit = math.MaxInt64 / 1000
	if u == seconds {
		return count * 1e6, count >= -limit/1000 && count <= limit/1000
	}
	return count * 1000, count >= -limit && count <= limit
}

// Parquet has no infinite dates or timestamps. DuckDB writes the largest integer and its negative.

func decodeDates(src []byte, n int, out *vector.Vector) ([]byte, error) {
	rest, err := decodeInt32s(src, n, out)
	for i, days := range out.Ints {
		switch date := days + datetime.UnixEpoch; {
		case datetime.ValidDate(date):
			out.Ints[i] = date
		case days == -datetime.DateInfinity:
			out.Ints[i] = datetime.DateMinusInfinity
		case days != datetime.DateInfinity:
			return nil, datetime.ErrDateRange
		}
	}
	return rest, err
}

func timestamps(unit timeUnit) plainDecoder {
	// Within this many microseconds of 1970, some 4,500 years, every timestamp is valid.
	const usual = 1 << 57
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		rest, err := decodeInt64s(src, n, out)
		ints := out.Ints
		for i, count := range ints {
			if unit == microseconds && uint64(count+usual) < 2*usual {
				ints[i] = count + unixMicros
				continue
			}
			switch micros, fits := unit.micros(count); {
			case count == datetime.Infinity:
			case count == -datetime.Infinity:
				ints[i] = datetime.MinusInfinity
			case fits && micros > datetime.MinusInfinity/2 && datetime.ValidTimestamp(micros+unixMicros):
				ints[i] = micros + unixMicros
			default:
				return nil, datetime.ErrTimestampRange
			}
		}
		return rest, err
	}
}

// decodeInt96s reads the timestamps of Spark and Impala: nanoseconds of the day, and the Julian day.
func decodeInt96s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 12)
	out.Resize(n)
	for i := range out.Ints {
		micros, _ := nanoseconds.micros(int64(binary.LittleEndian.Uint64(src[12*i:])))
		days, micros := datetime.FloorDiv(micros, datetime.MicrosPerDay)
		days += int64(int32(binary.LittleEndian.Uint32(src[12*i+8:]))) - datetime.JulianEpoch
		ts, ok := datetime.Join(days, micros)
		if !ok || !datetime.ValidTimestamp(ts) {
			return nil, datetime.ErrTimestampRange
		}
		out.Ints[i] = ts
	}
	return rest, nil
}

func times(integers plainDecoder, unit timeUnit) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		rest, err := integers(src, n, out)
		for i, count := range out.Ints {
			micros, fits := unit.micros(count)
			if !fits || micros < 0 || micros > datetime.MicrosPerDay {
				return nil, errOutOfRange
			}
			out.Ints[i] = micros
		}
		return rest, err
	}
}

func durations(unit timeUnit) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		src, rest := cut(src, n, 8)
		out.Resize(n)
		for i := range out.Intervals {
			micros, fits := unit.micros(int64(binary.LittleEndian.Uint64(src[8*i:])))
			if !fits {
				return nil, datetime.ErrIntervalRange
			}
			out.Intervals[i] = datetime.Interval{Micros: micros}
		}
		return rest, nil
	}
}

// intervalBytes holds months, days and milliseconds, none of them signed.
const intervalBytes = 12

func decodeIntervals(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, intervalBytes)
	out.Resize(n)
	for i := range out.Intervals {
		part := func(j int) int64 { return int64(binary.LittleEndian.Uint32(src[intervalBytes*i+4*j:])) }
		value, err := datetime.MakeInterval(part(0), part(1), part(2)*1000)
		if err != nil {
			return nil, err
		}
		out.Intervals[i] = value
	}
	return rest, nil
}
