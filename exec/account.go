package exec

import (
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tuning"
)

// account follows the memory of one growing structure.
type account struct {
	budget *memory.Budget
	stats  *flow.Stats
	held   int
}

// Below smallHolding an operator never spills: that would cost more memory than it frees.
var smallHolding = tuning.Size("exec.smallHolding", 64<<10, 64)

// try raises the holding to size, unless that would leave less than a quarter of the budget for the
// statement's other operators. After a refusal the caller spills.
func (a *account) try(size int) bool {
	short := size > memory.SpillAt || a.budget.Available()-int64(size-a.held) < a.budget.Limit()/4
	if size > a.held && size > smallHolding && short {
		return false
	}
	return a.must(size) == nil
}

// must raises the holding to size for memory that is needed whatever happens.
func (a *account) must(size int) error {
	if size <= a.held {
		return nil
	}
	if err := a.budget.Reserve(size - a.held); err != nil {
		return err
	}
	a.stats.PeakMemory.Add(int64(size - a.held))
	a.held = size
	return nil
}

// shrink lowers the holding to size, if it is more.
func (a *account) shrink(size int) {
	if size < a.held {
		a.budget.Release(a.held - size)
		a.held = size
	}
}

// takeOver adds the holding of another account, of the same budget, to a.
func (a *account) takeOver(other *account) {
	a.held += other.held
	other.held = 0
}

func (a *account) release() {
	a.budget.Release(a.held)
	a.held = 0
}

func (x *scope) newAccount(stats *flow.Stats) account {
	return account{budget: x.Query.Memory, stats: stats}
}

// hasRoomFor reports whether a new account could now grow to size without spilling.
func (x *scope) hasRoomFor(size int) bool {
	room := x.newAccount(new(flow.Stats))
	defer room.release()
	return room.try(size)
}
