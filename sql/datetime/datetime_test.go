package datetime

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for range 50_000 {
		date := minDate + rand.Int64N(4_000_000)
		want := time.Date(2000, 1, 1+int(date), 0, 0, 0, 0, time.UTC)
		year, month, day := Civil(date)
		isoYear, week := ISOWeek(date)
		wantYear, wantWeek := want.ISOWeek()
		got := [...]int64{year, month, day, Weekday(date), isoYear, week, DateOf(year, month, day)}
		if got != [...]int64{int64(want.Year()), int64(want.Month()), int64(want.Day()), int64(want.Weekday()), int64(wantYear), int64(wantWeek), date} {
			t.Fatalf("%v: got %v", want, got)
		}
	}
}

func TestZonesAgreeWithPackageTime(t *testing.T) {
	for _, name := range ZoneNames() {
		location, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		zone := LookupZone(name)
		for range 100 {
			at := time.Date(1850, 1, rand.IntN(450_000), rand.IntN(24), 0, 0, 0, time.UTC).In(location)
			abbreviation, offset := at.Zone()
			if got := zone.At(FromTime(at)); got.Offset != int64(offset) || got.Abbreviation != abbreviation {
				t.Fatalf("%s at %v: got %v", name, at, got)
			}
		}
	}
}

func TestTimeTZOrdersByInstantThenEastToWest(t *testing.T) {
	previous := int64(MinusInfinity)
	for _, text := range []string{"00:00+15:59", "00:00+01", "13:00+01", "12:00+00", "11:00-01", "12:00:00.000001+00", "24:00-15:59"} {
		micros, offset, err := new(Settings).ParseTimeTZ(text)
		packed := PackTimeTZ(micros, offset)
		if gotMicros, gotOffset := UnpackTimeTZ(packed); err != nil || packed <= previous || gotMicros != micros || gotOffset != offset {
			t.Errorf("%s: packed %d after %d, error %v", text, packed, previous, err)
		}
		previous = packed
	}
}

// The packed form is stored, so it may never change.
func TestTimeTZStoredForm(t *testing.T) {
	if got := PackTimeTZ(12*MicrosPerHour, 3600); got != 83_047_219_201_044_976 {
		t.Errorf("12:00+01 is stored as %d", got)
	}
}

func TestISOFormsDoNotAllocate(t *testing.T) {
	s := Settings{Zone: LookupZone("Europe/Paris")}
	buffer := make([]byte, 0, 64)
	allocations := testing.AllocsPerRun(10, func() {
		ts, _ := s.ParseTimestampTZ("2024-07-25T10:11:12.5-03:30")
		buffer = s.AppendTimestampTZ(buffer[:0], ts)
	})
	if allocations != 0 || string(buffer) != "2024-07-25 15:41:12.5+02" {
		t.Errorf("got %s with %v allocations", buffer, allocations)
	}
}

// FuzzParse checks that whatever is accepted reads back from its own text, in every style, and
// that the fast path agrees with the general one.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"2024-03-31 02:30:00", "2024-02-29T23:59:59.999999+05:30", "Jan 8 99 BC 4:05 pm EST", "J2451187.5", "19990108 t040506-08",
		"1 year -2 mons 3.5 days 04:05:06.7 ago", "P1Y2M3DT4H5M6.5S", "-1-2 +3 -4:05", "10:00 utc+3", "infinity",
	} {
		f.Add(seed, uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, style uint8) {
		s := Settings{Zone: LookupZone("Europe/Paris"), IntervalStyle: IntervalStyle(style % 4)}
		s.DateStyle.Order = FieldOrder(style % 3)
		ts, err := s.ParseTimestampTZ(text)
		if general, generalErr := s.readTimestamp(text, "", true); ts != general || (err == nil) != (generalErr == nil) {
			t.Errorf("fast path gives %d, %v; general one %d, %v", ts, err, general, generalErr)
		}
		if again, _ := s.ParseTimestampTZ(string(s.AppendTimestampTZ(nil, ts))); again != ts {
			t.Errorf("timestamptz %d reads back as %d", ts, again)
		}
		date, _ := s.ParseDate(text)
		if again, _ := s.ParseDate(string(s.AppendDate(nil, date))); again != date {
			t.Errorf("date %d reads back as %d", date, again)
		}
		micros, _, _ := s.ParseTimeTZ(text)
		if again, _ := s.ParseTime(string(AppendTime(nil, micros))); again != micros {
			t.Errorf("time %d reads back as %d", micros, again)
		}
		iv, _ := s.ParseInterval(text, AllFields)
		if _, err := iv.Negate(); err != nil {
			return // As in PostgreSQL, the most negative parts do not read back in every style.
		}
		if again, _ := s.ParseInterval(string(s.AppendInterval(nil, iv)), AllFields); again != iv {
			t.Errorf("interval %v reads back as %v", iv, again)
		}
	})
}

func BenchmarkISOTimestamp(b *testing.B) {
	const text, layout = "2024-07-25 10:11:12.5+02", "2006-01-02 15:04:05.999999-07"
	var buffer []byte
	b.Run("oriel", func(b *testing.B) {
		var s Settings
		for b.Loop() {
			ts, _ := s.ParseTimestampTZ(text)
			buffer = s.AppendTimestampTZ(buffer[:0], ts)
		}
	})
	b.Run("package time", func(b *testing.B) {
		for b.Loop() {
			ts, _ := time.Parse(layout, text)
			buffer = ts.UTC().AppendFormat(buffer[:0], layout)
		}
	})
}
