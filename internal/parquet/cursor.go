package parquet

import (
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// oldDictionary is PLAIN_DICTIONARY, which the format has deprecated and writers still use.
const oldDictionary format.Encoding = 2

// cursor decodes the entries of one leaf in one row group. An entry is a value, a NULL or, in a
// nested column, an empty list; it has a definition level and a repetition level.
type cursor struct {
	*leaf
	name  string
	pages pages
	// unread counts the entries in the pages after the current one.
	unread     int64
	dictionary *vector.Vector

	// left counts the entries that the page still has, and skipped those before them that were passed
	// over without decoding. The fields below hold only once the page is loaded.
	left, skipped            int
	loaded, coded            bool
	definitions, repetitions hybrid
	codes                    hybrid
	plain                    []byte
	transcoder               transcoder

	// defined and repeated are the levels of the last read, for a nested column.
	defined, repeated []uint32
	nulls             []bool
	indexes           []uint32
	rows              []int32
	dense, gathered   vector.Vector
}

func (c *cursor) start(r *Reader, l *leaf, name string) {
	c.leaf, c.name = l, name
	chunk := &r.file.meta.RowGroups[r.group].Columns[l.index].MetaData
	c.pages.reader, c.transcoder.afford = r, r.Memory.Afford
	c.pages.start(chunk)
	c.unread, c.dictionary = chunk.NumValues, nil
	c.left, c.skipped = 0, 0
	if c.dense.Kind != l.sqlType.Kind {
		c.dense, c.gathered = vector.Vector{Kind: l.sqlType.Kind}, vector.Vector{Kind: l.sqlType.Kind}
	}
}

// available returns the most entries that one read can take, which is 0 only at the end.
func (c *cursor) available() int {
	for c.left == 0 && c.unread > 0 {
		c.pages.advance()
		switch header := &c.pages.header; header.Type {
		case format.DictionaryPage:
			c.readDictionary(&header.DictionaryPageHeader.V)
		case format.DataPage:
			c.left = int(header.DataPageHeader.V.NumValues)
		case format.DataPageV2:
			c.left = int(header.DataPageHeaderV2.V.NumValues)
		}
		require(c.left >= 0 && int64(c.left) <= c.unread, "a column has more values than it says")
		c.unread -= int64(c.left)
		c.loaded, c.skipped = false, 0
	}
	return c.left
}

// readDictionary takes new memory, as operators may remember a frozen dictionary by its address.
func (c *cursor) readDictionary(header *format.DictionaryPageHeader) {
	_, data := c.pages.body(0, true)
	count := int(header.NumValues)
	require(c.dictionary == nil && count >= 0 && count <= 8*len(data), "a dictionary is not as its header says")
	require(header.Encoding == format.Plain || header.Encoding == oldDictionary, errEncoding)
	if c.physical == format.Boolean {
		data = c.transcoder.transcode(c.leaf, format.Plain, data, count)
	}
	c.dictionary = vector.New(c.sqlType.Kind)
	c.decodeInto(c.dictionary, data, count)
	c.dictionary.Freeze()
}

func (c *cursor) decodeInto(out *vector.Vector, src []byte, n int) (rest []byte) {
	rest, err := c.decode(src, n, out)
	if err != nil {
		check(pgerr.From(err).WithContext(`column "%s" of file "%s"`, c.name, c.pages.reader.file.Path))
	}
	return rest
}

// load finds the levels and the values of the current page.
func (c *cursor) load() {
	var repetitions, definitions, values []byte
	var encoding format.Encoding
	if c.pages.header.Type == format.DataPageV2 {
		header := &c.pages.header.DataPageHeaderV2.V
		first := int(header.RepetitionLevelsByteLength)
		compressed := header.IsCompressed.V || !header.IsCompressed.Valid
		definitions, values = c.pages.body(first+int(header.DefinitionLevelsByteLength), compressed)
		repetitions, definitions = cut(definitions, 1, first)
		encoding = header.Encoding
	} else {
		header := &c.pages.header.DataPageHeader.V
		_, values = c.pages.body(0, true)
		repetitions, values = c.cutLevels(values, c.maxRepetition, header.RepetitionLevelEncoding)
		definitions, values = c.cutLevels(values, c.maxDefinition, header.DefinitionLevelEncoding)
		encoding = header.Encoding
	}
	c.repetitions = newHybrid(repetitions, bits.Len32(c.maxRepetition))
	c.definitions = newHybrid(definitions, bits.Len32(c.maxDefinition))
	c.loaded, c.coded = true, encoding == format.RLEDictionary || encoding == oldDictionary
	switch {
	case c.coded && len(values) == 0: // All are NULL.
		c.codes = hybrid{}
	case c.coded:
		c.codes = newHybrid(values[1:], int(values[0]))
	case encoding == format.Plain && c.physical != format.Boolean:
		c.plain = values
	default:
		c.plain = c.transcoder.transcode(c.leaf, encoding, values, c.countPresent(c.skipped+c.left))
	}
}

func (c *cursor) cutLevels(data []byte, highest uint32, encoding format.Encoding) (levels, rest []byte) {
	if highest == 0 {
		return nil, data
	}
	if encoding != format.RLE {
		c.pages.reader.file.refuse("the Parquet encoding %s for levels", encoding)
	}
	return cutBytes(data, 0)
}

// countPresent looks ahead at the next n entries, and counts the values.
func (c *cursor) countPresent(n int) (present int) {
	defer func(saved hybrid) { c.definitions = saved }(c.definitions)
	for ; n > 0; n -= vector.BatchRows {
		present += c.readNulls(min(n, vector.BatchRows))
	}
	return present
}

// readNulls reads the definition levels of n entries, and counts the values. It sets nulls if there are fewer.
func (c *cursor) readNulls(n int) (present int) {
	highest := c.maxDefinition
	if highest == 0 || c.definitions.skipRepeated(highest, n) {
		c.defined = c.defined[:0]
		return n
	}
	c.defined, c.nulls = alloc.Resize(c.defined, n), alloc.Resize(c.nulls, n)
	c.definitions.read(c.defined)
	nulls := c.nulls[:len(c.defined)]
	for i, level := range c.defined {
		nulls[i] = level != highest
		present += one(level == highest)
	}
	return present
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// skip passes over n entries, which the page has. A page that is skipped whole is never fetched.
func (c *cursor) skip(n int) { c.left, c.skipped = c.left-n, c.skipped+n }

// read returns a row for each of n entries, which the page has. It is valid until the next call.
func (c *cursor) read(n int) *vector.Vector {
	if !c.loaded {
		c.load()
	}
	for c.skipped > 0 {
		step := min(c.skipped, vector.BatchRows)
		c.decodeEntries(step)
		c.skipped -= step
	}
	c.left -= n
	return c.decodeEntries(n)
}

func (c *cursor) decodeEntries(n int) *vector.Vector {
	if c.maxRepetition > 0 {
		c.repeated = alloc.Resize(c.repeated, n)
		c.repetitions.read(c.repeated)
	}
	present := c.readNulls(n)
	c.indexes = alloc.Resize(c.indexes, n)
	source := &c.dense
	switch {
	case present == 0:
		c.gathered.Repeat(vector.OfNulls(c.sqlType.Kind, 1), 0, n)
		return &c.gathered
	case c.coded:
		require(c.dictionary != nil, "a page refers to a dictionary, and there is none")
		source = c.dictionary
		c.codes.read(c.indexes[:present])
		if present < n {
			spread(c.indexes, c.nulls, present)
		}
	default:
		c.plain = c.decodeInto(source, c.plain, present)
		if present == n {
			return source
		}
		number(c.indexes, c.nulls, present)
	}
	c.gather(source)
	if present < n {
		c.gathered.SetNulls(c.nulls)
	}
	return &c.gathered
}

// spread moves the first present codes to the rows that are not NULL. The others get a neighbour's.
func spread(codes []uint32, nulls []bool, present int) {
	next := present - 1
	for i := len(codes) - 1; i >= 0; i-- {
		codes[i] = codes[max(next, 0)]
		next -= one(!nulls[i])
	}
}

// number gives each row the position of its value among those that are present.
func number(indexes []uint32, nulls []bool, present int) {
	next := 0
	for i, null := range nulls[:len(indexes)] {
		indexes[i] = uint32(min(next, present-1))
		next += one(!null)
	}
}

// gather takes the rows of source that indexes names. Text is not copied, so it keeps its dictionary.
func (c *cursor) gather(source *vector.Vector) {
	out := &c.gathered
	switch source.Layout() {
	case vector.Int:
		out.Resize(len(c.indexes))
		out.Scale = source.Scale
		lookUp(out.Ints, source.Ints, c.indexes)
	case vector.Float:
		out.Resize(len(c.indexes))
		lookUp(out.Floats, source.Floats, c.indexes)
	default:
		c.rows = alloc.Resize(c.rows, len(c.indexes))
		var highest uint32
		for i, index := range c.indexes {
			c.rows[i], highest = int32(index), max(highest, index)
		}
		require(int(highest) < source.Len(), "a page refers to an entry that its dictionary lacks")
		out.Gather(source, c.rows)
	}
}

func lookUp[T int64 | float64](dst, values []T, indexes []uint32) {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		dst[i] = values[index]
	}
}
