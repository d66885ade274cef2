package load

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/unicode/norm"
)

const maxNameBytes = 63

func clip(name string, length int) string {
	return strings.ToValidUTF8(name[:min(len(name), length)], "")
}

// columnName puts a header in lower case, so that it needs no quotes if it is a plain word.
func columnName(header string) string {
	return clip(strings.ToLower(norm.NFC.String(strings.Join(strings.Fields(header), " "))), maxNameBytes)
}

// columnNames gives every column a name of its own.
func columnNames(headers []string) []string {
	names, taken := make([]string, len(headers)), map[string]bool{}
	for i, header := range headers {
		base := cmp.Or(columnName(header), "column_"+strconv.Itoa(i+1))
		names[i] = base
		for n := 2; taken[names[i]]; n++ {
			suffix := "_" + strconv.Itoa(n)
			names[i] = clip(base, maxNameBytes-len(suffix)) + suffix
		}
		taken[names[i]] = true
	}
	return names
}

var (
	punctuation = regexp.MustCompile(`[^\pL\pN]+`)
	namePart    = regexp.MustCompile(`"(?:[^"]|"")*"|[^.]+`)
)

// simplified makes "Order ID" and order_id the same.
func simplified(name string) string {
	return strings.Trim(punctuation.ReplaceAllString(columnName(name), "_"), "_")
}

// tableName reads a given name as SQL does, or else makes one from the name of the file.
func tableName(given, path string) pgx.Identifier {
	var parts pgx.Identifier
	for _, part := range namePart.FindAllString(given, -1) {
		if len(part) > 1 && part[0] == '"' && part[len(part)-1] == '"' {
			parts = append(parts, strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		} else {
			parts = append(parts, strings.ToLower(part))
		}
	}
	if parts != nil {
		return parts
	}
	base := strings.TrimSuffix(strings.ToLower(filepath.Base(path)), ".gz")
	return pgx.Identifier{cmp.Or(simplified(strings.TrimSuffix(base, filepath.Ext(base))), "data")}
}
