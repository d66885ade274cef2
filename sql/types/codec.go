package types

import (
	"bytes"
	"unsafe"

	"github.com/orieldb/oriel/sql/pgerr"
)

var (
	errBinaryShort = pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")
	errBinaryLong  = pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
)

// checkBinaryLength refuses a binary form that is not exactly size bytes.
func checkBinaryLength(data []byte, size int) error {
	switch {
	case len(data) < size:
		return errBinaryShort
	case len(data) > size:
		return errBinaryLong
	default:
		return nil
	}
}

func errInputSyntax(typeName string, text []byte) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, string(text))
}

const blanks = " \t\n\r\v\f"

func isBlank(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func trimBlanks(text []byte) []byte { return bytes.Trim(text, blanks) }

// viewString saves a copy for functions that take a string and do not keep it.
func viewString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// digitValue returns the value of a digit in any base up to 16, or else 16.
func digitValue(c byte) byte {
	switch {
	case c-'0' <= 9:
		return c - '0'
	case (c|0x20)-'a' <= 5:
		return (c | 0x20) - 'a' + 10
	default:
		return 16
	}
}

// ErrNotComparable refuses to compare, for equality or for order, values of an Unordered type
// that turned up inside an array or a record.
func ErrNotComparable(t *Type, equality bool) error {
	if equality {
		return pgerr.New(pgerr.UndefinedFunction, "could not identify an equality operator for type %s", t)
	}
	return pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type %s", t)
}
