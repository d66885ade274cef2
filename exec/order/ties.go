package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/tuning"
)

// smallRows is the size up to which ties come out as in PostgreSQL.
//
// SQL leaves their order open, and beyond this size it is the order of arrival. But people check
// small results against what PostgreSQL printed, so there the rows are sorted again by the
// quicksort of Bentley and McIlroy ("Engineering a Sort Function", 1993), making the same moves.
// The order of ties follows from every detail of those, so this file has the details of PostgreSQL's
// variant (src/include/lib/sort_template.h; see NOTICE), such as its check for sorted input.
var smallRows = tuning.Size("order.smallRows", 1<<14, 1)

// insertionRows is the size below which that quicksort is an insertion sort, and so stable.
const insertionRows = 7

// ranked is a row, and the rank of its keys.
type ranked struct{ rank, row int32 }

// reorderTies rearranges the ties in a sorted order of the keys.
func reorderTies(order []int32, keys []radix.Key) {
	if len(order) < insertionRows {
		return
	}
	rows, rank := make([]ranked, len(order)), int32(0)
	for i, row := range order {
		if i > 0 && radix.Compare(keys, int(order[i-1]), keys, int(row)) != 0 {
			rank++
		}
		rows[row] = ranked{rank, row}
	}
	if int(rank) == len(order)-1 {
		return
	}
	quicksort(rows)
	for i, r := range rows {
		order[i] = r.row
	}
}

func byRank(a, b ranked) int { return int(a.rank - b.rank) }

func quicksort(rows []ranked) {
	for len(rows) >= insertionRows && !slices.IsSortedFunc(rows, byRank) {
		less, greater := partition(rows)
		if len(less) > len(greater) {
			less, greater = greater, less
		}
		quicksort(less)
		rows = greater
	}
	if len(rows) < insertionRows {
		slices.SortStableFunc(rows, byRank)
	}
}

// partition splits rows three ways. Rows equal to the pivot gather at both ends, and are then
// exchanged into the middle.
func partition(rows []ranked) (less, greater []ranked) {
	exchange := func(i, j, count int) {
		for k := range count {
			rows[i+k], rows[j+k] = rows[j+k], rows[i+k]
		}
	}
	exchange(0, choosePivot(rows), 1)
	n, pivot := len(rows), rows[0].rank
	// The rows are: equal up to leftEqual, less up to left, unseen through right, greater through
	// rightEqual, and equal again.
	leftEqual, left := 1, 1
	right, rightEqual := n-1, n-1
	for {
		for ; left <= right && rows[left].rank <= pivot; left++ {
			if rows[left].rank == pivot {
				exchange(leftEqual, left, 1)
				leftEqual++
			}
		}
		for ; left <= right && rows[right].rank >= pivot; right-- {
			if rows[right].rank == pivot {
				exchange(right, rightEqual, 1)
				rightEqual--
			}
		}
		if left > right {
			break
		}
		exchange(left, right, 1)
		left, right = left+1, right-1
	}
	below, above := left-leftEqual, rightEqual-right
	moved := min(leftEqual, below)
	exchange(0, left-moved, moved)
	moved = min(above, n-1-rightEqual)
	exchange(left, n-moved, moved)
	return rows[:below], rows[n-above:]
}

// choosePivot takes the middle row, the median of three, or that of three such medians.
func choosePivot(rows []ranked) int {
	const nintherRows = 40
	median := func(a, b, c int) int {
		x, y := rows[a].rank, rows[b].rank
		switch z := rows[c].rank; {
		case x < y && y < z, x >= y && y > z:
			return b
		case x < y == (x < z):
			return c
		}
		return a
	}
	middle, last := len(rows)/2, len(rows)-1
	switch {
	case len(rows) == insertionRows:
		return middle
	case len(rows) <= nintherRows:
		return median(0, middle, last)
	}
	step := len(rows) / 8
	return median(
		median(0, step, 2*step),
		median(middle-step, middle, middle+step),
		median(last-2*step, last-step, last),
	)
}
