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
