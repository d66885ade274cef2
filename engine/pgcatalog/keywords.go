package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
)

type keyword struct {
	word string
	kind pg.KeywordKind
	// bare keywords can name a column without AS.
	bare bool
}

// keywords asks the grammar about the name of each of its tokens.
var keywords = sync.OnceValue(func() (list []keyword) {
	for number, name := range pg.Token_name {
		word := strings.TrimSuffix(strings.ToLower(name), "_p")
		scanned, err := pg.Scan(word)
		if err != nil || scanned.Tokens[0].KeywordKind == pg.KeywordKind_NO_KEYWORD || scanned.Tokens[0].Token != pg.Token(number) {
			continue
		}
		labelled, err := parser.Parse("SELECT 1 " + word)
		bare := err == nil && labelled[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Name == word
		list = append(list, keyword{word, scanned.Tokens[0].KeywordKind, bare})
	}
	slices.SortFunc(list, func(a, b keyword) int { return strings.Compare(a.word, b.word) })
	return list
})

var keywordCategories = map[pg.KeywordKind]struct{ code, description string }{
	pg.KeywordKind_UNRESERVED_KEYWORD:     {"U", "unreserved"},
	pg.KeywordKind_COL_NAME_KEYWORD:       {"C", "unreserved (cannot be function or type name)"},
	pg.KeywordKind_TYPE_FUNC_NAME_KEYWORD: {"T", "reserved (can be function or type name)"},
	pg.KeywordKind_RESERVED_KEYWORD:       {"R", "reserved"},
}

func listKeywords(_ *function.Call, _ int, w *function.SetWriter) error {
	for _, k := range keywords() {
		category := keywordCategories[k.kind]
		w.Columns[0].AppendString(k.word)
		w.Columns[1].AppendString(category.code)
		w.Columns[2].AppendBool(k.bare)
		w.Columns[3].AppendString(category.description)
		w.Columns[4].AppendString(either(k.bare, "can be bare label", "requires AS"))
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}
