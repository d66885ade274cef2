package text

import (
	"bytes"
	"strings"

	pgquery "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func (f family) registerQuoting() {
	f.add("quote_ident", args(text), text, rewriting(appendIdentifier))
	for t, volatility := range map[*types.Type]function.Volatility{text: function.Immutable, types.AnyElement: function.Stable} {
		f.Scalar("quote_literal", args(t), text, function.Appending(quoteValue)).Volatility = volatility
		nullable := f.Scalar("quote_nullable", args(t), text, function.Appending(quoteValue))
		nullable.Volatility, nullable.CalledOnNull = volatility, true
	}
	parse := f.add("parse_ident", args(text, types.Bool), text.Array, function.Appending(parseIdentifier))
	parse.ArgNames, parse.Defaults = []string{"str", "strict"}, []string{"true"}
}

func appendIdentifier(dst, name []byte) []byte {
	if isPlainIdentifier(string(name)) {
		return append(dst, name...)
	}
	return append(append(append(dst, '"'), bytes.ReplaceAll(name, []byte(`"`), []byte(`""`))...), '"')
}

func isPlainIdentifier(name string) bool {
	if name == "" || isDigit(name[0]) || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return false
	}
	scanned, err := pgquery.Scan(name)
	return err == nil && scanned.Tokens[0].KeywordKind <= pgquery.KeywordKind_UNRESERVED_KEYWORD
}

func appendLiteral(dst, s []byte) []byte {
	if bytes.IndexByte(s, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, c := range s {
		if c == '\'' || c == '\\' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '\'')
}

func quoteValue(c *function.Call, row int, dst []byte) ([]byte, error) {
	if c.Args[0].IsNull(row) {
		return append(dst, "NULL"...), nil
	}
	value := function.Scratch[[]byte](c)
	*value = appendAsText(c.Env, (*value)[:0], c.ArgTypes[0], c.Args[0], row)
	return appendLiteral(dst, *value), nil
}

func parseIdentifier(c *function.Call, row int, dst []byte) ([]byte, error) {
	const blanks = " \t\n\r\v\f"
	whole, parts := c.Args[0].Bytes(row), vector.New(vector.Bytes)
	invalid := pgerr.New(pgerr.InvalidParameterValue, `string is not a valid identifier: "%s"`, whole)
	for rest, more := whole, true; more; {
		rest = bytes.TrimLeft(rest, blanks)
		quoted := len(rest) > 0 && rest[0] == '"'
		name, after, closed := cutIdentifier(rest, quoted)
		switch {
		case !closed:
			return nil, invalid.WithDetail("String has unclosed double quotes.")
		case len(name) > 0:
		case quoted:
			return nil, invalid.WithDetail("Quoted identifier must not be empty.")
		case bytes.HasPrefix(rest, []byte(".")):
			return nil, invalid.WithDetail(`No valid identifier before ".".`)
		case parts.Len() > 0:
			return nil, invalid.WithDetail(`No valid identifier after ".".`)
		default:
			return nil, invalid
		}
		parts.AppendBytes(name)
		rest, more = bytes.CutPrefix(bytes.TrimLeft(after, blanks), []byte("."))
		if strict := c.Args[1].Bools[row]; strict && !more && len(rest) > 0 {
			return nil, invalid
		}
	}
	return types.PackArray(dst, parts), nil
}

func cutIdentifier(s []byte, quoted bool) (name, rest []byte, closed bool) {
	if quoted {
		for {
			var piece []byte
			piece, s, closed = bytes.Cut(s[1:], []byte(`"`))
			if name = append(name, piece...); !bytes.HasPrefix(s, []byte(`"`)) {
				return name, s, closed
			}
			name = append(name, '"')
		}
	}
	for i, c := range s {
		if !isLower(c) && !isUpper(c) && c != '_' && c < 0x80 && (i == 0 || !isDigit(c) && c != '$') {
			return appendLower(nil, s[:i]), s[i:], true
		}
	}
	return appendLower(nil, s), nil, true
}
