package load

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/jsondoc"
)

// jsonReader reads objects, which follow each other or are the elements of one array. A record's line is
// the number of its object, as it is in JSON Lines.
type jsonReader struct {
	*stream
	decoder *json.Decoder
	inArray bool
	objects int
	raw     json.RawMessage
	// positions has the place of each key, in the order in which they first appear.
	positions map[string]int
}

// mostColumns is the limit of a table.
const mostColumns = 1600

// readJSON goes through the file to find its keys.
func (s *sheet) readJSON(encoding string) error {
	positions := map[string]int{}
	s.open = func(activity string) (recordReader, error) { return openJSON(s.in, activity, encoding, positions) }
	r, err := openJSON(s.in, "Checking", encoding, positions)
	if err != nil {
		return err
	}
	defer closeRead(r)
	s.form = encoding + ", JSON Lines"
	if r.inArray {
		s.form = encoding + ", a JSON array"
	}
	var rec record
	for err == nil {
		err = r.next(&rec)
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if len(positions) == 0 {
		return errors.New("it is JSON with no keys, and so has no columns")
	}
	saysLines := strings.Contains(path.Base(s.in.name), ".jsonl") || strings.Contains(path.Base(s.in.name), ".ndjson")
	for _, k := range rec.kinds {
		if k == nested && r.objects == 1 && !r.inArray && !saysLines {
			return errors.New("it is one JSON document, in which the rows may lie anywhere; " +
				"make it one object a line, or an array of objects")
		}
	}
	s.header = &record{fields: make([]string, len(positions))}
	for key, position := range positions {
		s.header.fields[position] = key
	}
	return nil
}

func openJSON(in *input, activity, encoding string, positions map[string]int) (*jsonReader, error) {
	text, err := in.text(activity, encoding)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(text, bufferSize)
	head, _ := buffered.Peek(headBytes) // The decoder meets any error again.
	start := strings.TrimLeft(string(head), "\uFEFF \t\r\n")
	_, _ = buffered.Discard(len(head) - len(start))
	r := &jsonReader{stream: text, decoder: json.NewDecoder(buffered), positions: positions}
	r.inArray = strings.HasPrefix(start, "[")
	if r.inArray {
		_, _ = r.decoder.Token() // It is that bracket.
	}
	return r, nil
}

func (r *jsonReader) next(rec *record) error {
	if r.inArray && !r.decoder.More() {
		if _, err := r.decoder.Token(); err != nil {
			return fmt.Errorf("the JSON array is cut short after %s", count(r.objects, "object"))
		}
		if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
			return errors.New("more follows the JSON array")
		}
		return io.EOF
	}
	err := r.decoder.Decode(&r.raw)
	if errors.Is(err, io.EOF) && !r.inArray {
		return io.EOF
	}
	r.objects++
	if err == nil {
		err = r.split(rec)
	}
	if err != nil {
		return errors.New(fmt.Sprint("JSON value ", r.objects, ": ", err)) // An io.EOF here is no end.
	}
	return nil
}

func (r *jsonReader) split(rec *record) error {
	if !utf8.Valid(r.raw) {
		return errors.New("it is not UTF-8; name the encoding with --encoding")
	}
	object, err := jsondoc.AsText(r.raw)
	if err != nil {
		return err
	}
	if object.Kind() != jsondoc.Object {
		return errors.New("it is not an object, so its values have no names")
	}
	*rec = record{line: r.objects, fields: rec.fields[:0], kinds: rec.kinds[:0]}
	for key, value := range object.Items() {
		position, known := r.positions[string(key)]
		if !known {
			position = len(r.positions)
			r.positions[string(key)] = position
		}
		if position >= mostColumns {
			return fmt.Errorf("there are over %d keys, which is more than a table can have columns", mostColumns)
		}
		for len(rec.fields) <= position {
			rec.add("", bare)
		}
		if rec.fields[position] != "" {
			return fmt.Errorf("it has the key %q twice", key)
		}
		switch value.Kind() {
		case jsondoc.Null:
		case jsondoc.String:
			rec.fields[position], rec.kinds[position] = string(value.Chars()), typedString
		case jsondoc.Number:
			rec.fields[position], rec.kinds[position] = string(value), typedNumber
		case jsondoc.Array, jsondoc.Object:
			rec.fields[position], rec.kinds[position] = string(value), nested
		default:
			rec.fields[position] = string(value)
		}
	}
	return nil
}
