package engine

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// set runs SET and RESET, and returns the command tag.
func (s *Session) set(stmt *pg.VariableSetStmt) (string, error) {
	if stmt.IsLocal && !s.txn.inBlock() && s.routines.depth == 0 {
		s.notify(errOutsideBlock("SET LOCAL"), Warning)
	}
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		text, err := settingText(stmt.Name, stmt.Args)
		if err != nil {
			return "", err
		}
		return "SET", s.assign(stmt.Name, text, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		_, text, err := s.settings.Current.Show(stmt.Name)
		if err != nil {
			return "", err
		}
		return "SET", s.assign(stmt.Name, text, stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return "SET", s.reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_RESET:
		return "RESET", s.reset(stmt.Name, false)
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.settings.ResetAll()
		return "RESET", nil
	}
	switch stmt.Name {
	case "TRANSACTION":
		if !s.txn.inBlock() {
			s.notify(errOutsideBlock("SET TRANSACTION"), Warning)
		}
		return "SET", s.setModes("", stmt.Args)
	case "TRANSACTION SNAPSHOT":
		return "SET", s.importSnapshot(parser.ValueText(stmt.Args[0]))
	case "SESSION CHARACTERISTICS":
		return "SET", s.setModes("default_", stmt.Args)
	}
	return "", pgerr.Unsupported("SET %s", stmt.Name)
}

// setModes applies the modes of BEGIN or SET TRANSACTION, each of which names a parameter.
func (s *Session) setModes(prefix string, modes []*pg.Node) error {
	for _, mode := range modes {
		option := mode.GetDefElem()
		if err := s.assign(prefix+option.Defname, parser.ValueText(option.Arg), false); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) reset(name string, local bool) error {
	p, err := settings.Lookup(name)
	if err != nil {
		return err
	}
	return s.assign(name, s.settings.Initial.Raw(p), local)
}

// assign changes a parameter, if the transaction's state allows that.
func (s *Session) assign(name, text string, local bool) error {
	if isIdentity(name) {
		return s.assignIdentity(name, text, local)
	}
	next, before := s.settings, s.settings.Current
	if err := next.Set(name, text, local); err != nil {
		return err
	}
	nested, misplaced := len(s.txn.savepoints) > 0, ""
	switch newLevel, newWrites := next.Current.Isolation() != before.Isolation(), before.ReadOnly() && !next.Current.ReadOnly(); {
	case newLevel && s.txn.hasRead:
		misplaced = "SET TRANSACTION ISOLATION LEVEL must be called before any query"
	case newLevel && nested:
		misplaced = "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction"
	case newWrites && nested:
		misplaced = "cannot set transaction read-write mode inside a read-only transaction"
	case newWrites && s.txn.hasRead:
		misplaced = "transaction read-write mode must be set before any query"
	}
	if misplaced != "" {
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s", misplaced)
	}
	s.settings = next
	if next.Current.TransactionTimeout != before.TransactionTimeout {
		s.restartTransactionTimer()
	}
	return nil
}

// settle checks a SET that is to be stored, and returns its name and value.
func (s *Session) settle(stmt *pg.VariableSetStmt) (name, value string, _ error) {
	p, err := settings.Lookup(stmt.Name)
	switch {
	case err != nil:
		return "", "", err
	case strings.HasPrefix(p.Name, "transaction_") || isIdentity(p.Name):
		return "", "", pgerr.Unsupported("storing a value of %s", p.Name)
	case stmt.Kind == pg.VariableSetKind_VAR_SET_VALUE:
		value, err = settingText(stmt.Name, stmt.Args)
	default:
		value = s.settings.Current.Raw(p)
	}
	if err == nil {
		_, err = s.settings.Current.With(p.Name, value)
	}
	return p.Name, value, err
}

// settingText spells the values of SET as the one string that a parameter takes.
func settingText(name string, values []*pg.Node) (string, error) {
	p, err := settings.Lookup(name)
	if err != nil {
		return "", err
	}
	if len(values) > 1 && !p.List {
		return "", pgerr.New(pgerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	words := make([]string, len(values))
	for i, value := range values {
		switch cast := value.GetTypeCast(); {
		case cast != nil: // Only SET TIME ZONE INTERVAL '…' has one.
			words[i] = "INTERVAL '" + parser.ValueText(cast.Arg) + "'"
		case p.QuotedList && value.GetAConst().GetSval() != nil:
			words[i] = parser.QuoteIdent(parser.ValueText(value))
		default:
			words[i] = parser.ValueText(value)
		}
	}
	return strings.Join(words, ", "), nil
}

// show returns the result of SHOW.
func (s *Session) show(name string) (Shape, rowReader, error) {
	values := s.settings.Current
	if name != "all" {
		name, value, err := values.Show(name)
		return shapeOf(types.Text, name), textRows([]string{value}), err
	}
	var names, texts, descriptions []string
	for _, p := range settings.All() {
		names, texts, descriptions = append(names, p.Name), append(texts, values.Display(p)), append(descriptions, p.Description)
	}
	return shapeOf(types.Text, "name", "setting", "description"), textRows(names, texts, descriptions), nil
}

// shapeOf describes a result whose columns all have one type.
func shapeOf(t *types.Type, names ...string) Shape {
	shape := Shape{ReturnsRows: true}
	for _, name := range names {
		shape.Columns = append(shape.Columns, Column{Name: name, Type: t, Mod: types.NoMod})
	}
	return shape
}

func textRows(columns ...[]string) rowReader {
	rows := &vector.Batch{Rows: len(columns[0])}
	for _, column := range columns {
		rows.Columns = append(rows.Columns, vector.OfStrings(column...))
	}
	return &stream{source: flow.OfBatches(rows)}
}
