package jsonpath

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/orieldb/oriel/sql/jsondoc"
)

// Moment is a date or a time that SQL has passed to a path.
type Moment struct {
	// Type is the name of its SQL type. JSON and SQL are its text in those two languages.
	Type, JSON, SQL string
	// Order places it among the moments of the same Scale.
	Scale string
	Order int64
}

// Item returns m as an item: its tag, Order in 8 bytes, and the strings with zero bytes between.
func (m Moment) Item() jsondoc.Binary {
	item := binary.BigEndian.AppendUint64([]byte{byte(jsondoc.Moment)}, uint64(m.Order))
	return append(item, strings.Join([]string{m.Type, m.JSON, m.SQL, m.Scale}, "\x00")...)
}

// MomentOf is the inverse of Moment.Item.
func MomentOf(item jsondoc.Binary) Moment {
	parts := strings.Split(string(item[9:]), "\x00")
	return Moment{Type: parts[0], JSON: parts[1], SQL: parts[2], Scale: parts[3],
		Order: int64(binary.BigEndian.Uint64(item[1:]))}
}

// AsJSON returns an item as a document can hold it, which for a Moment is as a string.
func AsJSON(item jsondoc.Binary) jsondoc.Binary {
	if item.Kind() != jsondoc.Moment {
		return item
	}
	return jsondoc.OfString(MomentOf(item).JSON)
}

// compareMoments returns the order of two moments, if they have one.
func compareMoments(left, right jsondoc.Binary) (order int, ordered bool) {
	a, b := MomentOf(left), MomentOf(right)
	return cmp.Compare(a.Order, b.Order), a.Scale == b.Scale
}
