package jsondoc

import (
	"bytes"
	"iter"
)

// Text is one valid JSON value with no white space around it. Its methods are those of Binary,
// but take time in proportion to its length. A nil Text stands for a value that is not there.
type Text []byte

// AsText returns the value in a text that has passed Validate. It fails as ValidateStrings does,
// so that the methods of Text cannot.
func AsText(text []byte) (Text, error) {
	if bytes.Contains(text, []byte(`\u`)) {
		if err := ValidateStrings(text); err != nil {
			return nil, err
		}
	}
	return TrimText(text), nil
}

// TrimText is AsText for a caller that will look at no string or key.
func TrimText(text []byte) Text { return bytes.Trim(text, " \t\r\n") }

// Kind returns the kind of t.
func (t Text) Kind() Kind {
	switch t[0] {
	case 'n':
		return Null
	case '"':
		return String
	case 'f':
		return False
	case 't':
		return True
	case '[':
		return Array
	case '{':
		return Object
	default:
		return Number
	}
}

// Chars returns the characters of a string.
func (t Text) Chars() []byte {
	if bytes.IndexByte(t, '\\') < 0 {
		return t[1 : len(t)-1]
	}
	l := lexer{text: t, decode: true}
	_ = l.scanString() // See AsText.
	return l.chars
}

// AppendPlain appends t, or the characters of a string.
func (t Text) AppendPlain(dst []byte) []byte {
	if t.Kind() == String {
		return append(dst, t.Chars()...)
	}
	return append(dst, t...)
}

// cutValue returns the first value, or key, in the rest of a container: nil at its end.
func cutValue(text []byte) (value Text, rest []byte) {
	for isSpace(text[0]) || text[0] == ',' || text[0] == ':' {
		text = text[1:]
	}
	if text[0] == ']' || text[0] == '}' {
		return nil, text
	}
	depth := 0
	for i := 0; ; i++ {
		switch c := text[i]; {
		case c == '"':
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ']' || c == '}' || c == ',' || c == ':' || isSpace(c)):
			return text[:i:i], text[i:]
		case c == ']' || c == '}':
			depth--
		}
	}
}

// Items yields the members of an object, or the elements of an array with nil keys.
func (t Text) Items() iter.Seq2[[]byte, Text] {
	return func(yield func([]byte, Text) bool) {
		for item, rest := cutValue(t[1:]); item != nil; item, rest = cutValue(rest) {
			var key []byte
			if t.Kind() == Object {
				key = item.Chars()
				item, rest = cutValue(rest)
			}
			if !yield(key, item) {
				return
			}
		}
	}
}

// Len returns the number of elements of an array, or of members of an object.
func (t Text) Len() int {
	count := 0
	for item, rest := cutValue(t[1:]); item != nil; item, rest = cutValue(rest) {
		count++
	}
	if t.Kind() == Object {
		return count / 2
	}
	return count
}

// Index returns an element of an array, counting from the end if i is negative.
// It returns nil if there is no such element, or t is no array.
func (t Text) Index(i int) Text {
	if t.Kind() != Array {
		return nil
	}
	if i < 0 {
		i += t.Len()
	}
	for _, element := range t.Items() {
		if i == 0 {
			return element
		}
		i--
	}
	return nil
}

// Field returns the last value of a key. It returns nil if there is no such key, or t is no object.
func (t Text) Field(key []byte) (last Text) {
	if t.Kind() != Object {
		return nil
	}
	for name, value := range t.Items() {
		if bytes.Equal(name, key) {
			last = value
		}
	}
	return last
}
