package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

const orderedClasses = `array bit bool bpchar bpchar_pattern bytea char cidr citext date enum float4 float8 inet int2
	int4 int8 interval jsonb macaddr macaddr8 money multirange name numeric oid oidvector range record text
	text_pattern tid time timestamp timestamptz timetz tsvector uuid varbit varchar varchar_pattern`

// operatorClasses names, without "_ops", those that PostgreSQL has for Oriel's types. None changes
// which keys are equal. Those of BRIN are an ordered one's name and a kind of summary.
var operatorClasses = map[string]string{
	"btree": orderedClasses, "hash": orderedClasses, "brin": orderedClasses,
	"gin": "array jsonb jsonb_path tsvector", "gist": "inet multirange range tsvector", "spgist": "inet range text",
}

func checkOperatorClass(method string, element *pg.IndexElem) error {
	if len(element.Opclass) == 0 {
		return nil
	}
	name := lastName(element.Opclass)
	stem, known := strings.CutSuffix(name, "_ops")
	if method == "brin" {
		for _, summary := range []string{"_minmax", "_minmax_multi", "_bloom", "_inclusion"} {
			stem = strings.TrimSuffix(stem, summary)
		}
	}
	switch {
	case !known || !slices.Contains(strings.Fields(operatorClasses[method]), stem):
		return pgerr.New(pgerr.UndefinedObject, `operator class "%s" does not exist for access method "%s"`, name, method)
	case len(element.Opclassopts) > 0 && (method == "btree" || method == "hash"):
		return pgerr.New(pgerr.InvalidParameterValue, "operator class %s has no options", name)
	case len(element.Opclassopts) > 0:
		return pgerr.Unsupported("an operator class with options")
	}
	return nil
}

// checkIndexShape refuses what the access method lacks in PostgreSQL, where a dump must restore.
func checkIndexShape(stmt *pg.IndexStmt) error {
	method := stmt.AccessMethod
	lacks := func(feature string) error {
		return pgerr.New(pgerr.FeatureNotSupported, `access method "%s" does not support %s`, method, feature)
	}
	if len(stmt.IndexIncludingParams) > 0 && !slices.Contains([]string{"btree", "gist", "spgist"}, method) {
		return lacks("included columns")
	}
	if len(stmt.IndexParams) > 1 && (method == "hash" || method == "spgist") {
		return lacks("multicolumn indexes")
	}
	for i, node := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		element, included := node.GetIndexElem(), i >= len(stmt.IndexParams)
		var clause string
		switch {
		case included && len(element.Collation) > 0:
			clause = "a collation"
		case included && len(element.Opclass) > 0:
			clause = "an operator class"
		case element.Ordering != pg.SortByDir_SORTBY_DEFAULT:
			clause = "ASC/DESC options"
		case element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_DEFAULT:
			clause = "NULLS FIRST/LAST options"
		}
		switch {
		case clause != "" && included:
			return pgerr.New(pgerr.InvalidObjectDefinition, "including column does not support %s", clause)
		case clause != "" && method != "btree":
			return lacks(clause)
		}
		if err := checkOperatorClass(method, element); err != nil {
			return err
		}
	}
	return nil
}
