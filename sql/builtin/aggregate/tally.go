package aggregate

// With few groups, neighbouring rows mostly add to the same state, and each must wait for the store of
// the one before. A tally spreads them over several lanes, and holds a count and a sum in one word.
const (
	tallyGroups = 16
	tallyLanes  = 4
	// A value is shifted by tallyBias, and must then be below twice that. The sum of tallyRows of
	// those fits under tallyOne, which counts a row.
	tallyBias = 1 << 38
	tallyRows = 1 << 12
	tallyOne  = 1 << 51
	// leastTallyRows are enough to pay for clearing and reading the lanes.
	leastTallyRows = 128
)

// tally sums values by slot, and calls add for each slot that has any. It does nothing, and says so,
// unless there are few groups and the values are small.
func tally(groups int, slots []int32, values []int64, add func(slot int, count, sum int64)) (ok bool) {
	if groups > tallyGroups || len(values) < leastTallyRows || len(values) > tallyRows {
		return false
	}
	var lanes [tallyLanes][tallyGroups]uint64
	var usedBits uint64
	slots = slots[:len(values)]
	for row, value := range values {
		biased := uint64(value + tallyBias)
		usedBits |= biased
		lanes[row%tallyLanes][slots[row]&(tallyGroups-1)] += biased + tallyOne
	}
	if usedBits >= 2*tallyBias {
		return false
	}
	for slot := range groups {
		var total uint64
		for lane := range lanes {
			total += lanes[lane][slot]
		}
		if count := int64(total / tallyOne); count > 0 {
			add(slot, count, int64(total%tallyOne)-count*tallyBias)
		}
	}
	return true
}
