package cluster

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// inbox holds the blocks that a process has received, in memory while there is room and then in a run.
type inbox struct {
	memory *memory.Budget
	room   int64
	newRun func() (flow.Run, error)
	// run has a batch of one value for each payload that found no room.
	run     flow.Run
	streams map[streamName]*stream
}

type streamName struct{ stage, sender, receiver int }

type stream struct {
	blocks []received
	digest uint64
	// end is nil until the last block has come, and length is that block's number.
	end    *streamEnd
	length int
}

type received struct {
	number, rows int
	// payload is nil if it is at position in the run.
	payload  []byte
	position int
}

func newInbox(budget *memory.Budget, room int64, newRun func() (flow.Run, error)) *inbox {
	return &inbox{memory: budget.Child(), room: room, newRun: newRun, streams: map[streamName]*stream{}}
}

// add takes over a block, and returns its receiver.
func (in *inbox) add(encoded []byte) (receiver int, err error) {
	b, err := decodeBlock(encoded)
	if err != nil {
		return 0, err
	}
	name := streamName{b.stage, b.sender, b.receiver}
	s := in.streams[name]
	if s == nil {
		s = new(stream)
		in.streams[name] = s
	}
	if b.rows == 0 {
		if s.end != nil {
			return 0, damaged("The end of task %d of stage %d came twice.", b.sender, b.stage)
		}
		s.end, s.length = new(streamEnd), b.number
		decodeValue(b.payload, s.end)
		return b.receiver, nil
	}
	kept := received{number: b.number, rows: b.rows, payload: b.payload}
	if in.memory.Used()+int64(cap(encoded)) > in.room || !in.memory.TryReserve(cap(encoded)) {
		kept.payload = nil
		kept.position, err = in.spill(b.payload)
	}
	s.blocks, s.digest = append(s.blocks, kept), s.digest+digestOf(encoded)
	return b.receiver, err
}

func (in *inbox) spill(payload []byte) (position int, err error) {
	if in.run == nil {
		in.run, err = in.newRun()
		if err != nil {
			return 0, err
		}
	}
	value := vector.New(vector.Bytes)
	value.SetEntries(payload, []int{0, len(payload)})
	return in.run.Len(), in.run.Append(&vector.Batch{Columns: []*vector.Vector{value}, Rows: 1})
}

// source checks the streams from all tasks of a stage to one receiver, and returns their rows: those of
// the first task first, and up to the first error. It leaves the inbox open.
func (in *inbox) source(stage, senders, receiver int) (*flow.Source, error) {
	var blocks []received
	var failure *pgerr.Error
	rows := 0
	for sender := range senders {
		s := in.streams[streamName{stage, sender, receiver}]
		switch {
		case s == nil || s.end == nil:
			return nil, damaged("The end of task %d of stage %d is missing.", sender, stage)
		case len(s.blocks) != s.length:
			return nil, damaged("Task %d of stage %d sent %d blocks, and %d came.",
				sender, stage, s.length, len(s.blocks))
		case s.digest != s.end.Digest:
			return nil, damaged("The blocks of task %d of stage %d are not those that it sent.", sender, stage)
		case failure != nil:
			continue
		}
		slices.SortFunc(s.blocks, func(a, b received) int { return cmp.Compare(a.number, b.number) })
		for _, b := range s.blocks {
			rows += b.rows
		}
		blocks, failure = append(blocks, s.blocks...), s.end.Err
	}
	return encodedSource(len(blocks), rows, failure, func(i int) ([]byte, error) {
		if blocks[i].payload != nil {
			return blocks[i].payload, nil
		}
		b, err := in.run.Read(blocks[i].position)
		if err != nil {
			return nil, err
		}
		return b.Columns[0].Bytes(0), nil
	}), nil
}

// encodedSource yields a part for each of some encoded batches, and then failure, which may be nil.
func encodedSource(batches, rows int, failure *pgerr.Error, load func(int) ([]byte, error)) *flow.Source {
	read := func(part int, emit flow.Emit) error {
		if part == batches {
			return new(*failure)
		}
		encoded, err := load(part)
		if err != nil {
			return err
		}
		b, err := chunk.DecodeBatch(encoded)
		if err != nil {
			return err
		}
		return flow.Split(b, emit)
	}
	source := &flow.Source{Parts: batches, Rows: rows, NewReader: func() flow.Reader { return read }}
	if failure != nil {
		source.Parts, source.Rows = batches+1, flow.UnknownRows
	}
	return source
}

func (in *inbox) close() {
	if in.run != nil {
		in.run.Close()
	}
	in.memory.Close()
	in.run, in.streams = nil, nil
}
