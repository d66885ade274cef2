package cluster

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// A job travels as
//
//	format    a field with jobFormat, which has the version of this encoding and of the blocks
//	schema    a uvarint hash of the names and types of all fields that a Job can hold
//	revision  a field with the commit that the program was built from, which is empty if that is not known
//	job       the Job's value
//	checksum  CRC-32C of all that, 4 bytes, little-endian
//
// A value is written field by field, so a new field of a plan travels with no code here. Integers are varints.
// A slice is its length plus 1, or 0 for nil, and its elements. An interface is its position in concreteTypes
// plus 1, or 0, and its pointer. A pointer is 0 for nil, 1 before what it points at, and 2 + n for the n-th
// pointer that was so introduced: columns are identified by their addresses. Whatever holds code is sent
// by name (names.go). A job is never stored, and a task refuses one that other source code has written.
const jobFormat = "oriel job 1"

// concreteTypes are the nodes and expressions that tasks can run.
var concreteTypes = []reflect.Type{
	reflect.TypeFor[*plan.Scan](), reflect.TypeFor[*plan.Values](), reflect.TypeFor[*plan.Exchange](),
	reflect.TypeFor[*plan.Filter](), reflect.TypeFor[*plan.Project](), reflect.TypeFor[*plan.ProjectSet](),
	reflect.TypeFor[*plan.Aggregate](), reflect.TypeFor[*plan.Window](), reflect.TypeFor[*plan.Match](),
	reflect.TypeFor[*plan.Join](), reflect.TypeFor[*plan.AsOfJoin](), reflect.TypeFor[*plan.SetOp](),
	reflect.TypeFor[*plan.Sort](), reflect.TypeFor[*plan.Limit](), reflect.TypeFor[*plan.Distinct](),

	reflect.TypeFor[*plan.Column](), reflect.TypeFor[*plan.Const](), reflect.TypeFor[*plan.Param](),
	reflect.TypeFor[*plan.Call](), reflect.TypeFor[*plan.Cast](), reflect.TypeFor[*plan.Form](),
	reflect.TypeFor[*plan.Case](), reflect.TypeFor[*plan.Comparison](), reflect.TypeFor[*plan.Subquery](),
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

var schemaHash = sync.OnceValue(func() uint64 {
	var description strings.Builder
	seen := map[reflect.Type]bool{reflect.TypeFor[*plan.Query](): true}
	var describe func(t reflect.Type)
	describe = func(t reflect.Type) {
		fmt.Fprintln(&description, t, t.Kind())
		if seen[t] || slices.Contains(namedTypes, t) {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice:
			describe(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				description.WriteString(field.Name)
				describe(field.Type)
			}
		}
	}
	for _, t := range append([]reflect.Type{reflect.TypeFor[Job]()}, concreteTypes...) {
		describe(t)
	}
	return xxhash.Sum64String(description.String())
})

var revision = sync.OnceValue(func() string {
	info, ok := debug.ReadBuildInfo()
	for i := 0; ok && i < len(info.Settings); i++ {
		if info.Settings[i].Key == "vcs.revision" {
			return info.Settings[i].Value
		}
	}
	return ""
})

// Encode returns the job as it travels.
func (j *Job) Encode() (data []byte, err error) {
	defer pgerr.Catch(&err)
	e := newEncoder()
	e.text(jobFormat)
	e.uvarint(schemaHash())
	e.text(revision())
	e.value(reflect.ValueOf(j).Elem())
	return appendChecksum(e.data), nil
}

// DecodeJob is the inverse of Encode. The job refers to data.
func DecodeJob(data []byte) (_ *Job, err error) {
	defer pgerr.Recover(&err)
	data, ok := cutChecksum(data)
	if !ok {
		return nil, errors.New("the job is damaged")
	}
	d := &decoder{Reader: chunk.NewReader(data)}
	sameFormat := d.text() == jobFormat && d.Uvarint() == schemaHash()
	if theirs := d.text(); !sameFormat || theirs != revision() && theirs != "" && revision() != "" {
		return nil, errors.New("the server and the tasks' program are different versions of Oriel")
	}
	job := new(Job)
	d.value(reflect.ValueOf(job).Elem())
	return job, d.Err()
}

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func cutChecksum(data []byte) (_ []byte, ok bool) {
	end := len(data) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return data[:end:end], binary.LittleEndian.Uint32(data[end:]) == crc32.Checksum(data[:end], castagnoli)
}

// canSend reports whether a node, without its inputs, can be encoded.
func canSend(n plan.Node) bool {
	try := func() (err error) {
		defer pgerr.Catch(&err)
		e := newEncoder()
		e.skipsInputs = true
		e.concrete(reflect.ValueOf(n))
		return nil
	}
	return try() == nil
}

// refuse ends an encoding.
func refuse(what any) { pgerr.Abort(pgerr.Internal("cannot send %v to a task", what)) }

type encoder struct {
	data []byte
	// pointers numbers those that have been written.
	pointers    map[any]int
	skipsInputs bool
}

func newEncoder() *encoder { return &encoder{pointers: map[any]int{}} }

func (e *encoder) uvarint(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) text(s string) { e.data = chunk.AppendField(e.data, []byte(s)) }

func (e *encoder) all(values ...any) {
	for _, value := range values {
		e.value(reflect.ValueOf(value))
	}
}

func (e *encoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool && v.Bool():
		e.uvarint(1)
	case v.CanInt():
		e.data = binary.AppendVarint(e.data, v.Int())
	case v.CanUint():
		e.uvarint(v.Uint())
	case kind == reflect.Struct:
		e.fields(v)
	case v.IsZero(), e.skipsInputs && v.Type() == reflect.TypeFor[plan.Node]():
		e.uvarint(0)
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Slice:
		e.slice(v)
	case kind == reflect.Interface:
		e.concrete(v.Elem())
	case kind == reflect.Pointer:
		e.pointer(v)
	default:
		refuse(v.Type())
	}
}

func (e *encoder) fields(v reflect.Value) {
	for i := range v.NumField() {
		switch field := v.Field(i); {
		case field.Type().Size() == 0:
		case field.CanInterface():
			e.value(field)
		default:
			refuse(v.Type())
		}
	}
}

func (e *encoder) slice(v reflect.Value) {
	e.uvarint(uint64(v.Len() + 1))
	if v.Type() == reflect.TypeFor[[]byte]() {
		e.data = append(e.data, v.Bytes()...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}

func (e *encoder) concrete(v reflect.Value) {
	position := slices.Index(concreteTypes, v.Type())
	if position < 0 {
		refuse(v.Type())
	}
	e.uvarint(uint64(position + 1))
	e.value(v)
}

func (e *encoder) pointer(v reflect.Value) {
	pointer := v.Interface()
	if number, known := e.pointers[pointer]; known {
		e.uvarint(uint64(2 + number))
		return
	}
	e.pointers[pointer] = len(e.pointers)
	e.uvarint(1)
	switch p := pointer.(type) {
	case *plan.Exchange: // A stage ends here, and needs to know only the columns.
		v = reflect.ValueOf(&plan.Exchange{Unary: plan.Unary{Input: &plan.Values{Columns: p.Output()}}, Kind: p.Kind})
	case *plan.Subquery:
		if _, broadcast := p.Plan.(*plan.Exchange); !broadcast || p.Query != nil {
			refuse("a subquery")
		}
	case *plan.Call:
		if !p.Function.IsBuiltin() && p.Body == nil {
			refuse(p.Function.Name)
		}
	}
	if !e.named(pointer) {
		e.value(v.Elem())
	}
}

type decoder struct {
	*chunk.Reader
	pointers []reflect.Value
}

func (d *decoder) text() string { return string(d.Field()) }

// all decodes into what the arguments point at.
func (d *decoder) all(targets ...any) {
	for _, target := range targets {
		d.value(reflect.ValueOf(target).Elem())
	}
}

func (d *decoder) value(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.CanInt():
		v.SetInt(d.Varint())
	case v.CanUint():
		v.SetUint(d.Uvarint())
	case kind == reflect.String:
		v.SetString(d.text())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.Type().Size() > 0 {
				d.value(field)
			}
		}
	default:
		d.optional(v, d.Count())
	}
}

// optional decodes a value that starts with a number, which is 0 for the zero value.
func (d *decoder) optional(v reflect.Value, number int) {
	switch kind := v.Kind(); {
	case number == 0:
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(d.Take(number - 1))
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), number-1, number-1))
		for i := range v.Len() {
			d.value(v.Index(i))
		}
	case kind == reflect.Interface:
		pointer := reflect.New(concreteTypes[number-1]).Elem()
		d.value(pointer)
		v.Set(pointer)
	case number > 1:
		v.Set(d.pointers[number-2])
	case slices.Contains(namedTypes, v.Type()):
		position := len(d.pointers)
		d.pointers = append(d.pointers, reflect.Value{})
		named := reflect.ValueOf(d.named(v.Interface()))
		d.pointers[position] = named
		v.Set(named)
	default:
		pointer := reflect.New(v.Type().Elem())
		d.pointers = append(d.pointers, pointer)
		v.Set(pointer)
		d.value(pointer.Elem())
	}
}

// encodeValue and decodeValue serve the small structures that travel in blocks.
func encodeValue(value any) []byte {
	e := newEncoder()
	e.all(value)
	return e.data
}

func decodeValue(data []byte, target any) {
	(&decoder{Reader: chunk.NewReader(bytes.Clone(data))}).all(target)
}
