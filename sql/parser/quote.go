package parser

import (
	"strings"
	"unicode/utf8"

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

// MaxNameBytes is the length to which names are cut.
const MaxNameBytes = 63

// TruncateName cuts a name as the scanner does, at the start of a character.
func TruncateName(name string) string {
	if len(name) <= MaxNameBytes {
		return name
	}
	end := MaxNameBytes
	for end > 0 && !utf8.RuneStart(name[end]) {
		end--
	}
	return name[:end]
}
