package parquet

import (
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/alloc"
)

// pages steps through the pages of a column chunk. It fetches and decompresses a page's body only when
// that is asked for.
type pages struct {
	reader *Reader
	codec  Compression
	// next is the offset of the next header, and end that of the chunk's end.
	next, end int64
	header    format.PageHeader

	// window holds the file's bytes from windowStart on.
	window      []byte
	windowStart int64
	inflated    []byte
}

func (p *pages) start(chunk *format.ColumnMetaData) {
	f := p.reader.file
	if chunk.Codec == format.LZO || chunk.Codec < 0 || chunk.Codec > format.Lz4Raw {
		f.refuse("the Parquet compression %s", chunk.Codec)
	}
	p.codec, p.next = chunk.Codec, chunk.DataPageOffset
	if offset := chunk.DictionaryPageOffset; offset > 0 && (offset < p.next || p.next == 0) {
		p.next = offset
	}
	p.end = p.next + chunk.TotalCompressedSize
	require(p.next >= int64(len(magic)) && p.end >= p.next && p.end <= f.dataEnd, "a column lies outside the file")
	p.window = p.window[:0]
}

// fetch returns at least size bytes from an offset, which is never before that of the last call.
func (p *pages) fetch(offset int64, size int) []byte {
	var held []byte
	if skip := offset - p.windowStart; skip >= 0 && skip < int64(len(p.window)) {
		held = p.window[skip:]
	}
	if len(held) >= size {
		return held
	}
	r := p.reader
	size = int(min(int64(max(size, r.ReadAhead)), p.end-offset))
	check(r.Memory.Afford(size))
	p.window, p.windowStart = alloc.Resize(p.window, size), offset
	kept := copy(p.window, held)
	check(r.input.ReadAt(r.Context, p.window[kept:], offset+int64(kept)))
	return p.window
}

// advance reads the next header.
func (p *pages) advance() {
	const usualHeader = 64
	left := int(p.end - p.next)
	require(left > 0, "a column has fewer values than it says")
	for size := min(usualHeader, left); ; {
		data := p.fetch(p.next, size)
		p.header = format.PageHeader{}
		length, err := decodeThrift(data, &p.header, p.reader.Memory)
		if err == nil {
			body := int(p.header.CompressedPageSize)
			require(body >= 0 && length+body <= left && p.header.UncompressedPageSize >= 0,
				"a page has an impossible size")
			p.next += int64(length + body)
			return
		}
		require(len(data) < left, "the header of a page cannot be read")
		size = min(4*len(data), left)
	}
}

// body returns the current page: its first bare bytes, which are never compressed, and the rest.
// They are valid until the next advance.
func (p *pages) body(bare int, compressed bool) (head, rest []byte) {
	size := int(p.header.CompressedPageSize)
	data := p.fetch(p.next-int64(size), size)[:size]
	require(p.header.CRC == 0 || uint32(p.header.CRC) == crc32.ChecksumIEEE(data), "a page fails its checksum")
	head, rest = cut(data, 1, bare)
	size = int(p.header.UncompressedPageSize) - bare
	if !compressed || p.codec == format.Uncompressed || size == 0 {
		return head, rest
	}
	check(p.reader.Memory.Afford(size))
	const slack = 64 // Decoders are faster if they may write past the end.
	p.inflated = alloc.Resize(p.inflated, size+slack)[:size]
	require(decompress(p.codec, p.inflated, rest), "a page cannot be decompressed")
	return head, p.inflated
}
