package timeseries

import (
	"math"

	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Buckets divides the values of a type into ranges, each of which is named by its start.
// Dates are bucketed as their midnights, and times with a zone by the clocks of that zone.
type Buckets struct {
	of *types.Type
	// width is in units of an integer, in microseconds or, if inMonths is set, in months.
	width    int64
	inMonths bool
	// phase, in the same units, is where some bucket starts. It is less than width.
	phase int64
	// offset moves all buckets, unless it is a part of phase already.
	offset datetime.Interval
	zone   *datetime.Zone
}

// firstMonday is the origin from which buckets count by default. Months count from that month.
const firstMonday = 2 * datetime.MicrosPerDay

var (
	errWidth      = pgerr.New(pgerr.InvalidParameterValue, "the width of a bucket must be finite and greater than zero")
	errOrigin     = pgerr.New(pgerr.InvalidParameterValue, "the origin and the offset of buckets must be finite")
	errMixedWidth = pgerr.New(pgerr.FeatureNotSupported, "the width of a bucket cannot mix months with days or time")
)

// NewBuckets returns the buckets that one row of the arguments of a bucketing function describes,
// or nil if one that is required is NULL. It does not read the time itself.
func NewBuckets(env *types.Env, f *function.Function, args []*vector.Vector, row int) (*Buckets, error) {
	b := &Buckets{of: f.Result}
	var origin, offset *vector.Vector
	for i, name := range f.ArgNames {
		switch {
		case name == timeName:
		case args[i].IsNull(row):
			if i < len(f.Args)-len(f.Defaults) {
				return nil, nil
			}
		case name == originName:
			origin = args[i]
		case name == offsetName:
			offset = args[i]
		case name == zoneName:
			zone, err := env.Time.ZoneNamed(args[i].Text(row))
			if err != nil {
				return nil, err
			}
			b.zone = zone.Zone()
		}
	}
	var err error
	if b.ofIntegers() {
		b.width = args[0].Ints[row]
		if b.width <= 0 {
			return nil, errWidth
		}
		if offset != nil {
			b.phase = floorMod(offset.Ints[row], b.width)
		}
	} else {
		err = b.setCalendar(args[0].Intervals[row], origin, offset, row)
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Buckets) ofIntegers() bool { return b.of.Category == types.CategoryNumeric }

func (b *Buckets) setCalendar(width datetime.Interval, origin, offset *vector.Vector, row int) (err error) {
	b.inMonths, b.width = width.Months != 0, int64(width.Months)
	switch {
	case !width.IsFinite() || width.Sign() <= 0:
		return errWidth
	case b.inMonths && (width.Days != 0 || width.Micros != 0):
		return errMixedWidth
	case !b.inMonths:
		days, micros := width.Span()
		if days >= math.MaxInt64/datetime.MicrosPerDay {
			return datetime.ErrIntervalRange
		}
		b.width = days*datetime.MicrosPerDay + micros
	}
	start := int64(firstMonday)
	if origin != nil {
		if !b.IsFinite(origin.Ints[row]) {
			return errOrigin
		}
		start, err = b.toClock(origin.Ints[row])
	}
	if b.inMonths {
		start = monthOf(start)
	}
	b.phase = floorMod(start, b.width)
	if offset != nil {
		b.offset = offset.Intervals[row]
	}
	if !b.offset.IsFinite() {
		return errOrigin
	}
	if !b.inMonths && b.offset.Months == 0 && b.offset.Days == 0 {
		b.phase = floorMod(b.phase-b.width+floorMod(b.offset.Micros, b.width), b.width)
		b.offset.Micros = 0
	}
	return err
}

func floorMod(n, modulus int64) int64 {
	_, remainder := datetime.FloorDiv(n, modulus)
	return remainder
}

// monthOf counts the months from the year 0 to a timestamp.
func monthOf(clock int64) int64 {
	date, _ := datetime.Split(clock)
	year, month, _ := datetime.Civil(date)
	return 12*year + month - 1
}

// IsFinite reports whether a value is not one of the infinities of its type.
func (b *Buckets) IsFinite(value int64) bool {
	if b.of == types.Date {
		return datetime.IsFiniteDate(value)
	}
	return b.ofIntegers() || datetime.IsFinite(value)
}

// toClock returns a finite date or time as a timestamp without a zone.
func (b *Buckets) toClock(value int64) (int64, error) {
	switch {
	case b.of == types.Date:
		return datetime.UTC.Midnight(value)
	case b.zone != nil:
		return b.zone.ToLocal(value)
	}
	return value, nil
}

// excess returns how far a number of units lies beyond the start of its bucket.
func (b *Buckets) excess(n int64) int64 {
	excess := floorMod(n, b.width) - b.phase
	if excess < 0 {
		excess += b.width
	}
	return excess
}

// Floor returns the bucket of a value. An infinite one is its own.
func (b *Buckets) Floor(value int64) (int64, error) {
	switch {
	case b.ofIntegers():
		start := value - b.excess(value)
		if start > value || !fits(start, b.of) {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", b.of)
		}
		return start, nil
	case !b.IsFinite(value):
		return value, nil
	}
	clock, err := b.toClock(value)
	if err != nil {
		return 0, err
	}
	start, err := b.floorClock(clock)
	switch {
	case err != nil:
		return 0, err
	case b.of == types.Date:
		return datetime.UTC.Date(start), nil
	case b.zone == nil:
		return start, nil
	}
	instant, err := b.zone.FromLocal(start)
	if instant > value { // The clocks show the start twice, and the value is before the second time.
		instant = value - (clock - start)
	}
	return instant, err
}

func (b *Buckets) floorClock(clock int64) (_ int64, err error) {
	isMoved := b.offset != datetime.Interval{}
	if isMoved {
		clock, err = datetime.UTC.SubInterval(clock, b.offset)
		if err != nil {
			return 0, err
		}
	}
	start := clock - b.excess(clock)
	if b.inMonths {
		month := monthOf(clock)
		year, index := datetime.FloorDiv(month-b.excess(month), 12)
		start, err = datetime.UTC.Instant(datetime.DateOf(year, index+1, 1), 0)
	}
	switch {
	case err != nil || start > clock || !datetime.ValidTimestamp(start):
		return 0, datetime.ErrTimestampRange
	case isMoved:
		return datetime.UTC.AddInterval(start, b.offset)
	}
	return start, nil
}

// floorAll sets out to the bucket of each value that is not NULL.
func (b *Buckets) floorAll(out, values []int64, nulls []bool) (err error) {
	isEven := b.of != types.Date && b.zone == nil && !b.inMonths && b.offset == datetime.Interval{}
	if isEven && b.floorEvenly(out, values, nulls) {
		return nil
	}
	for row, value := range values {
		switch {
		case nulls != nil && nulls[row]:
		case row > 0 && value == values[row-1] && (nulls == nil || !nulls[row-1]):
			out[row] = out[row-1]
		default:
			out[row], err = b.Floor(value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// floorEvenly is floorAll for buckets of one width. If the least and the greatest value are finite and have
// buckets, then so have all, and no row needs a check. It reports whether that was so.
func (b *Buckets) floorEvenly(out, values []int64, nulls []bool) bool {
	least, greatest, _ := (&simd.Column{Words: values, Nulls: nulls}).Range()
	first, firstErr := b.Floor(least)
	last, lastErr := b.Floor(greatest)
	if firstErr != nil || lastErr != nil || !b.IsFinite(least) || !b.IsFinite(greatest) {
		return false
	}
	if first == last { // As it mostly is for rows that come in the order of their times.
		simd.Progression(out, first, 0)
		return true
	}
	for row, value := range values {
		out[row] = value - int64(uint64(value-first)%uint64(b.width))
	}
	return true
}

// CheckSteps refuses buckets that Next cannot step through.
func (b *Buckets) CheckSteps() error {
	if b.of == types.Date && !b.inMonths && b.width%datetime.MicrosPerDay != 0 {
		return pgerr.New(pgerr.InvalidParameterValue, "the width of a bucket of dates must be whole days")
	}
	return nil
}

// Next returns the bucket after one, for buckets that have no offset. It fails at the end of the type's range.
func (b *Buckets) Next(start int64) (next int64, ok bool) {
	if b.ofIntegers() {
		next = start + b.width
		return next, next > start && fits(next, b.of)
	}
	step := datetime.Interval{Micros: b.width}
	if b.inMonths {
		step = datetime.Interval{Months: int32(b.width)}
	}
	clock, err := b.toClock(start)
	if err == nil {
		clock, err = b.floorClock(clock) // A start that the clocks skip has been moved forward.
	}
	if err == nil {
		next, err = datetime.UTC.AddInterval(clock, step)
	}
	switch {
	case err != nil:
		return 0, false
	case b.of == types.Date:
		return datetime.UTC.Date(next), true
	case b.zone == nil:
		return next, true
	}
	return b.nextInZone(start, next)
}

// nextInZone returns the bucket after start, given the time that the clocks show at the next border.
// Where they are set back, another bucket may begin before that.
func (b *Buckets) nextInZone(start, border int64) (int64, bool) {
	next, err := b.zone.FromLocal(border)
	if err == nil {
		next, err = b.Floor(next)
	}
	for err == nil {
		var before int64
		before, err = b.Floor(next - 1)
		if before <= start {
			break
		}
		next = before
	}
	return next, err == nil && next > start
}

// fits reports whether a type of integer, date or time has a finite value.
func fits(n int64, t *types.Type) bool {
	switch t {
	case types.Int2:
		return n == int64(int16(n))
	case types.Int4:
		return n == int64(int32(n))
	case types.Date:
		return datetime.ValidDate(n)
	case types.Time:
		return 0 <= n && n <= datetime.MicrosPerDay
	case types.Timestamp, types.TimestampTZ:
		return datetime.ValidTimestamp(n)
	}
	return true
}
