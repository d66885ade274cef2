package deparse

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
)

// externalTable prints read_parquet with its columns, so that a dump can be restored without the files.
func (w *printer) externalTable(ref *plan.TableRef) {
	inFiles, renames := columnNames{}, false
	for i, column := range ref.Columns {
		inFiles[column] = ref.Table.Columns[ref.Ordinals[i]].Name
		renames = renames || inFiles[column] != w.level.columns[ref][column]
	}
	if renames {
		w.text("ROWS FROM(")
	}
	if len(w.catalog.Functions("", plan.ReadParquet)) > 0 {
		w.text("pg_catalog.")
	}
	w.text(plan.ReadParquet, "(")
	if patterns := ref.Table.Files; len(patterns) == 1 {
		w.text(parser.QuoteLiteral(patterns[0]))
	} else {
		w.text("ARRAY[")
		list(w, patterns, func(pattern string) { w.text(parser.QuoteLiteral(pattern)) })
		w.text("]")
	}
	w.text(")")
	if renames {
		w.text(" AS ")
		w.definitions(ref.Columns, inFiles, true)
		w.text(")")
	}
	w.text(" ", parser.QuoteIdent(w.level.names[ref]))
	w.columnList(ref, !renames)
}
