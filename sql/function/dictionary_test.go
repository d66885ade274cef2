package function

import (
	"strings"
	"testing"

	"github.com/orieldb/oriel/sql/vector"
)

func TestPerEntryComputesEachEntryInUseOnce(t *testing.T) {
	entries := vector.OfStrings("a", "unused", "b")
	rows := make([]int32, 100)
	for i := range rows {
		rows[i] = int32(i % 2 * 2)
	}
	in := vector.New(vector.Bytes)
	in.Gather(entries, rows)
	in.SetNull(0)

	var seen []string
	kernel := PerEntry(Lift1(func(s string) (string, error) {
		seen = append(seen, s)
		return strings.ToUpper(s), nil
	}))
	c := &Call{Args: []*vector.Vector{in}, Rows: in.Len(), Nulls: in.Nulls, Out: vector.New(vector.Bytes)}
	if err := kernel(c); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(seen, " "); got != "b a" {
		t.Errorf("computed %q", got)
	}
	for row := range in.Len() {
		if c.Out.IsNull(row) != (row == 0) || row > 0 && c.Out.Text(row) != strings.ToUpper(in.Text(row)) {
			t.Fatalf("row %d is %q", row, c.Out.Text(row))
		}
	}
}
