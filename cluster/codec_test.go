package cluster

import (
	"bytes"
	"crypto/rand"
	"strings"
	"testing"

	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

func roundTrip[T any](value T) (decoded T) {
	decodeValue(encodeValue(value), &decoded)
	return decoded
}

func TestNamesFindTheSameObjects(t *testing.T) {
	registry, sent := builtin.Registry(), 0
	for _, name := range append(registry.Names(), "first", "ema", "time_bucket") {
		for _, f := range append(registry.Overloads(name), registry.Supplements(name)...) {
			if f.Volatility == function.Volatile {
				continue
			}
			sent++
			if roundTrip(f) != f || roundTrip(f.Reordered) != f.Reordered {
				t.Errorf("%s%v comes back as another function", name, f.Args)
			}
		}
	}
	german := collation.Named("de-x-icu")
	list := []*types.Type{
		types.Citext, types.Text.Array.Collated(german), types.Text.Collated(collation.Default(german, nil)),
	}
	for _, original := range append(list, types.All()...) {
		if canSend(&plan.Values{Columns: []*plan.Column{{Of: original}}}) {
			sent++
			if roundTrip(original) != original {
				t.Errorf("%s comes back as another type", original)
			}
		} else if !strings.HasPrefix(original.SQLName, "record") && !strings.HasPrefix(original.SQLName, "reg") {
			t.Errorf("%s cannot be sent", original)
		}
	}
	if sent < 1000 {
		t.Errorf("only %d were tried", sent)
	}
}

func TestForeignJobsAreRefused(t *testing.T) {
	encoded, err := (&Job{Roots: []string{rand.Text()}}).Encode()
	if _, decodeErr := DecodeJob(encoded); err != nil || decodeErr != nil {
		t.Fatal(err, decodeErr)
	}
	contents, _ := cutChecksum(encoded)
	otherSchema := bytes.Clone(contents)
	otherSchema[1+len(jobFormat)] ^= 1
	for want, jobs := range map[string][][]byte{
		"damaged": {nil, encoded[:len(encoded)-1], append([]byte{0}, encoded...)},
		"different versions": {
			appendChecksum(otherSchema),
			appendChecksum(bytes.Replace(contents, []byte(jobFormat), []byte("oriel job 0"), 1)),
		},
	} {
		for _, job := range jobs {
			if _, err := DecodeJob(job); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestSharesCoverThePiecesInOrder(t *testing.T) {
	var pieces []dataset.Piece
	for i, rows := range []int{1, 1000, 3, 3, 500, 1, 1, 90, 1} {
		pieces = append(pieces, dataset.Piece{Group: i, Rows: rows})
	}
	for tasks := 1; tasks < 20; tasks++ {
		next := 0
		for task := range tasks {
			for _, piece := range shareOf(pieces, task, tasks) {
				if piece.Group != next {
					t.Fatalf("of %d tasks, number %d has piece %d, and not %d", tasks, task, piece.Group, next)
				}
				next++
			}
		}
		if next != len(pieces) {
			t.Errorf("%d tasks have %d pieces", tasks, next)
		}
	}
}
