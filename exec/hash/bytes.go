package hash

// Hashed tables use open addressing with linear probing, and stay at most half full.
// A slot holds its number plus one, so that zeroed memory is empty.

// counter hands out numbers, and remembers that of NULL.
type counter struct{ count, nullID int32 }

func (c *counter) null(add bool) int32 {
	if c.nullID == 0 && add {
		c.count++
		c.nullID = c.count
	}
	return c.nullID - 1
}

// setNulls gives the rows that are NULL their number.
func setNulls[T int32 | int64](ids []T, nulls []bool, null int32) {
	for row, isNull := range nulls[:min(len(nulls), len(ids))] {
		id := ids[row]
		if isNull { // Written so, it compiles to no branch.
			id = T(null)
		}
		ids[row] = id
	}
}

// hasMissing reports whether some number is Missing, the only negative one.
func hasMissing[T int32 | int64](ids []T) bool {
	var signs T
	for ; len(ids) >= 4; ids = ids[4:] {
		signs |= ids[0] | ids[1] | ids[2] | ids[3]
	}
	for _, id := range ids {
		signs |= id
	}
	return signs < 0
}

// bytesTable numbers strings and NULL.
type bytesTable struct {
	counter
	strings Strings
}

func (t *bytesTable) footprint() int { return t.strings.Footprint() }

func (t *bytesTable) number(key []byte, add bool) int32 {
	if !add {
		return t.strings.Find(key)
	}
	if t.strings.Len() < int(t.count) { // NULL has taken a number.
		t.strings.Append(nil)
	}
	id := t.strings.Add(key)
	t.count = int32(t.strings.Len())
	return id
}
