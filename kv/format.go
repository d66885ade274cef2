// Package kv keeps tables, metadata, sequences and temporary runs on Pebble.
// It is a part of the server, not an API.
//
// A table is an immutable value in memory: a list of segments, and the set of its deleted rows.
// A snapshot is a pointer to such values, and a commit makes new ones and writes what differs in one
// synced batch. So Pebble is asked for durability and for chunks, never for isolation.
//
// The keys, with numbers as 8 bytes, big-endian:
//
//	c segment column    a chunk (see package chunk); column 0 holds the row ids.
//	                    For a large chunk, since format 2, its directory (see pages.go)
//	c segment column n  page n of a large chunk
//	m name              an entry of metadata
//	q sequence          varint last value, 1 byte: whether it was handed out
//	s                   uvarint number of the last commit, uvarint last segment id
//	t table d page      64 little-endian words: which of 4096 row ids are deleted
//	t table g segment   a segment's description (see segment.go)
//	t table h           uvarint next row id, the list of segments, then for each index
//	                    its uvarint id and its list; a list is a uvarint length and varint deltas
//	t table s           the schema, as JSON
package kv

import (
	"encoding/binary"

	"github.com/orieldb/oriel/sql/pgerr"
)

// FormatVersion is the version of the data directory that this build writes. It also reads all
// earlier ones: each format only adds to the one before it, so an upgrade changes just the number.
const FormatVersion = 2

const (
	chunkPrefix    = 'c'
	metaPrefix     = 'm'
	sequencePrefix = 'q'
	clockPrefix    = 's'
	tablePrefix    = 't'

	deletedPart = 'd'
	segmentPart = 'g'
	headerPart  = 'h'
	schemaPart  = 's'
)

var clockKey = []byte{clockPrefix}

func numberedKey(prefix byte, numbers ...uint64) []byte {
	key := append(make([]byte, 0, 1+8*len(numbers)), prefix)
	for _, number := range numbers {
		key = binary.BigEndian.AppendUint64(key, number)
	}
	return key
}

func metaKey(name string) []byte { return append([]byte{metaPrefix}, name...) }

func tableKey(table TableID, part byte, numbers ...uint64) []byte {
	return append(numberedKey(tablePrefix, uint64(table)), numberedKey(part, numbers...)...)
}

func damaged(format string, args ...any) error {
	return pgerr.New(pgerr.DataCorrupted, format, args...)
}

func boolByte(set bool) byte {
	if set {
		return 1
	}
	return 0
}
