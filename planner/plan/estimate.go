package plan

// Estimate guesses how many rows a plan yields. With no statistics beyond the sizes of tables it
// is rough, and only decides between plans that differ by much.
func Estimate(n Node) float64 {
	const (
		unknownSet  = 100
		selectivity = 0.25
	)
	switch n := n.(type) {
	case *Scan:
		return float64(n.Table.Rows)
	case *Values:
		return float64(len(n.Rows))
	case *FunctionScan:
		if length, ok := seriesLength(n.Calls[0].Expr); ok {
			return length
		}
		return unknownSet
	case *SharedScan:
		return unknownSet
	case *Filter, *Distinct, *Lookup:
		return Estimate(*n.Inputs()[0]) * selectivity
	case *ProjectSet:
		return Estimate(n.Input) * unknownSet
	case *Aggregate:
		if len(n.Keys) == 0 {
			return 1
		}
		return Estimate(n.Input) * selectivity
	case *Limit:
		if count, ok := n.Count.(*Const); ok && !count.Value.IsNull(0) {
			return min(Estimate(n.Input), float64(count.Value.Ints[0]))
		}
		return Estimate(n.Input)
	case *Join:
		if len(n.Keys) == 0 {
			return Estimate(n.Left) * max(Estimate(n.Right), 1)
		}
		return max(Estimate(n.Left), Estimate(n.Right))
	case *With:
		return Estimate(n.Input)
	case *Recursive:
		return Estimate(n.Seed) * unknownSet
	}
	total := 0.0
	for _, input := range n.Inputs() {
		total += Estimate(*input)
	}
	return total
}

func seriesLength(e Expr) (float64, bool) {
	call, ok := e.(*Call)
	if !ok || !call.Function.CountsUp {
		return 0, false
	}
	first, _ := Unwrap(call.Args[0]).(*Const)
	last, _ := Unwrap(call.Args[1]).(*Const)
	if first == nil || last == nil || len(first.Value.Ints) == 0 || len(last.Value.Ints) == 0 {
		return 0, false
	}
	return max(float64(last.Value.Ints[0])-float64(first.Value.Ints[0])+1, 0), true
}
