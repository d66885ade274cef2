package jsonpath

import (
	"math"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
)

// missingMethods are PostgreSQL's methods that Oriel lacks.
var missingMethods = []string{"keyvalue", "datetime", "date", "time", "time_tz", "timestamp", "timestamp_tz"}

var roundings = map[string]func(numeric.Value) numeric.Value{
	"abs": numeric.Value.Abs, "floor": numeric.Value.Floor, "ceiling": numeric.Value.Ceil,
}

// conversions are the methods that make a number of a string or a number, with the SQL type that each reads.
var conversions = map[string]struct {
	sqlType string
	convert func(text string, wasNumber bool, arguments []int32) (result numeric.Value, ok bool)
}{
	"double": {"double precision", toDouble}, "number": {"numeric", toDecimal}, "decimal": {"numeric", toDecimal},
	"integer": {"integer", toInteger(math.MaxInt32)}, "bigint": {"bigint", toInteger(math.MaxInt64)},
}

func isMethod(name string) bool {
	return name == "type" || name == "size" || name == "string" || name == "boolean" || roundings[name] != nil || conversions[name].convert != nil
}

const onlyApplies = "jsonpath item method .%s() can only be applied to %s"

// call returns the result of a method, or nil if there is none.
func (s *scope) call(step *step, item jsondoc.Binary) (jsondoc.Binary, error) {
	name, kind := step.name, item.Kind()
	refuse := func(wanted string) (jsondoc.Binary, error) {
		return nil, pgerr.New(pgerr.NonNumericSQLJSONItem, onlyApplies, name, wanted)
	}
	isValue := kind.IsScalar() && kind != jsondoc.Null && kind != jsondoc.Moment
	switch {
	case name == "type" && kind == jsondoc.Moment:
		return jsondoc.OfString(MomentOf(item).Type), nil
	case name == "string" && kind == jsondoc.Moment:
		return AsJSON(item), nil
	case name == "type":
		return jsondoc.OfString(kind.String()), nil
	case name == "size" && kind == jsondoc.Array:
		return integer(item.Len()), nil
	case name == "size" && s.strict:
		return nil, s.mismatch(pgerr.SQLJSONArrayNotFound, onlyApplies, name, "an array")
	case name == "size":
		return integer(1), nil
	case name == "string" && isValue:
		return jsondoc.OfString(string(item.AppendPlain(nil))), nil
	case name == "string":
		return refuse("a boolean, string, numeric, or datetime value")
	case name == "boolean" && isValue:
		return toBoolean(item)
	case name == "boolean":
		return refuse("a boolean, string, or numeric value")
	case roundings[name] != nil && kind == jsondoc.Number:
		return jsondoc.OfNumber(roundings[name](item.Number())), nil
	case roundings[name] != nil:
		return refuse("a numeric value")
	case kind == jsondoc.Number || kind == jsondoc.String:
		return toNumber(step, item)
	}
	return refuse("a string or numeric value")
}

func errArgument(text, method, sqlType string) error {
	return pgerr.New(pgerr.NonNumericSQLJSONItem, `argument "%s" of jsonpath item method .%s() is invalid for type %s`, text, method, sqlType)
}

func toNumber(step *step, item jsondoc.Binary) (jsondoc.Binary, error) {
	conversion, text := conversions[step.name], string(item.AppendPlain(nil))
	result, ok := conversion.convert(strings.Trim(text, blanks), item.Kind() == jsondoc.Number, step.arguments)
	switch {
	case !ok:
		return nil, errArgument(text, step.name, conversion.sqlType)
	case !result.IsFinite():
		return nil, pgerr.New(pgerr.NonNumericSQLJSONItem, "NaN or Infinity is not allowed for jsonpath item method .%s()", step.name)
	}
	return jsondoc.OfNumber(result), nil
}

func toDouble(text string, wasNumber bool, _ []int32) (numeric.Value, bool) {
	f, err := strconv.ParseFloat(text, 64)
	exact, inexact := numeric.Parse([]byte(text))
	if err != nil || inexact != nil || strings.Contains(text, "_") || f == 0 && !exact.IsZero() {
		return exact, false
	}
	if wasNumber {
		return exact, true
	}
	return numeric.FromFloat(f, 64), true
}

func toDecimal(text string, _ bool, arguments []int32) (numeric.Value, bool) {
	value, err := numeric.Parse([]byte(text))
	switch {
	case err != nil || len(arguments) == 0 || !value.IsFinite():
		return value, err == nil
	case len(arguments) == 1:
		return value.Fit(arguments[0], 0)
	}
	return value.Fit(arguments[0], arguments[1])
}

// toInteger rounds a number, but wants a string to spell an integer.
func toInteger(largest int64) func(string, bool, []int32) (numeric.Value, bool) {
	return func(text string, wasNumber bool, _ []int32) (numeric.Value, bool) {
		value, err := numeric.Parse([]byte(text))
		hasFraction := strings.ContainsAny(text, ".eE") && !strings.ContainsAny(text, "xX")
		if err != nil || !value.IsFinite() || hasFraction && !wasNumber {
			return value, false
		}
		n, ok := value.Rescale(0).Int64()
		return numeric.FromInt(n), ok && n >= -largest-1 && n <= largest
	}
}

func toBoolean(item jsondoc.Binary) (jsondoc.Binary, error) {
	text := string(item.AppendPlain(nil))
	word := strings.ToLower(text)
	abbreviates := func(whole string, least int) bool { return len(word) >= least && strings.HasPrefix(whole, word) }
	var result truth
	switch n, err := strconv.ParseInt(text, 10, 32); {
	case err == nil && item.Kind() == jsondoc.Number:
		result = truthOf(n != 0)
	case abbreviates("true", 1) || abbreviates("yes", 1) || word == "on" || word == "1":
		result = isTrue
	case abbreviates("false", 1) || abbreviates("no", 1) || abbreviates("off", 2) || word == "0":
		result = isFalse
	default:
		return nil, errArgument(text, "boolean", "boolean")
	}
	return jsondoc.Binary{byte(result)}, nil
}
