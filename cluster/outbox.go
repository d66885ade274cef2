package cluster

import (
	"cmp"
	"math/bits"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// blockRows is the usual height of a block: enough to pay for its dictionaries and for Spark's work on a row.
var blockRows = tuning.Size("cluster.blockRows", 1<<14, 2)

// Send hands a block to the scheduler. The block is valid until Send returns.
type Send func(receiver int, block []byte) error

// outbox writes the streams of one task.
type outbox struct {
	stage, sender int
	send          Send
	// failure is the first error of send, after which the task is of no use.
	failure error
	// lengths and digests describe the blocks that each receiver has been sent.
	lengths []int
	digests []uint64

	encoder          chunk.BatchEncoder
	payload, encoded []byte
}

func newOutbox(stage, sender, receivers int, send Send) *outbox {
	return &outbox{
		stage: stage, sender: sender, send: send, lengths: make([]int, receivers), digests: make([]uint64, receivers),
	}
}

func (o *outbox) add(receiver int, b *vector.Batch) error {
	for lo := 0; lo < b.Rows && o.failure == nil; {
		hi := b.Fit(lo, min(lo+blockRows, b.Rows), vector.BatchBytes)
		o.payload = o.encoder.Append(o.payload[:0], b.Slice(lo, hi))
		o.post(receiver, hi-lo, o.payload)
		lo = hi
	}
	return o.failure
}

func (o *outbox) post(receiver, rows int, payload []byte) {
	b := block{stage: o.stage, sender: o.sender, receiver: receiver, number: o.lengths[receiver], rows: rows}
	b.payload = payload
	o.encoded = b.encode(o.encoded)
	o.lengths[receiver]++
	o.digests[receiver] += digestOf(o.encoded)
	if o.failure == nil {
		o.failure = o.send(receiver, o.encoded)
	}
}

// end closes all streams, with an error that may be nil.
func (o *outbox) end(err *pgerr.Error) error {
	for receiver, digest := range o.digests {
		o.post(receiver, 0, encodeValue(streamEnd{Digest: digest, Err: err}))
	}
	return o.failure
}

// scatter sends each row of a source to the receiver that the hash of its keys picks, and keeps their order.
// With no keys there is one receiver. If the source fails, the rows before that are still sent.
func (t *task) scatter(rows *flow.Source, columns []*plan.Column, keys []plan.Expr) error {
	receivers := len(t.out.lengths)
	program, hasher := eval.Compile(t.ctx, columns, keys...), rowhash.New(plan.TypesOf(keys))
	kinds := types.Kinds(plan.TypesOf(columns))
	// Rows gather until each receiver is due a full block, or they take a sixteenth of the memory.
	room := int(t.ctx.Memory.Limit() / 16)
	if err := t.ctx.Memory.Reserve(room); err != nil {
		return err
	}
	pending, picked := vector.NewBuilder(kinds...), make([][]int32, receivers)
	var gathered vector.Batch
	flush := func() error {
		for receiver, own := range picked {
			gathered.Gather(pending.Batch(), own)
			if err := t.out.add(receiver, &gathered); err != nil {
				return err
			}
			picked[receiver] = own[:0]
		}
		pending = vector.NewBuilder(kinds...)
		return nil
	}
	err := t.each(rows, func(b *vector.Batch) error {
		values, err := program.Eval(b)
		if err != nil {
			return err
		}
		first := pending.Len()
		for row, hash := range hasher.Hash(values, b.Rows) {
			// A task's own tables and spills hash the same keys, and must not find them all alike.
			receiver, _ := bits.Mul64(rowhash.Mix(^hash), uint64(receivers))
			picked[receiver] = append(picked[receiver], int32(first+row))
		}
		pending.Append(b)
		if pending.Len() < receivers*(blockRows*3/4) && pending.Footprint()+4*pending.Len() < room {
			return nil
		}
		return flush()
	})
	return cmp.Or(flush(), err)
}
