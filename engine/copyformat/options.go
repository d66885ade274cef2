// Package copyformat reads and writes the text, CSV and binary formats of COPY. It knows neither
// sessions nor storage. It is a part of the server, not an API.
package copyformat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Format is the value of the option FORMAT.
type Format uint8

// The formats.
const (
	Text Format = iota
	CSV
	Binary
	// Parquet has its options here, and its reader and writer in internal/dataset.
	Parquet
)

type header uint8

const (
	noHeader header = iota
	plainHeader
	matchingHeader
)

type verbosity uint8

const (
	summarize verbosity = iota
	silent
	verbose
)

// Options are the checked options of a COPY statement.
type Options struct {
	Format Format
	// File is the path on the server, or empty for the client. It is for the caller to set.
	File    string
	Parquet ParquetOptions
	// MarksDefaults is set by the option DEFAULT. A reader then follows the columns with a boolean
	// column for each, true where the field asks for the default.
	MarksDefaults bool

	header                   header
	delimiter, quote, escape byte
	null, defaultMarker      string
	encoding                 *charset.Charset
	// multibyte, if set, is the encoding of the data, and encoding is UTF-8.
	multibyte *multibyte

	forceQuote, forceNotNull, forceNull columnSet

	skipErrors  bool
	rejectLimit int64
	verbosity   verbosity
}

// IsBinary reports whether the data is anything but lines of text.
func (o *Options) IsBinary() bool { return o.Format == Binary || o.Format == Parquet }

// ParseOptions checks the options of a COPY FROM, or else of a COPY TO.
// clientEncoding applies unless they name another; nil means UTF-8.
func ParseOptions(list []*pg.Node, from bool, clientEncoding *charset.Charset) (*Options, error) {
	if slices.ContainsFunc(list, namesParquet) {
		return parseParquetOptions(list, from)
	}
	p := optionParser{from: from, given: map[string]string{}}
	p.encoding = cmp.Or(clientEncoding, charset.UTF8)
	for _, node := range list {
		option := node.GetDefElem()
		if _, repeated := p.given[option.Defname]; repeated {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		if err := p.set(option); err != nil {
			return nil, err
		}
	}
	if err := p.finish(); err != nil {
		return nil, err
	}
	return &p.Options, nil
}

type optionParser struct {
	Options
	from, freeze bool
	given        map[string]string
}

func booleanArgument(arg *pg.Node) (value, ok bool) {
	if number := arg.GetInteger(); number != nil {
		return number.Ival == 1, number.Ival == 0 || number.Ival == 1
	}
	word := strings.ToLower(parser.ValueText(arg))
	value = arg == nil || word == "true" || word == "on"
	return value, value || word == "false" || word == "off"
}

func invalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func unsupported(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, format, args...)
}

func (p *optionParser) set(option *pg.DefElem) *pgerr.Error {
	name, text := option.Defname, parser.ValueText(option.Arg)
	p.given[name] = text
	switch name {
	case "freeze": // Rows need no freezing here.
		var ok bool
		if p.freeze, ok = booleanArgument(option.Arg); !ok {
			return pgerr.New(pgerr.SyntaxError, "freeze requires a Boolean value")
		}
		return nil
	case "header":
		return p.setHeader(option.Arg, text)
	case "force_quote":
		return p.forceQuote.set(option)
	case "force_not_null":
		return p.forceNotNull.set(option)
	case "force_null":
		return p.forceNull.set(option)
	case "reject_limit":
		return p.setRejectLimit(option.Arg, text)
	case "format", "encoding", "on_error", "log_verbosity", "delimiter", "null", "default", "quote", "escape":
		if option.Arg == nil {
			return pgerr.New(pgerr.SyntaxError, "%s requires a parameter", name)
		}
		if err := p.setWord(name, text); err != nil {
			return err.At(option.Location)
		}
		return nil
	default:
		return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, name).At(option.Location)
	}
}

func (p *optionParser) setWord(name, text string) *pgerr.Error {
	choice := 0
	switch name {
	case "format":
		choice = slices.Index([]string{"text", "csv", "binary"}, text)
		p.Format = Format(choice)
	case "encoding":
		p.encoding, p.multibyte = charset.Lookup(text), lookUpMultibyte(text)
		if p.multibyte != nil {
			p.encoding = charset.UTF8
		}
		if p.encoding == nil {
			return invalid(`argument to option "encoding" must be a valid encoding name`)
		}
	case "on_error":
		if !p.from {
			return invalid("COPY ON_ERROR cannot be used with COPY TO")
		}
		choice = slices.Index([]string{"stop", "ignore"}, strings.ToLower(text))
		name, p.skipErrors = "ON_ERROR", choice == 1
	case "log_verbosity":
		choice = slices.Index([]string{"default", "silent", "verbose"}, strings.ToLower(text))
		name, p.verbosity = "LOG_VERBOSITY", verbosity(choice)
	}
	if choice < 0 {
		return invalid(`COPY %s "%s" not recognized`, name, text)
	}
	return nil
}

func (p *optionParser) setHeader(arg *pg.Node, text string) *pgerr.Error {
	switch wanted, ok := booleanArgument(arg); {
	case wanted:
		p.header = plainHeader
	case ok:
	case !strings.EqualFold(text, "match"):
		return pgerr.New(pgerr.SyntaxError, `header requires a Boolean value or "match"`)
	case !p.from:
		return unsupported(`cannot use "%s" with HEADER in COPY TO`, text)
	default:
		p.header = matchingHeader
	}
	return nil
}

func (p *optionParser) setRejectLimit(arg *pg.Node, text string) *pgerr.Error {
	var err error
	switch p.rejectLimit, err = strconv.ParseInt(text, 10, 64); {
	case arg == nil:
		return pgerr.New(pgerr.SyntaxError, "reject_limit requires a numeric value")
	case err != nil:
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type bigint: "%s"`, text)
	case p.rejectLimit <= 0:
		return invalid("REJECT_LIMIT (%d) must be greater than zero", p.rejectLimit)
	default:
		return nil
	}
}

func (p *optionParser) has(name string) bool {
	_, given := p.given[name]
	return given
}

func (p *optionParser) text(name, otherwise string) string {
	if text, given := p.given[name]; given {
		return text
	}
	return otherwise
}

// finish supplies the defaults, and checks the options against each other in PostgreSQL's order.
func (p *optionParser) finish() *pgerr.Error {
	csv, binary := p.Format == CSV, p.Format == Binary
	delimiter, null := "\t", `\N`
	if csv {
		delimiter, null = ",", ""
	}
	delimiter, null = p.text("delimiter", delimiter), p.text("null", null)
	quote := p.text("quote", `"`)
	escape := p.text("escape", quote)

	var first *pgerr.Error
	refuse := func(condition bool, code pgerr.Code, format string, args ...any) {
		if condition && first == nil {
			first = pgerr.New(code, format, args...)
		}
	}
	const syntax, feature, value = pgerr.SyntaxError, pgerr.FeatureNotSupported, pgerr.InvalidParameterValue
	needsCSV := func(name string) {
		refuse(!csv && p.has(name), feature, "COPY %s requires CSV mode", strings.ToUpper(name))
	}
	for _, name := range []string{"delimiter", "null", "default"} {
		refuse(binary && p.has(name), syntax, "cannot specify %s in BINARY mode", strings.ToUpper(name))
	}
	refuse(len(delimiter) != 1, feature, "COPY delimiter must be a single one-byte character")
	refuse(strings.ContainsAny(delimiter, "\r\n"), value, "COPY delimiter cannot be newline or carriage return")
	refuse(strings.ContainsAny(null, "\r\n"), value, "COPY null representation cannot use newline or carriage return")
	refuse(!csv && strings.Contains(`\.abcdefghijklmnopqrstuvwxyz0123456789`, delimiter), value, `COPY delimiter cannot be "%s"`, delimiter)
	refuse(binary && p.header != noHeader, feature, "cannot specify HEADER in BINARY mode")
	needsCSV("quote")
	refuse(len(quote) != 1, feature, "COPY quote must be a single one-byte character")
	refuse(csv && delimiter == quote, value, "COPY delimiter and quote must be different")
	needsCSV("escape")
	refuse(len(escape) != 1, feature, "COPY escape must be a single one-byte character")
	needsCSV("force_quote")
	refuse(p.from && p.has("force_quote"), feature, "COPY FORCE_QUOTE cannot be used with COPY FROM")
	for _, name := range []string{"force_not_null", "force_null"} {
		needsCSV(name)
		refuse(!p.from && p.has(name), value, "COPY %s cannot be used with COPY TO", strings.ToUpper(name))
	}
	refuse(strings.Contains(null, delimiter), value, "COPY delimiter character must not appear in the NULL specification")
	refuse(csv && strings.Contains(null, quote), value, "CSV quote character must not appear in the NULL specification")
	refuse(p.freeze && !p.from, value, "COPY FREEZE cannot be used with COPY TO")
	refuse(p.has("default") && !p.from, feature, "COPY DEFAULT cannot be used with COPY TO")
	if p.defaultMarker, p.MarksDefaults = p.given["default"]; p.MarksDefaults {
		refuse(strings.ContainsAny(p.defaultMarker, "\r\n"), value, "COPY default representation cannot use newline or carriage return")
		refuse(strings.Contains(p.defaultMarker, delimiter), feature, "COPY delimiter character must not appear in the DEFAULT specification")
		refuse(csv && strings.Contains(p.defaultMarker, quote), feature, "CSV quote character must not appear in the DEFAULT specification")
		refuse(p.defaultMarker == null, feature, "NULL specification and DEFAULT specification cannot be the same")
	}
	refuse(binary && p.skipErrors, syntax, "only ON_ERROR STOP is allowed in BINARY mode")
	refuse(p.rejectLimit > 0 && !p.skipErrors, value, "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE")
	refuse(strings.ContainsAny(quote+escape, "\r\n"), feature, "a newline or carriage return as COPY quote or escape is not supported")
	if first == nil {
		p.delimiter, p.quote, p.escape, p.null = delimiter[0], quote[0], escape[0], null
	}
	return first
}
