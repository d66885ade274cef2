package load

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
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

// systemColumns are names that no column of a table can have.
var systemColumns = []string{"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"}

// columnNames gives every column a name of its own.
func columnNames(headers []string) []string {
	names, taken := make([]string, len(headers)), map[string]bool{}
	for i, header := range headers {
		base := cmp.Or(columnName(header), "column_"+strconv.Itoa(i+1))
		names[i] = base
		for n := 2; taken[names[i]] || slices.Contains(systemColumns, names[i]); n++ {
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

// tableName reads a given name as SQL does, or else makes one from what the files' names start with.
func tableName(given string, paths []string) (pgx.Identifier, error) {
	var parts pgx.Identifier
	for _, part := range namePart.FindAllString(given, -1) {
		if len(part) > 1 && part[0] == '"' && part[len(part)-1] == '"' {
			parts = append(parts, strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		} else {
			parts = append(parts, strings.ToLower(part))
		}
	}
	if parts != nil {
		return parts, nil
	}
	common := stem(paths[0])
	for _, path := range paths[1:] {
		for common != "" && !strings.HasPrefix(stem(path)+"_", common+"_") {
			common = common[:max(strings.LastIndexByte(common, '_'), 0)]
		}
	}
	if common == "" && (len(paths) > 1 || paths[0] == stdinArgument) {
		return nil, errors.New("name the table with --table")
	}
	return pgx.Identifier{cmp.Or(common, "data")}, nil
}

func stem(path string) string {
	base := strings.ToLower(filepath.Base(path))
	for _, packing := range []string{".gz", ".zst", ".bz2", ".zip"} {
		base = strings.TrimSuffix(base, packing)
	}
	return simplified(strings.TrimSuffix(base, filepath.Ext(base)))
}
