package load

import (
	"bytes"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func parquetOf[T any](t testing.TB, rows ...T) string {
	var data bytes.Buffer
	must(t, parquet.Write(&data, rows))
	return data.String()
}

func TestParquet(t *testing.T) {
	type row struct {
		Count uint64
		Note  *string
		Price int64     `parquet:",decimal(2:12)"`
		Day   int32     `parquet:",date"`
		At    time.Time `parquet:",timestamp(millisecond)"`
	}
	data := parquetOf(t, row{1 << 63, new("a\tb"), -12345, 19807, time.UnixMilli(1500)}, row{At: time.UnixMilli(-1)})
	type nested struct {
		Tags  []string
		Where struct{ X, Y int32 }
	}
	unmarked := parquetOf(t, struct{ City []byte }{[]byte("Oslo")})
	check(t, []guess{
		{Command{}, data, "count numeric(20,0),note text,price numeric(12,2),day date,at timestamptz,\n" +
			"9223372036854775808\ta\\tb\t-123.45\t2024-03-25\t1970-01-01 00:00:01.5+00\n" +
			"0\t\\N\t0.00\t1970-01-01\t1969-12-31 23:59:59.999+00\n$"},
		{Command{}, data[:len(data)/2], "damaged or incomplete"},
		{Command{}, withZstd(t, data), "count numeric(20,0),"},
		{Command{}, parquetOf[struct{ N int64 }](t), "n bigint,\n$"},
		{Command{}, parquetOf(t, nested{Tags: []string{"a", "b c"}}),
			"tags text[],where jsonb,\n{a,\"b c\"}\t{\"X\": 0, \"Y\": 0}\n$"},
		{Command{}, unmarked, "city bytea, & --text"},
		{Command{Text: []string{"city"}}, unmarked, "city text,\nOslo\n"},
		{Command{Text: []string{"town"}}, unmarked, "not a column"},
	})
	check(t, []guess{
		{Command{}, unmarked, "\nOslo\n"},
		{Command{}, parquetOf(t, struct{ Took int64 }{5_400_000_000}), "what unit"},
		{Command{}, parquetOf(t, struct{ Day time.Time }{time.UnixMilli(1)}), "would lose a part"},
		{Command{}, parquetOf(t, struct{ Price float64 }{0.25}), "rounded to 1 decimal"},
		{Command{}, data, "has no column"},
	}, column{name: "city", sqlType: "text"}, column{name: "took", sqlType: "interval"},
		column{name: "day", sqlType: "date"},
		column{name: "price", sqlType: "numeric", scale: 1, limited: true})
}
