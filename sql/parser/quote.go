package parser

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// QuoteIdent returns a name as SQL, in quotes only if it needs them.
func QuoteIdent(name string) string {
	if isPlainName(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func isPlainName(name string) bool {
	for i, c := range []byte(name) {
		if (c < 'a' || c > 'z') && c != '_' && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	scanned, err := pg.Scan(name)
	return err == nil && len(scanned.Tokens) == 1 && scanned.Tokens[0].KeywordKind <= pg.KeywordKind_UNRESERVED_KEYWORD
}

// QuoteLiteral returns text as a string literal, with standard_conforming_strings on.
func QuoteLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
