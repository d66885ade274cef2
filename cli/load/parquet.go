package load

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
)

// parquetFile is a Parquet file whose columns are neither nested nor repeated.
type parquetFile struct {
	in       *input
	file     *parquet.File
	fields   []column
	spellers []speller
}

// speller appends a value that is not NULL in COPY's text format.
type speller func(dst []byte, v parquet.Value) []byte

// damaged turns the library's panics, which malformed files can cause, into errors.
func damaged(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("the Parquet data is damaged: %v", value)
	}
}

func openParquet(in *input, table *table) (_ *parquetFile, err error) {
	defer damaged(&err)
	f := &parquetFile{in: in}
	if f.file, err = parquet.OpenFile(in.file, in.size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true)); err != nil {
		return nil, fmt.Errorf("the Parquet data is damaged or incomplete: %w", err)
	}
	var headers []string
	for i, field := range f.file.Schema().Fields() {
		if !field.Leaf() || field.Repeated() {
			return nil, fmt.Errorf("column %q is a list, a map or a structure, and only flat Parquet columns are supported", field.Name())
		}
		c, spell := parquetColumn(field.Type())
		// The library's schema drops this annotation. The columns so far are flat, and follow the root.
		if _, isHalf := f.file.Metadata().Schema[1+i].LogicalType.Value.(*format.Float16Type); isHalf {
			c, spell = column{sqlType: "real"}, spellHalf
		}
		if spell == nil {
			return nil, fmt.Errorf("column %q has the Parquet type %s, which is not supported", field.Name(), field.Type())
		}
		headers, f.fields, f.spellers = append(headers, field.Name()), append(f.fields, c), append(f.spellers, spell)
	}
	if len(headers) == 0 {
		return nil, errors.New("it has no columns")
	}
	for i, name := range columnNames(headers) {
		if f.fields[i].name = name; !table.exists {
			continue
		}
		target, err := table.match(name)
		if err != nil {
			return nil, err
		}
		if holds := momentTypes[target.sqlType]; holds != 0 && momentTypes[f.fields[i].sqlType]&^holds != 0 {
			return nil, lossy(target, f.fields[i].sqlType)
		}
		f.fields[i].name, f.fields[i].sqlType = target.name, target.sqlType
	}
	return f, nil
}

func (f *parquetFile) describe() string { return "Parquet" }

func (f *parquetFile) columns() []column { return f.fields }

func (f *parquetFile) copyTo(w io.Writer) (err error) {
	defer damaged(&err)
	f.in.activity = "Loading"
	var done int64
	for _, group := range f.file.RowGroups() {
		if group.NumRows() == 0 {
			continue // It may have no pages, which the library takes for damage.
		}
		if err := f.copyGroup(w, group, done); err != nil {
			return err
		}
		done += group.NumRows()
	}
	if done != f.file.NumRows() {
		return fmt.Errorf("the Parquet data is damaged: it has %d of %d rows", done, f.file.NumRows())
	}
	return nil
}

// copyGroup writes the rows of a row group, which come after some others.
func (f *parquetFile) copyGroup(w io.Writer, group parquet.RowGroup, before int64) (err error) {
	reader := group.Rows()
	defer func() { err = errors.Join(err, reader.Close()) }()
	rows := make([]parquet.Row, 1024)
	var lines []byte
	for done := int64(0); f.in.ctx.Err() == nil; {
		n, readErr := reader.ReadRows(rows)
		lines = lines[:0]
		for _, row := range rows[:n] {
			lines = f.appendRow(lines, row)
		}
		if _, err := w.Write(lines); err != nil {
			return err
		}
		done += int64(n)
		switch {
		case errors.Is(readErr, io.EOF) && done == group.NumRows():
			return nil
		case readErr != nil:
			return fmt.Errorf("the Parquet data is damaged after row %d: %w", before+done, readErr)
		case n == 0 || done > group.NumRows():
			return fmt.Errorf("the Parquet data is damaged after row %d", before+done)
		}
		f.in.showProgress(before+done, f.file.NumRows())
	}
	return f.in.ctx.Err()
}

func (f *parquetFile) appendRow(line []byte, row parquet.Row) []byte {
	for i, spell := range f.spellers {
		if row[i].IsNull() {
			line = append(line, null+"\t"...)
		} else {
			line = append(spell(line, row[i]), '\t')
		}
	}
	line[len(line)-1] = '\n'
	return line
}

// spellHalf writes an IEEE 754 number of 16 bits, which a real holds exactly.
func spellHalf(dst []byte, v parquet.Value) []byte {
	const fractionBits, bias, special = 10, 15, 31
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent, fraction := int(bits>>fractionBits&special), float64(bits&(1<<fractionBits-1))
	var value float64
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent != special:
		value = math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	case fraction == 0:
		value = math.Inf(1)
	default:
		value = math.NaN()
	}
	if bits>>15 == 1 {
		value = -value
	}
	return strconv.AppendFloat(dst, value, 'g', -1, 32)
}

func signed(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func spellInt(dst []byte, v parquet.Value) []byte { return strconv.AppendInt(dst, signed(v), 10) }

func spellText(dst []byte, v parquet.Value) []byte { return appendEscaped(dst, string(v.ByteArray())) }

const roundedNote = "nanoseconds are cut to microseconds"

var isoSettings datetime.Settings

// parquetColumn returns no speller for a type that has no counterpart.
func parquetColumn(t parquet.Type) (column, speller) {
	if converted := t.ConvertedType(); converted != nil && *converted == deprecated.Interval {
		return column{sqlType: "interval"}, func(dst []byte, v parquet.Value) []byte {
			word := func(i int) uint32 { return binary.LittleEndian.Uint32(v.ByteArray()[4*i:]) }
			return fmt.Appendf(dst, "%d mons %d days %d ms", word(0), word(1), word(2))
		}
	}
	if t.LogicalType() == nil || t.LogicalType().Value == nil {
		return physicalColumn(t.Kind())
	}
	switch logical := t.LogicalType().Value.(type) {
	case *format.StringType, *format.EnumType, *format.NullType:
		return column{sqlType: "text"}, spellText
	case *format.JsonType:
		return column{sqlType: "json"}, spellText
	case *format.UUIDType:
		return column{sqlType: "uuid"}, func(dst []byte, v parquet.Value) []byte { return hex.AppendEncode(dst, v.ByteArray()) }
	case *format.IntType:
		return integerColumn(logical)
	case *format.DecimalType:
		return column{sqlType: fmt.Sprintf("numeric(%d,%d)", logical.Precision, logical.Scale)},
			func(dst []byte, v parquet.Value) []byte { return decimal(v, logical.Scale).Append(dst) }
	case *format.DateType:
		return column{sqlType: "date"}, func(dst []byte, v parquet.Value) []byte {
			if days := signed(v); max(days, -days) == datetime.DateInfinity { // As DuckDB writes them.
				return isoSettings.AppendDate(dst, days+days>>63)
			}
			return isoSettings.AppendDate(dst, signed(v)+datetime.UnixEpoch)
		}
	case *format.TimeType:
		micros, note := inMicros(logical.Unit)
		return column{sqlType: "time", note: note}, func(dst []byte, v parquet.Value) []byte {
			return datetime.AppendTime(dst, micros(signed(v)))
		}
	case *format.TimestampType:
		return timestampColumn(logical)
	default:
		return column{}, nil
	}
}

func physicalColumn(kind parquet.Kind) (column, speller) {
	switch kind {
	case parquet.Boolean:
		return column{sqlType: "boolean"}, func(dst []byte, v parquet.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }
	case parquet.Int32:
		return column{sqlType: "integer"}, spellInt
	case parquet.Int64:
		return column{sqlType: "bigint"}, spellInt
	case parquet.Int96: // Spark's timestamp: nanoseconds of the day, and the Julian day.
		return column{sqlType: "timestamp", note: roundedNote}, func(dst []byte, v parquet.Value) []byte {
			words := v.Int96()
			micros := (int64(words[1])<<32 | int64(words[0])) / 1000
			return isoSettings.AppendTimestamp(dst, (int64(words[2])-datetime.JulianEpoch)*datetime.MicrosPerDay+micros)
		}
	case parquet.Float:
		return column{sqlType: "real"}, func(dst []byte, v parquet.Value) []byte {
			return strconv.AppendFloat(dst, float64(v.Float()), 'g', -1, 32)
		}
	case parquet.Double:
		return column{sqlType: "double precision"}, func(dst []byte, v parquet.Value) []byte {
			return strconv.AppendFloat(dst, v.Double(), 'g', -1, 64)
		}
	default:
		return column{sqlType: "bytea"}, func(dst []byte, v parquet.Value) []byte {
			return hex.AppendEncode(append(dst, `\\x`...), v.ByteArray())
		}
	}
}

func integerColumn(t *format.IntType) (column, speller) {
	bits, spell := int(t.BitWidth), speller(spellInt)
	if !t.IsSigned {
		bits, spell = bits+1, func(dst []byte, v parquet.Value) []byte {
			return strconv.AppendUint(dst, v.Uint64()&(1<<uint8(t.BitWidth)-1), 10)
		}
	}
	switch {
	case bits <= 16:
		return column{sqlType: "smallint"}, spell
	case bits <= 32:
		return column{sqlType: "integer"}, spell
	case bits <= 64:
		return column{sqlType: "bigint"}, spell
	default:
		return column{sqlType: "numeric(20,0)"}, spell
	}
}

func decimal(v parquet.Value, scale int32) numeric.Value {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return numeric.FromScaled(signed(v), scale)
	}
	data := v.ByteArray() // Two's complement, big-endian.
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return numeric.FromBig(n, scale)
}

func inMicros(unit format.TimeUnit) (convert func(int64) int64, note string) {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		const most = datetime.Infinity / 1000
		return func(n int64) int64 {
			if n > most || n < -most {
				return -most * 1000 // The server refuses this, where a wrapped product might pass.
			}
			return n * 1000
		}, ""
	case *format.NanoSeconds:
		return func(n int64) int64 { micros, _ := datetime.FloorDiv(n, 1000); return micros }, roundedNote
	default:
		return func(n int64) int64 { return n }, ""
	}
}

func timestampColumn(t *format.TimestampType) (column, speller) {
	micros, note := inMicros(t.Unit)
	c, write := column{sqlType: "timestamp", note: note}, isoSettings.AppendTimestamp
	if t.IsAdjustedToUTC {
		c.sqlType, write = "timestamptz", isoSettings.AppendTimestampTZ
	}
	return c, func(dst []byte, v parquet.Value) []byte {
		n := v.Int64()
		if max(n, -n) == datetime.Infinity { // As DuckDB writes them.
			return write(dst, n+n>>63)
		}
		return write(dst, max(micros(n), datetime.MinusInfinity/2)+datetime.UnixEpoch*datetime.MicrosPerDay)
	}
}
