// Package memory shares one budget of bytes among all running statements.
// It is a part of the server, not an API.
package memory

import (
	"sync/atomic"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Budget counts bytes in use. A child draws on its parent, so the server, a statement and an
// operator can each see their own use and peak. All methods are safe for concurrent use.
type Budget struct {
	parent     *Budget
	limit      int64
	used, peak atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Child returns a budget that draws on b until it is closed.
func (b *Budget) Child() *Budget { return &Budget{parent: b, limit: b.limit} }

// TryReserve takes n bytes for work that spills if it is refused. Such work leaves an eighth of the
// budget free, or else it would starve the small needs that have no alternative.
func (b *Budget) TryReserve(n int) bool {
	return b.Used()+int64(n) <= int64(SpillAt) && b.take(n, b.limit-b.limit/8)
}

// SpillAt is the holding from which work spills however much is free. Only tests bring it within reach.
var SpillAt = tuning.Size("memory.SpillAt", 1<<50, 1<<50)

func (b *Budget) take(n int, ceiling int64) bool {
	if b.parent != nil && !b.parent.take(n, ceiling) {
		return false
	}
	used := b.used.Add(int64(n))
	if b.parent == nil && n > 0 && used > ceiling {
		b.used.Add(-int64(n))
		return false
	}
	for peak := b.peak.Load(); used > peak && !b.peak.CompareAndSwap(peak, used); {
		peak = b.peak.Load()
	}
	return true
}

// Reserve takes n bytes for work that cannot spill, or fails with 53200.
func (b *Budget) Reserve(n int) error {
	if b.take(n, b.limit) {
		return nil
	}
	return pgerr.New(pgerr.OutOfMemory, "out of memory").
		WithDetail("Failed on a request of %d bytes with %d of %d in use.", n, b.limit-b.Available(), b.limit).
		WithHint("Raise --memory-limit, or run fewer queries at once.")
}

// ordinaryBytes is the size up to which a buffer is not worth a look at the budget, which all workers share.
const ordinaryBytes = 16 << 20

// Afford fails with 53200 if a buffer of n bytes, which lives too briefly to be reserved, is large
// and would not fit.
func (b *Budget) Afford(n int) error {
	if n <= ordinaryBytes || int64(n) <= b.Available() {
		return nil
	}
	err := b.Reserve(n)
	if err == nil {
		b.Release(n)
	}
	return err
}

// Release gives back n bytes. Giving back more than is held gives back what is held, so an
// operator that cleans up after its statement was closed does no harm.
func (b *Budget) Release(n int) {
	for {
		used := b.used.Load()
		freed := min(int64(n), used)
		if b.used.CompareAndSwap(used, used-freed) {
			if b.parent != nil {
				b.parent.Release(int(freed))
			}
			return
		}
	}
}

// Close gives back all that b holds. It can be used again afterwards.
func (b *Budget) Close() { b.Release(int(b.used.Load())) }

// Limit returns the size of the whole budget.
func (b *Budget) Limit() int64 { return b.limit }

// Available returns the bytes of the whole budget that are free now.
func (b *Budget) Available() int64 {
	for b.parent != nil {
		b = b.parent
	}
	return max(b.limit-b.used.Load(), 0)
}

// Used returns the bytes that b and its children hold.
func (b *Budget) Used() int64 { return b.used.Load() }

// Peak returns the most that b and its children have held.
func (b *Budget) Peak() int64 { return b.peak.Load() }
