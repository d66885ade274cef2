package format

import (
	"cmp"
	"math"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
)

func readDate(c *function.Call, row int, template *timeTemplate) error {
	s := newTimeScanner(c, row, template)
	date, _, err := s.read()
	if err != nil {
		return err
	} else if !datetime.ValidDate(date) {
		return pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, s.text)
	}
	c.Out.AppendInt(date)
	return nil
}

func readTimestamp(c *function.Call, row int, template *timeTemplate) error {
	s := newTimeScanner(c, row, template)
	date, micros, err := s.read()
	if err != nil {
		return err
	}
	ts, ok := datetime.Join(date, micros)
	offset := s.zoneSign * (s.zoneHour*3600 + s.zoneMinute*60)
	if s.zoneSign == 0 && s.zone != nil {
		offset = s.zone.OffsetOfLocal(ts)
	} else if s.zoneSign == 0 {
		offset = c.Env.Time.TimeZone().OffsetOfLocal(ts)
	}
	if ts -= offset * datetime.MicrosPerSecond; !ok || !datetime.ValidTimestamp(ts) {
		return datetime.ErrTimestampRange
	}
	c.Out.AppendInt(datetime.RoundMicros(ts, cmp.Or(s.decimals, 6)))
	return nil
}

func newTimeScanner(c *function.Call, row int, template *timeTemplate) timeScanner {
	text := function.BorrowString(c.Args[0], row)
	return timeScanner{settings: &c.Env.Time, text: text, rest: text, nodes: template.nodes}
}

func (s *timeScanner) require(inRange bool) {
	if !inRange {
		s.fail(pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, s.text))
	}
}

func (s *timeScanner) read() (date, micros int64, err error) {
	s.scan()
	hour := cmp.Or(s.hour, s.secondOfDay/3600)
	if s.twelveHour {
		if hour < 1 || hour > 12 {
			s.fail(badInput(`hour "%d" is invalid for the 12-hour clock`, hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12."))
		}
		hour = hour%12 + 12*s.pm
	}
	date = s.date()
	minute, second := cmp.Or(s.minute, s.secondOfDay/60%60), cmp.Or(s.second, s.secondOfDay%60)
	micro := s.milli*1000 + s.micro
	s.require(uint64(hour) < 24 && uint64(minute) < 60 && uint64(second) < 60 && uint64(micro) < datetime.MicrosPerSecond)
	if s.zoneSign != 0 && (uint64(s.zoneHour)*3600 >= datetime.OffsetLimit || uint64(s.zoneMinute) > 59) {
		s.fail(pgerr.New(pgerr.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, s.text))
	}
	return date, (hour*3600+minute*60+second)*datetime.MicrosPerSecond + micro, s.err
}

// fullYear combines the year, the century and the era into an astronomical year.
func (s *timeScanner) fullYear() int64 {
	sign := 1 - 2*s.bc
	year, century := s.year*sign, s.century*sign
	switch short := s.year % 100; {
	case century == 0 || year != 0 && s.yearDigits > 2:
		return year - year>>63
	case century > 0 && year == 0:
		return (century-1)*100 + 1
	case century > 0 && short == 0:
		return century * 100
	case century > 0:
		return (century-1)*100 + short
	case short == 0:
		return century*100 + 1
	default:
		return (century+1)*100 - short + 1
	}
}

func (s *timeScanner) date() int64 {
	year, month, day := s.fullYear(), int64(1), int64(1)
	s.require(max(year, -year) <= math.MaxInt32)
	if s.julian != 0 {
		year, month, day = datetime.Civil(s.julian - datetime.JulianEpoch)
	}
	if s.week != 0 && s.iso {
		date := datetime.DateOfISOWeek(year, s.week)
		if s.weekday > 1 {
			date += s.weekday - 2
		} else if s.weekday != 0 {
			date += 6
		}
		year, month, day = datetime.Civil(date)
	} else if s.week != 0 {
		s.dayOfYear = (s.week-1)*7 + 1
	}
	if s.weekOfMonth != 0 {
		s.day = (s.weekOfMonth-1)*7 + 1
	}
	month, day = cmp.Or(s.month, month), cmp.Or(s.day, day)
	if s.dayOfYear != 0 && (month <= 1 || day <= 1) {
		if year == 0 && s.bc == 0 {
			s.fail(badInput("cannot calculate day of year without year information"))
		}
		if s.iso {
			return datetime.DateOfISOWeek(year, 1) + s.dayOfYear - 1
		}
		sameYear, itsMonth, itsDay := datetime.Civil(datetime.DateOf(year, 1, s.dayOfYear))
		s.require(sameYear == year)
		if month <= 1 {
			month = itsMonth
		}
		if day <= 1 {
			day = itsDay
		}
	}
	longest := datetime.DaysInMonth(year, month)
	if s.year == 0 && s.century == 0 && s.julian == 0 { // Without a year, excess days run on.
		longest = 31
	}
	s.require(month >= 1 && month <= 12 && day >= 1 && day <= longest)
	return datetime.DateOf(year, month, day)
}
