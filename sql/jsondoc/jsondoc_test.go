package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func mustParse(t *testing.T, text []byte) Binary {
	data, err := Parse(nil, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return data
}

func TestBinaryFormDoesNotChange(t *testing.T) {
	const want = "\x06" + "b\x01x" + "aa\x05\x00\x04\x03\x02\x04\x0f\x02\x03\x04\x07\x04\x01" + "\x02\x04\x06\x13\x04\x01"
	if got := mustParse(t, []byte(`{"aa": [null, true, false, 1.5], "b": 0, "b": "x"}`)); string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDirectoriesOfEveryWidth(t *testing.T) {
	for _, size := range []int{245, 255, 65525, 65535, 70000} {
		long := strings.Repeat("x", size)
		value := mustParse(t, []byte(`{"b": ["`+long+`", true], "a": null}`))
		if array := value.Field([]byte("b")); !array.Index(0).IsString([]byte(long)) || array.Index(-1).Kind() != True {
			t.Errorf("an array around %d bytes is misread", size)
		}
	}
}

func TestBuildingCannotPassTheDepthLimit(t *testing.T) {
	for depth, want := range map[int]error{MaxDepth - 1: nil, MaxDepth: errTooDeep} {
		var b Builder
		b.Begin(Array)
		b.Value(mustParse(t, []byte(strings.Repeat("[", depth)+strings.Repeat("]", depth))))
		b.End()
		if _, err := b.Finish(); !errors.Is(err, want) {
			t.Errorf("around %d levels: error %v", depth, err)
		}
	}
}

// FuzzParse holds the parser to Go's, and the two forms to each other.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"b": [1, {"a\"": "]"}], "b": -0.5e1}`, ` [[], {}, "\ud83d\ude00"] `, `[1,]`, `tru`, `"\u0000"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !utf8.Valid(text) || len(text) > MaxDepth {
			return
		}
		if err := Validate(text); (err == nil) != json.Valid(text) {
			t.Fatalf("%q: error %v", text, err)
		}
		if value, err := Parse(nil, text); err == nil {
			checkSame(t, TrimText(text), value)
		}
	})
}

func checkSame(t *testing.T, text Text, value Binary) {
	if !bytes.Equal(mustParse(t, text), value) || !bytes.Equal(mustParse(t, value.AppendPretty(nil)), value) || !value.Contains(value) {
		t.Fatalf("%s is not %s", text, value.AppendText(nil))
	}
	if value.Kind().IsScalar() {
		return
	}
	i := 0
	for key, item := range value.Items() {
		if value.Kind() == Object {
			checkSame(t, text.Field(key), item)
		} else {
			checkSame(t, text.Index(i), item)
		}
		i++
	}
}
