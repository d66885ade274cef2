package windowexec_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

// This is rank() and sum(amount) over
// (ORDER BY batch GROUPS BETWEEN 1 PRECEDING AND CURRENT ROW).
func Example() {
	sorted := &vector.Batch{Rows: 6, Columns: []*vector.Vector{
		vector.OfInts(1, 1, 2, 3, 3, 9),
		vector.OfInts(10, 15, 20, 25, 30, 40),
	}}
	batch, amount := windowexec.Column(0, types.Int4), windowexec.Column(1, types.Int4)

	results, err := windowexec.Evaluate(context.Background(), windowexec.Window{
		Order: []windowexec.Key{{Operand: batch}},
		Calls: []windowexec.Call{
			{Function: "rank"},
			{Function: "sum", Args: []windowexec.Operand{amount}, Frame: &windowexec.Frame{
				Mode:  windowexec.Groups,
				Start: windowexec.Bound{Kind: windowexec.Preceding, Offset: windowexec.Constant(vector.OfInts(1), types.Int8)},
				End:   windowexec.Bound{Kind: windowexec.CurrentRow},
			}},
		},
	}, sorted)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results.Columns[0].Ints)
	fmt.Println(results.Columns[1].Ints)
	// Output:
	// [1 1 3 4 4 6]
	// [25 25 45 75 75 95]
}
