package parquet

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

var (
	// A page ends with the row that takes it to pageEntries or to pageBytes. It then stays in a reader's cache.
	pageEntries = tuning.Size("parquet.pageEntries", 1<<15, 3)
	pageBytes   = tuning.Size("parquet.pageBytes", 256<<10, 16)
	// dictionaryBytes is the size from which the later pages of a chunk do without its dictionary.
	dictionaryBytes = tuning.Size("parquet.dictionaryBytes", 256<<10, 32)
)

// The definition levels of an array.
const (
	nullArray = iota
	emptyArray
	nullElement
	presentElement
)

// chunkWriter encodes the rows that one column has in a row group. Byte arrays get a dictionary, which
// lets a reader work on each text once.
type chunkWriter struct {
	*Field
	form
	path  []string
	codec Compression

	// dictionaryPage and dataPages are the result, and meta describes it as if it started the file.
	dictionaryPage, dataPages []byte
	meta                      format.ColumnMetaData

	// coded says that the page's values are codes, and not in plain.
	coded                           bool
	definitions, repetitions, codes []uint32
	plain                           []byte
	dictionary                      []byte
	codeOf                          map[string]uint32

	value, page, compressed []byte
	unpacked                types.Array
}

func (c *chunkWriter) write(v *vector.Vector) (err error) {
	defer new(File).catch(&err)
	c.meta = format.ColumnMetaData{
		Type: c.element.Type.V, PathInSchema: c.path, Codec: c.codec,
		Encoding: []format.Encoding{format.Plain, format.RLE},
	}
	c.dictionaryPage, c.dataPages = c.dictionaryPage[:0], c.dataPages[:0]
	c.dictionary, c.codeOf = c.dictionary[:0], map[string]uint32{}
	c.coded = c.meta.Type == format.ByteArray
	for row := range v.Len() {
		if c.array {
			c.addArray(v, row)
		} else {
			c.add(v, row, 0)
		}
		full := c.coded && len(c.dictionary) >= dictionaryBytes
		if full || len(c.definitions) >= pageEntries || len(c.plain) >= pageBytes || row == v.Len()-1 {
			c.endPage()
			c.coded = c.coded && !full
		}
	}
	if len(c.codeOf) > 0 {
		header := format.DictionaryPageHeader{NumValues: int32(len(c.codeOf)), Encoding: format.Plain}
		c.dictionaryPage = c.appendPage(c.dictionaryPage, c.dictionary,
			format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
		c.meta.Encoding = append(c.meta.Encoding, format.RLEDictionary)
	}
	if c.ordered && !c.array {
		c.setBounds(v)
	}
	return nil
}

func (c *chunkWriter) addArray(v *vector.Vector, row int) {
	c.repetitions = append(c.repetitions, 0)
	if v.IsNull(row) {
		c.addNull(nullArray)
		return
	}
	array := &c.unpacked
	array.Unpack(c.Field.value, v.Bytes(row))
	if len(array.Dims) == 0 {
		c.addNull(emptyArray)
		return
	}
	if len(array.Dims) > 1 || array.Dims[0].Lower != 1 {
		check(pgerr.Unsupported("writing an array of several dimensions, or one that does not start at 1, as Parquet").
			WithHint("Cast it to text, or use to_jsonb."))
	}
	for i := range array.Elems.Len() {
		if i > 0 {
			c.repetitions = append(c.repetitions, 1)
		}
		c.add(&array.Elems, i, nullElement)
	}
}

func (c *chunkWriter) addNull(level uint32) {
	c.definitions = append(c.definitions, level)
	c.meta.Statistics.NullCount++
}

// add adds a value, whose definition level is nullLevel if it is NULL, and otherwise the next.
func (c *chunkWriter) add(v *vector.Vector, row int, nullLevel uint32) {
	if v.IsNull(row) {
		c.addNull(nullLevel)
		return
	}
	c.definitions = append(c.definitions, nullLevel+1)
	if c.meta.Type != format.ByteArray {
		c.plain = c.encode(c.plain, v, row)
		return
	}
	c.value = c.encode(c.value[:0], v, row)
	if !c.coded {
		c.plain = appendSized(c.plain, c.value)
		return
	}
	code, known := c.codeOf[string(c.value)]
	if !known {
		code = uint32(len(c.codeOf))
		c.codeOf[string(c.value)], c.dictionary = code, appendSized(c.dictionary, c.value)
	}
	c.codes = append(c.codes, code)
}

func appendSized(dst, data []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(data))), data...)
}

func (c *chunkWriter) endPage() {
	page, definitionBits := c.page[:0], 1
	if c.array {
		c.value = appendHybrid(c.value[:0], c.repetitions, 1)
		page, definitionBits = appendSized(page, c.value), 2
	}
	c.value = appendHybrid(c.value[:0], c.definitions, definitionBits)
	page = appendSized(page, c.value)
	header := format.DataPageHeader{
		NumValues: int32(len(c.definitions)), Encoding: format.Plain,
		DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	}
	header.Statistics.NullCount = int64(len(c.definitions)) // The library writes this field even if it is not set.
	for _, level := range c.definitions {
		header.Statistics.NullCount -= int64(one(level == 1<<definitionBits-1))
	}
	switch {
	case len(c.codes) > 0:
		width := max(bits.Len(uint(len(c.codeOf)-1)), 1)
		page, header.Encoding = appendHybrid(append(page, byte(width)), c.codes, width), format.RLEDictionary
	case c.meta.Type == format.Boolean:
		for eight := range slices.Chunk(c.plain, 8) {
			var packed byte
			for i, bit := range eight {
				packed |= bit << i
			}
			page = append(page, packed)
		}
	default:
		page = append(page, c.plain...)
	}
	c.page = page
	c.dataPages = c.appendPage(c.dataPages, page, format.PageHeader{DataPageHeader: thrift.New(header)})
	c.meta.NumValues += int64(len(c.definitions))
	c.definitions, c.repetitions = c.definitions[:0], c.repetitions[:0]
	c.codes, c.plain = c.codes[:0], c.plain[:0]
}

func (c *chunkWriter) appendPage(dst, page []byte, header format.PageHeader) []byte {
	if len(page) > math.MaxInt32/2 {
		check(pgerr.New(pgerr.ProgramLimitExceeded, "a value is too large for a page of Parquet"))
	}
	c.compressed = compress(c.codec, c.compressed, page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(c.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(c.compressed))
	encoded, err := thrift.Marshal(&compact, &header)
	check(err)
	c.meta.TotalUncompressedSize += int64(len(encoded) + len(page))
	c.meta.TotalCompressedSize += int64(len(encoded) + len(c.compressed))
	return append(append(dst, encoded...), c.compressed...)
}

// setBounds gives none to a column that has a NaN, on whose order readers disagree, or long texts.
func (c *chunkWriter) setBounds(v *vector.Vector) {
	const longest = 128
	low, high := -1, -1
	for row := range v.Len() {
		switch {
		case v.IsNull(row):
		case low < 0:
			low, high = row, row
		case vector.Compare(v, row, v, low) < 0:
			low = row
		case vector.Compare(v, row, v, high) > 0:
			high = row
		}
	}
	if low < 0 || v.Kind == vector.Float && math.IsNaN(v.Floats[high]) {
		return
	}
	if v.Kind == vector.Float { // A bound of zero must take in both zeros: -0 + 0 is 0.
		v = vector.OfFloats(-(-v.Floats[low] + 0), v.Floats[high]+0)
		low, high = 0, 1
	}
	least, greatest := c.encode(nil, v, low), c.encode(nil, v, high)
	if len(least) > 0 && max(len(least), len(greatest)) <= longest {
		c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = least, greatest
	}
}
