package windowexec

import (
	"math"
	"math/big"
	"slices"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// model evaluates a call by the definitions of SQL, row by row. It shares no code with the
// library but the aggregates' own states.
type model struct {
	Window
	Call
	rows *vector.Batch
	// group numbers each row's peer group, and start and end bound its partition.
	group, start, end []int
	// reached is how far each end of a RANGE frame has advanced.
	reached [2]int
}

func (m *model) value(o Operand, row int) (*vector.Vector, int) {
	if o.op.Constant != nil {
		return o.op.Constant, 0
	}
	return m.rows.Columns[o.op.Column], row
}

func (m *model) compare(keys []Key, i, j int) (order int) {
	for k := 0; k < len(keys) && order == 0; k++ {
		v, _ := m.value(keys[k].Operand, 0)
		order = keys[k].Compare(v, i, v, j)
	}
	return order
}

func ascending(list []Operand) (keys []Key) {
	for _, o := range list {
		keys = append(keys, Key{Operand: o})
	}
	return keys
}

func evaluateByModel(w Window, c Call, rows *vector.Batch) (*vector.Vector, error) {
	n := rows.Rows
	m := &model{Window: w, Call: c, rows: rows, group: make([]int, n), start: make([]int, n), end: make([]int, n)}
	for row := 1; row < n; row++ {
		m.start[row], m.group[row] = m.start[row-1], m.group[row-1]
		if m.compare(ascending(w.Partition), row-1, row) != 0 {
			m.start[row], m.group[row] = row, 0
		} else if m.compare(w.Order[:len(w.Order)-c.IgnoredKeys], row-1, row) != 0 {
			m.group[row]++
		}
	}
	for row := n - 1; row >= 0; row-- {
		if m.end[row] = row + 1; row+1 < n && m.start[row+1] == m.start[row] {
			m.end[row] = m.end[row+1]
		}
	}
	var planned plannedCall
	w.Env = new(types.Env)
	if err := planned.plan(&w, &c); err != nil {
		return nil, err
	}
	out := vector.New(planned.resultKind())
	for row := range n {
		if planned.Site == nil {
			m.function(row, out)
		} else if err := m.aggregate(&planned, row, out); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (m *model) count(row int, test func(other int) bool) (count int) {
	for other := m.start[row]; other < m.end[row]; other++ {
		if test(other) {
			count++
		}
	}
	return count
}

// edge returns the first row in the frame, or the first after it.
func (m *model) edge(b Bound, isEnd, row int) int {
	if b.Kind == UnboundedPreceding || b.Kind == UnboundedFollowing {
		return [2]int{m.start[row], m.end[row]}[isEnd]
	}
	sign, distance := int(b.Kind)-int(CurrentRow), 0
	if m.Frame.Mode == Range && sign != 0 {
		edge := m.start[row] + m.count(row, func(other int) bool { return m.toTarget(b, isEnd, row, other) < isEnd })
		if b.Offset.op.Constant != nil {
			edge = max(edge, m.reached[isEnd])
		}
		m.reached[isEnd] = edge
		return edge
	}
	if sign != 0 {
		offsets, at := m.value(b.Offset, row)
		distance = sign * int(min(offsets.Ints[at], 1<<40))
	}
	if m.Frame.Mode == Rows {
		return min(max(row+distance+isEnd, m.start[row]), m.end[row])
	}
	return m.start[row] + m.count(row, func(other int) bool { return m.group[other] < m.group[row]+distance+isEnd })
}

// toTarget orders the key of other and that of row, moved by the bound's offset.
func (m *model) toTarget(b Bound, isEnd, row, other int) int {
	key := m.Order[0]
	keys, _ := m.value(key.Operand, 0)
	if keys.IsNull(row) || keys.IsNull(other) {
		return m.compare(m.Order[:1], other, row)
	}
	offsets, at := m.value(b.Offset, row)
	sign, flip := int64(b.Kind)-int64(CurrentRow), 1
	if key.Descending {
		sign, flip = -sign, -1
	}
	target := vector.New(keys.Kind)
	switch {
	case keys.Kind == vector.Float:
		sum := keys.Floats[row] + float64(sign)*offsets.Floats[at]
		if math.IsNaN(sum) && !math.IsNaN(keys.Floats[row]) {
			sum = math.Inf(flip * (2*isEnd - 1))
		}
		target.AppendFloat(sum)
	case keys.Kind == vector.Numeric:
		target.AppendNumeric(numeric.Add(keys.Numeric(row), numeric.Mul(numeric.FromInt(sign), offsets.Numeric(at))))
	case offsets.Kind == vector.Int:
		sum := big.NewInt(sign * offsets.Ints[at])
		return flip * big.NewInt(keys.Ints[other]).Cmp(sum.Add(sum, big.NewInt(keys.Ints[row])))
	default:
		offset, _ := offsets.Intervals[at].Mul(float64(sign))
		if keys.Kind == vector.Interval {
			sum, _ := keys.Intervals[row].Add(offset)
			target.AppendInterval(sum)
		} else {
			sum, _ := datetime.UTC.AddInterval(keys.Ints[row], offset)
			target.AppendInt(sum)
		}
	}
	return flip * vector.Compare(keys, other, target, 0)
}

func (m *model) frame(row int) (members []int) {
	for other, end := m.edge(m.Frame.Start, 0, row), m.edge(m.Frame.End, 1, row); other < end; other++ {
		peer := m.group[other] == m.group[row]
		if ![...]bool{false, other == row, peer, peer && other != row}[m.Frame.Exclusion] {
			members = append(members, other)
		}
	}
	return members
}

func (m *model) aggregate(p *plannedCall, row int, out *vector.Vector) error {
	members := slices.DeleteFunc(m.frame(row), func(other int) bool {
		if !m.Filter.op.Present() {
			return false
		}
		v, at := m.value(m.Filter, other)
		return v.IsNull(at) || !v.Bools[at]
	})
	keys := m.OrderBy
	if m.Distinct {
		keys = slices.Concat(keys, ascending(m.Args))
	}
	slices.SortStableFunc(members, func(i, j int) int { return m.compare(keys, i, j) })
	if m.Distinct {
		members = slices.CompactFunc(members, func(i, j int) bool { return m.compare(keys, i, j) == 0 })
	}
	args := make([]*vector.Vector, len(m.Args))
	for a, arg := range m.Args {
		args[a] = vector.New(arg.op.Type.Kind)
		for _, other := range members {
			if a < len(p.Direct) {
				other = row
			}
			args[a].AppendRow(m.value(arg, other))
		}
	}
	states := p.States()
	states.Grow(1)
	if len(members) > 0 {
		if err := states.AddRange(0, args, 0, len(members)); err != nil {
			return err
		}
	}
	return states.Result(0, out)
}

func (m *model) function(row int, out *vector.Vector) {
	size := m.end[row] - m.start[row]
	before := m.count(row, func(other int) bool { return m.group[other] < m.group[row] })
	switch m.Function {
	case "row_number":
		out.AppendInt(int64(row - m.start[row] + 1))
	case "rank":
		out.AppendInt(int64(before + 1))
	case "dense_rank":
		out.AppendInt(int64(m.group[row] + 1))
	case "percent_rank":
		out.AppendFloat(float64(before) / float64(max(size-1, 1)))
	case "cume_dist":
		out.AppendFloat(float64(m.count(row, func(other int) bool { return m.group[other] <= m.group[row] })) / float64(size))
	case "ntile":
		m.ntile(row, size, out)
	case "lead", "lag":
		m.neighbour(row, out)
	default:
		members, index := m.visible(m.frame(row)), 0
		switch m.Function {
		case "last_value":
			index = len(members) - 1
		case "nth_value":
			v, at := m.value(m.Args[1], row)
			if index = int(v.Ints[at] - 1); v.IsNull(at) {
				index = -1
			}
		}
		if index < 0 || index >= len(members) {
			out.AppendNull()
		} else {
			out.AppendRow(m.value(m.Args[0], members[index]))
		}
	}
}

func (m *model) visible(members []int) []int {
	values, _ := m.value(m.Args[0], 0)
	return slices.DeleteFunc(members, func(other int) bool { return m.IgnoreNulls && values.IsNull(other) })
}

func (m *model) ntile(row, size int, out *vector.Vector) {
	for first := m.start[row]; first <= row; first++ {
		if v, at := m.value(m.Args[0], first); !v.IsNull(at) {
			buckets, bucket := int(v.Ints[at]), 0
			for left := row - first; left >= 0; bucket++ {
				left -= (size + buckets - 1 - bucket) / buckets
			}
			out.AppendInt(int64(bucket))
			return
		}
	}
	out.AppendNull()
}

func (m *model) neighbour(row int, out *vector.Vector) {
	offsets, at := m.value(m.Args[1], row)
	if offsets.IsNull(at) {
		out.AppendNull()
		return
	}
	steps, step := int(offsets.Ints[at]), 1
	if steps < 0 != (m.Function == "lag") {
		step = -1
	}
	var candidates []int
	for other := row + step; other >= m.start[row] && other < m.end[row]; other += step {
		candidates = append(candidates, other)
	}
	candidates = append([]int{row}, m.visible(candidates)...)
	switch steps = max(steps, -steps); {
	case steps < len(candidates):
		out.AppendRow(m.value(m.Args[0], candidates[steps]))
	case len(m.Args) == 3:
		out.AppendRow(m.value(m.Args[2], row))
	default:
		out.AppendNull()
	}
}
