package ddl

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// optionText returns the value of an option; one that has none is true.
func optionText(option *pg.DefElem) string {
	if option.Arg == nil {
		return "true"
	}
	return parser.ValueText(option.Arg)
}

func optionIsOff(option *pg.DefElem) bool {
	return slices.Contains([]string{"false", "off", "0"}, strings.ToLower(optionText(option)))
}

// optionsByName refuses an option that is given twice.
func optionsByName(list []*pg.Node) (map[string]*pg.DefElem, error) {
	options := map[string]*pg.DefElem{}
	for _, node := range list {
		option := node.GetDefElem()
		if options[option.Defname] != nil {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		options[option.Defname] = option
	}
	return options, nil
}

func checkTablespace(name string) error {
	if name != "" && name != "pg_default" {
		return pgerr.New(pgerr.UndefinedObject, "tablespace \"%s\" does not exist", name)
	}
	return nil
}

func noAccessMethod(name string) error {
	return pgerr.New(pgerr.UndefinedObject, "access method \"%s\" does not exist", name)
}

var commitActions = map[pg.OnCommitAction]catalog.OnCommit{
	pg.OnCommitAction_ONCOMMIT_DELETE_ROWS: catalog.DeleteRows, pg.OnCommitAction_ONCOMMIT_DROP: catalog.DropTable,
}

// setTableOptions takes the clauses that CREATE TABLE and CREATE TABLE AS have in common.
func setTableOptions(s *Command, r *catalog.Relation, into *pg.IntoClause) (err error) {
	if into.AccessMethod != "" && into.AccessMethod != "heap" {
		return noAccessMethod(into.AccessMethod)
	}
	if err := checkTablespace(into.TableSpaceName); err != nil {
		return err
	}
	if into.OnCommit > pg.OnCommitAction_ONCOMMIT_NOOP && !r.Temporary {
		return pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	if r.OnCommit = commitActions[into.OnCommit]; r.OnCommit != "" {
		s.session().UsesOnCommit = true
	}
	r.Options, err = setParameters(nil, tableParameters, into.Options, false)
	return err
}
