package function

import (
	"testing"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

func TestABatchStopsGrowingAtTheBudget(t *testing.T) {
	const limit = 20 << 20
	value := make([]byte, 1<<20)
	c := &Call{Rows: vector.BatchRows, Out: vector.New(vector.Bytes), Memory: memory.NewBudget(limit)}
	err := Appending(func(_ *Call, _ int, dst []byte) ([]byte, error) { return append(dst, value...), nil })(c)
	if !pgerr.Is(err, pgerr.OutOfMemory) || len(c.Out.Data) != limit || c.Memory.Used() != 0 {
		t.Errorf("error %v after %d bytes, with %d still reserved", err, len(c.Out.Data), c.Memory.Used())
	}
}
