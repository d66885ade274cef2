package parser

import (
	"regexp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

// The library's scanner reads $1x as $1 and a label, and wraps a number that is too large. PostgreSQL 18 refuses both.

// parameterText matches a parameter's number, and whatever of a name follows it with no space between.
var parameterText = regexp.MustCompile(`^\$(\d+)([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*)?`)

// mayHaveBadParameter is a quick test that spares most texts a scan.
func mayHaveBadParameter(text string) bool {
	const safeDigits = 9
	for {
		_, after, found := strings.Cut(text, "$")
		if !found {
			return false
		}
		text = strings.TrimLeft(after, "0123456789")
		digits := len(after) - len(text)
		if digits > safeDigits || digits > 0 && text != "" && text[0] >= 'A' {
			return true
		}
	}
}

func checkParameters(text string, tokens []*pg.ScanToken) *pgerr.Error {
	for _, token := range tokens {
		if token.Token != pg.Token_PARAM {
			continue
		}
		parts := parameterText.FindStringSubmatch(text[token.Start:])
		if parts == nil {
			continue
		}
		if parts[2] != "" {
			return pgerr.New(pgerr.SyntaxError, `trailing junk after parameter at or near "%s"`,
				parts[0]).At(token.Start)
		}
		if _, err := strconv.ParseInt(parts[1], 10, 32); err != nil {
			return pgerr.New(pgerr.SyntaxError, `parameter number too large at or near "%s"`, parts[0]).At(token.Start)
		}
	}
	return nil
}
