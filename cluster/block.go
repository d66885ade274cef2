package cluster

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/pgerr"
)

// A stream is the blocks from one task to one receiver. A block is
//
//	stage, sender, receiver  uvarints
//	number                   a uvarint that counts the stream's blocks from 0
//	rows                     a uvarint, which is 0 in the last block of the stream and in no other
//	payload                  a field: a batch as chunk.BatchEncoder writes it or, in the last block, a streamEnd
//	checksum                 CRC-32C of all that, 4 bytes, little-endian
//
// Every task sends a stream to every receiver, if only an empty one. So a receiver can tell that a block or a
// whole task is missing, that a block is there twice or cut short, and that blocks are of different attempts.
type block struct {
	stage, sender, receiver int
	number, rows            int
	payload                 []byte
}

// streamEnd closes a stream.
type streamEnd struct {
	// Digest is the sum of digestOf over the other blocks.
	Digest uint64
	// Err is the error that ended the task's rows, if any.
	Err *pgerr.Error
}

func digestOf(encoded []byte) uint64 {
	return rowhash.Mix(uint64(binary.LittleEndian.Uint32(encoded[len(encoded)-crc32.Size:])))
}

func (b block) encode(buffer []byte) []byte {
	buffer = buffer[:0]
	for _, n := range []int{b.stage, b.sender, b.receiver, b.number, b.rows} {
		buffer = binary.AppendUvarint(buffer, uint64(n))
	}
	return appendChecksum(chunk.AppendField(buffer, b.payload))
}

func decodeBlock(encoded []byte) (block, error) {
	data, intact := cutChecksum(encoded)
	in := chunk.NewReader(data)
	b := block{stage: in.Count(), sender: in.Count(), receiver: in.Count(), number: in.Count(), rows: in.Count()}
	b.payload = in.Field()
	if !intact || in.Err() != nil || in.More() {
		return b, damaged("A block does not match its checksum.")
	}
	return b, nil
}

func damaged(detail string, args ...any) error {
	return pgerr.New(pgerr.DataCorrupted, "rows were lost or damaged on their way through the cluster").
		WithDetail(detail, args...).WithHint("Run the statement again.")
}
