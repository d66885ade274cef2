package parquet

import (
	"encoding/base64"
	"encoding/binary"
)

// arrowKey holds the schema of the Arrow table that a file was made from: a message of Arrow's IPC format,
// in base64. Parquet has no type for a duration, so only this tells one from an integer.
const arrowKey = "ARROW:schema"

// The slots of fields in Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldTypeTag  = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0

	durationTag = 18
)

// flatTable is a table of FlatBuffers.
type flatTable struct {
	data []byte
	at   int
}

func (t flatTable) word(at int) int { return int(int32(binary.LittleEndian.Uint32(t.data[at:]))) }

func (t flatTable) half(at int) int { return int(binary.LittleEndian.Uint16(t.data[at:])) }

// field returns the position of a field, or 0 if it has its default.
func (t flatTable) field(slot int) int {
	directory := t.at - t.word(t.at)
	entry := 4 + 2*slot
	if entry >= t.half(directory) || t.half(directory+entry) == 0 {
		return 0
	}
	return t.at + t.half(directory+entry)
}

// follow returns the table to which a position refers.
func (t flatTable) follow(at int) flatTable { return flatTable{t.data, at + t.word(at)} }

func (t flatTable) tables(slot int) (list []flatTable) {
	if t.field(slot) == 0 {
		return nil
	}
	start := t.follow(t.field(slot)).at
	for i := range t.word(start) {
		list = append(list, t.follow(start+4+4*i))
	}
	return list
}

// arrowDurations returns the units of the leaves that are durations.
func arrowDurations(property string, leaves int) map[int]timeUnit {
	data, err := base64.StdEncoding.DecodeString(property)
	if err != nil || len(data) < 8 {
		return nil
	}
	if binary.LittleEndian.Uint32(data) == 0xFFFFFFFF { // Since version 0.15 this precedes the length.
		data = data[4:]
	}
	message := flatTable{data: data[4:]}.follow(0)
	units := map[int]timeUnit{}
	leaf, visited := 0, 0
	var visit func(field flatTable, depth int)
	visit = func(field flatTable, depth int) {
		visited++
		require(depth < maxSchemaDepth && visited < len(data), "its Arrow schema is not a tree")
		children := field.tables(fieldChildren)
		for _, child := range children {
			visit(child, depth+1)
		}
		if len(children) > 0 {
			return
		}
		if tag := field.field(fieldTypeTag); tag != 0 && field.data[tag] == durationTag {
			units[leaf] = milliseconds
			if unit := field.follow(field.field(fieldType)).field(durationUnit); unit != 0 {
				units[leaf] = [...]timeUnit{seconds, milliseconds, microseconds, nanoseconds}[field.half(unit)]
			}
		}
		leaf++
	}
	for _, field := range message.follow(message.field(messageHeader)).tables(schemaFields) {
		visit(field, 0)
	}
	if leaf != leaves { // A tool has changed the columns, and kept the metadata.
		return nil
	}
	return units
}
