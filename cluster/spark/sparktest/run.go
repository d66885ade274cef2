package sparktest

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/cluster/spark"
)

// run runs the stages of a job one after another, and returns the blocks of the last.
func run(ctx context.Context, encoded []byte, tamper Tamper) (blocks []string, err error) {
	job, err := cluster.DecodeJob(encoded)
	if err != nil {
		return nil, err
	}
	graph := job.Graph()
	outputs := make([][]string, len(graph))
	for stage, vertex := range graph {
		inputs := make([][]string, vertex.Tasks)
		for task := 0; task < vertex.Tasks && len(vertex.Inputs) == 0; task++ {
			inputs[task] = []string{strconv.Itoa(task)}
		}
		for _, from := range vertex.Inputs {
			for _, line := range outputs[from] {
				route, block := cut(line)
				inputs[route%vertex.Tasks] = append(inputs[route%vertex.Tasks], block)
			}
		}
		for _, input := range inputs {
			lines, err := runTwice(ctx, encoded, stage, input)
			if err != nil {
				return nil, fmt.Errorf("stage %d has failed\nError: oriel: %w\n\tat org.apache.spark", stage, err)
			}
			outputs[stage] = append(outputs[stage], lines...)
		}
		if tamper != nil {
			outputs[stage] = tamper(stage, stage == len(graph)-1, outputs[stage])
		}
	}
	for _, line := range shuffled(outputs[len(graph)-1]) {
		_, block := cut(line)
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func cut(line string) (route int, block string) {
	number, block, _ := strings.Cut(line, "\t")
	route, _ = strconv.Atoi(number) // The program wrote it.
	return route, block
}

func shuffled(lines []string) []string {
	rand.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

// runTwice makes two attempts, and gives some receivers the lines of the first and the others those of the second.
func runTwice(ctx context.Context, encoded []byte, stage int, input []string) (lines []string, _ error) {
	for attempt := 0; attempt < 2 && len(input) > 0; attempt++ {
		job, err := cluster.DecodeJob(encoded)
		if err != nil {
			return nil, err
		}
		var out strings.Builder
		in := strings.NewReader(strings.Join(shuffled(input), "\n") + "\n")
		if err := spark.RunTasks(ctx, job, stage, in, &out); err != nil {
			return nil, err
		}
		for line := range strings.Lines(out.String()) {
			if route, _ := cut(line); route%2 == attempt {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return lines, nil
}

// arrowStream returns an Arrow IPC stream of one batch of strings, without the schema that should come first.
func arrowStream(values []string) []byte {
	offsets, text := make([]byte, 4), ""
	for _, value := range values {
		text += value
		offsets = binary.LittleEndian.AppendUint32(offsets, uint32(len(text)))
	}
	// The FlatBuffers of the message: each table follows its list of fields.
	metadata, _ := binary.Append(nil, binary.LittleEndian, struct {
		root          uint32
		messageFields [6]uint16
		toFields      int32
		headerType    uint32
		toHeader      uint32
		bodyLength    int64
		batchFields   [6]uint16
		toBatchFields int32
		rows          int64
		toBuffers     uint32
		buffers       uint32
		spans         [6]int64
	}{
		root: 16, messageFields: [6]uint16{12, 20, 0, 4, 8, 12}, toFields: 12, headerType: 3, toHeader: 24,
		bodyLength: int64(len(offsets) + len(text)), batchFields: [6]uint16{10, 16, 4, 0, 12}, toBatchFields: 12,
		rows: int64(len(values)), toBuffers: 4, buffers: 3,
		spans: [6]int64{0, 0, 0, int64(len(offsets)), int64(len(offsets)), int64(len(text))},
	}) // All of its fields have a fixed size.
	const marker = "\xFF\xFF\xFF\xFF"
	stream := binary.LittleEndian.AppendUint32([]byte(marker), uint32(len(metadata)))
	stream = append(append(stream, metadata...), offsets...)
	return append(stream, text+marker+"\x00\x00\x00\x00"...)
}
