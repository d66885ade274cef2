package parquet

import (
	"bytes"
	"encoding/binary"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Compression is a way to compress pages.
type Compression = format.CompressionCodec

// Compressions are those that can be written, by name.
var Compressions = map[string]Compression{
	"snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip,
	"none": format.Uncompressed, "uncompressed": format.Uncompressed,
}

// These fail only for bad options. With no stream, neither starts a goroutine.
var (
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
		return decoder
	})
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithZeroFrames(true))
		return encoder
	})
)

// decompress reports whether src is exactly as much as fills dst.
func decompress(codec Compression, dst, src []byte) bool {
	switch codec {
	case format.Snappy:
		size, err := s2.DecodedLen(src)
		if err != nil || size != len(dst) {
			return false
		}
		_, err = s2.Decode(dst, src)
		return err == nil
	case format.Zstd:
		out, err := zstdDecoder().DecodeAll(src, dst[:0])
		return err == nil && len(out) == len(dst)
	case format.Gzip:
		r, err := gzip.NewReader(bytes.NewReader(src))
		return err == nil && readExactly(dst, r)
	case format.Brotli:
		return readExactly(dst, brotli.NewReader(bytes.NewReader(src)))
	case format.Lz4: // Hadoop's framing, but some writers meant a bare block by it, and some LZ4's own frame.
		return decompressHadoop(dst, src) || decompress(format.Lz4Raw, dst, src) ||
			readExactly(dst, lz4.NewReader(bytes.NewReader(src)))
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(src, dst)
		return err == nil && n == len(dst)
	}
	return false
}

// readExactly reads on to the end, where a checksum may be.
func readExactly(dst []byte, r io.Reader) bool {
	if _, err := io.ReadFull(r, dst); err != nil {
		return false
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return extra == 0 && err == nil
}

// decompressHadoop reads frames, each of its size and then of blocks behind their compressed sizes.
func decompressHadoop(dst, src []byte) bool {
	cutSize := func(limit int) (int, bool) {
		if len(src) < 4 {
			return 0, false
		}
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		return size, size <= limit
	}
	for len(src) > 0 {
		left, ok := cutSize(len(dst))
		for ok && left > 0 {
			size, fits := cutSize(len(src) - 4)
			if !fits {
				return false
			}
			n, err := lz4.UncompressBlock(src[:size], dst[:left])
			if err != nil {
				return false
			}
			src, dst = src[size:], dst[n:]
			left -= n
		}
		if !ok {
			return false
		}
	}
	return len(dst) == 0
}

// compress returns src compressed, in the memory of dst if that is large enough.
func compress(codec Compression, dst, src []byte) []byte {
	switch codec {
	case format.Snappy:
		return s2.EncodeSnappy(dst[:cap(dst)], src)
	case format.Zstd:
		return zstdEncoder().EncodeAll(src, dst[:0])
	case format.Gzip:
		out := bytes.NewBuffer(dst[:0])
		w := gzip.NewWriter(out)
		_, _ = w.Write(src) // A buffer takes everything.
		_ = w.Close()
		return out.Bytes()
	}
	return append(dst[:0], src...)
}
