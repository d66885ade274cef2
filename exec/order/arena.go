package order

import (
	"slices"

	"github.com/orieldb/oriel/internal/simd"
)

// arena holds strings that are too varied for a dictionary, in recycled blocks that never move.
// A string is named by one word: its block, its offset and its length.
type arena struct {
	blocks [][]byte
	// bytes is the length of all blocks, with the room that is left over in all but the last.
	bytes int
}

const (
	fieldBits = 20
	// wholeBlock, as a length, marks a string that is too long to share its block.
	wholeBlock = 1<<fieldBits - 1
)

// nextBlock is what a word gains when its block moves up by one.
const nextBlock = 1 << (2 * fieldBits)

func (a *arena) add(text []byte) int64 {
	last := len(a.blocks) - 1
	if last < 0 || len(a.blocks[last])+len(text) > min(cap(a.blocks[last]), blockRows) {
		if last >= 0 {
			a.bytes += cap(a.blocks[last]) - len(a.blocks[last])
		}
		last++
		if len(text) > blockRows {
			a.blocks = append(a.blocks, slices.Clone(text))
			a.bytes += len(text)
			return int64(last)*nextBlock | wholeBlock
		}
		a.blocks = append(a.blocks, byteBlocks.get(blockRows)[:0])
	}
	offset := len(a.blocks[last])
	a.blocks[last] = append(a.blocks[last], text...)
	a.bytes += len(text)
	return int64(last)*nextBlock | int64(offset)<<fieldBits | int64(len(text))
}

func (a *arena) at(word int64) []byte {
	block := a.blocks[word>>(2*fieldBits)]
	offset, length := word>>fieldBits&wholeBlock, word&wholeBlock
	if length == wholeBlock {
		return block
	}
	return block[offset : offset+length]
}

// lengthOf returns the total length of the strings that some words name.
func (a *arena) lengthOf(words []int64) int {
	total := 0
	for _, word := range words {
		length := int(word & wholeBlock)
		if length == wholeBlock {
			length = len(a.at(word))
		}
		total += length
	}
	return total
}

// prefetch starts to bring the first two cache lines of a string in.
func (a *arena) prefetch(word int64) {
	text := a.at(word)
	simd.Prefetch(text[:min(len(text), 128)])
}

func (a *arena) release() {
	for _, block := range a.blocks {
		byteBlocks.put(block)
	}
	a.blocks = nil
}
