package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

const on, off = "on", "off"

// Parameter defines a run-time parameter. Its exported fields are columns of pg_settings.
type Parameter struct {
	Name, Default, Description string
	// Type is bool, integer, real, enum or string.
	Type     string
	Unit     string
	Min, Max float64
	Choices  []string

	ReadOnly bool
	// Reported parameters are sent to the client whenever they change.
	Reported bool
	// List parameters take several values, and QuotedList ones take them as identifiers.
	List, QuotedList bool

	key string
	// fixed parameters would change answers, and only their default is implemented.
	fixed bool
	// refused is a value that is not implemented.
	refused string
	// follows names the default of a parameter that lasts for one transaction.
	follows string
	// parse checks a client's text and returns the value in its one proper spelling.
	parse func(p *Parameter, current *Values, text string) (string, error)
	// apply stores a parsed value in its typed field.
	apply func(v *Values, value string)
}

func text(name, initial string) *Parameter {
	return &Parameter{Name: name, Default: initial, Type: "string", parse: func(_ *Parameter, _ *Values, text string) (string, error) { return text, nil }}
}

func boolean(name, initial string) *Parameter {
	return &Parameter{Name: name, Default: initial, Type: "bool", parse: parseBoolean}
}

func integer(name string, initial int, least, most float64, unit string) *Parameter {
	return &Parameter{Name: name, Default: strconv.Itoa(initial), Type: "integer", Min: least, Max: most, Unit: unit, parse: parseNumber}
}

func float(name, initial string, least, most float64) *Parameter {
	return &Parameter{Name: name, Default: initial, Type: "real", Min: least, Max: most, parse: parseNumber}
}

func enum(name, initial string, choices ...string) *Parameter {
	return &Parameter{Name: name, Default: initial, Type: "enum", Choices: choices, parse: parseEnum}
}

func (p *Parameter) readOnly() *Parameter { p.ReadOnly = true; return p }
func (p *Parameter) reported() *Parameter { p.Reported = true; return p }
func (p *Parameter) list() *Parameter     { p.List = true; return p }
func (p *Parameter) quoted() *Parameter   { p.List, p.QuotedList = true, true; return p }
func (p *Parameter) only() *Parameter     { p.fixed = true; return p }

func (p *Parameter) about(description string) *Parameter { p.Description = description; return p }

func (p *Parameter) sets(apply func(v *Values, value string)) *Parameter { p.apply = apply; return p }

func (p *Parameter) parsedBy(parse func(current *Values, text string) (string, error)) *Parameter {
	p.parse = func(_ *Parameter, current *Values, text string) (string, error) { return parse(current, text) }
	return p
}

// perTransaction returns the parameter of which p is the default.
func (p *Parameter) perTransaction() *Parameter {
	own := *p
	own.Name, own.follows, own.Reported = strings.TrimPrefix(p.Name, "default_"), p.Name, false
	return &own
}

func errInvalid(name, text string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, text)
}

// ParseBool reads a Boolean as parameters and options spell them.
func ParseBool(text string) (value, ok bool) {
	text = strings.ToLower(text)
	abbreviates := func(word string) bool { return text != "" && strings.HasPrefix(word, text) }
	value = text == "1" || text == on || abbreviates("true") || abbreviates("yes")
	return value, value || text == "0" || text == "of" || text == off || abbreviates("false") || abbreviates("no")
}

func parseBoolean(p *Parameter, _ *Values, text string) (string, error) {
	switch value, ok := ParseBool(text); {
	case !ok:
		return "", pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" requires a Boolean value`, p.Name)
	case value:
		return on, nil
	}
	return off, nil
}

func parseEnum(p *Parameter, current *Values, text string) (string, error) {
	if value := strings.ToLower(text); slices.Contains(p.Choices, value) {
		return value, nil
	}
	if value, err := parseBoolean(p, current, text); err == nil && slices.Contains(p.Choices, value) {
		return value, nil
	}
	return "", errInvalid(p.Name, text).WithHint("Available values: %s.", strings.Join(p.Choices, ", "))
}

// unit is a multiple of a byte or of a microsecond.
type unit struct {
	name string
	size float64
}

// The units of each family, from the largest.
var (
	memoryUnits = []unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", 1 << 10}, {"B", 1}}
	timeUnits   = []unit{{"d", 86_400e6}, {"h", 3_600e6}, {"min", 60e6}, {"s", 1e6}, {"ms", 1e3}, {"us", 1}}
)

// family returns the units that go with a parameter's base unit, and the size of that.
func family(base string) (units []unit, size float64, names string) {
	switch base {
	case "ms", "s":
		return timeUnits, sizeOf(timeUnits, base), `"us", "ms", "s", "min", "h", and "d"`
	case "8kB":
		size = 8 << 10
	default:
		size = sizeOf(memoryUnits, base)
	}
	return memoryUnits, size, `"B", "kB", "MB", "GB", and "TB"`
}

func sizeOf(units []unit, name string) float64 {
	if i := slices.IndexFunc(units, func(u unit) bool { return u.name == name }); i >= 0 {
		return units[i].size
	}
	return 0
}

func parseNumber(p *Parameter, _ *Values, text string) (string, error) {
	trimmed := strings.TrimSpace(text)
	digits := strings.TrimRight(trimmed, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	suffix := trimmed[len(digits):]
	if err != nil || suffix != "" && p.Unit == "" {
		return "", errInvalid(p.Name, text)
	}
	if suffix != "" {
		units, base, names := family(p.Unit)
		if sizeOf(units, suffix) == 0 {
			return "", errInvalid(p.Name, text).WithHint("Valid units for this parameter are %s.", names)
		}
		value *= sizeOf(units, suffix) / base
	}
	if p.Type == "integer" {
		if value = math.RoundToEven(value); value < math.MinInt32 || value > math.MaxInt32 {
			return "", errInvalid(p.Name, text).WithHint("Value exceeds integer range.")
		}
	}
	if value < p.Min || value > p.Max {
		spell := func(n float64) string { return strings.TrimSpace(p.Format(n) + " " + p.Unit) }
		return "", pgerr.New(pgerr.InvalidParameterValue, `%s is outside the valid range for parameter "%s" (%s .. %s)`,
			spell(value), p.Name, spell(p.Min), spell(p.Max))
	}
	return p.Format(value), nil
}

// Format prints a number of the parameter's type.
func (p *Parameter) Format(n float64) string {
	if p.Type == "integer" {
		return strconv.FormatInt(int64(n), 10)
	}
	return strconv.FormatFloat(n, 'g', 6, 64)
}

// withUnit prints a positive amount in the largest unit that divides it.
func withUnit(value, base string) string {
	amount, err := strconv.ParseFloat(value, 64)
	if base == "" || err != nil || amount <= 0 {
		return value
	}
	units, size, _ := family(base)
	largest := units[slices.IndexFunc(units, func(u unit) bool { return math.Mod(amount*size, u.size) == 0 })]
	return strconv.FormatFloat(amount*size/largest.size, 'f', 0, 64) + largest.name
}
