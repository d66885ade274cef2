package ddl

import (
	"math"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Storage parameters, but for those of views, tune PostgreSQL's storage and change no answer.
// They are checked and kept, so that a dump has them and PostgreSQL restores it.

// parameter checks the value of a storage parameter.
type parameter func(name, value string) error

func invalidValue(kind, name, value string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for %s option "%s": %s`, kind, name, value)
}

func booleanParameter(name, value string) error {
	_, ok := settings.ParseBool(value)
	if !ok {
		return invalidValue("boolean", name, value)
	}
	return nil
}

func numberParameter(kind string, decimals int, least, most float64) parameter {
	return func(name, value string) error {
		number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if decimals == 0 {
			number = math.RoundToEven(number)
		}
		if err != nil || math.IsNaN(number) || decimals == 0 && math.Abs(number) > math.MaxInt32 {
			return invalidValue(kind, name, value)
		}
		if number < least || number > most {
			return pgerr.New(pgerr.InvalidParameterValue, `value %s out of bounds for option "%s"`, value, name).
				WithDetail(`Valid values are between "%.*f" and "%.*f".`, decimals, least, decimals, most)
		}
		return nil
	}
}

func integerParameter(least, most float64) parameter {
	return numberParameter("integer", 0, least, most)
}

func realParameter(least, most float64) parameter {
	return numberParameter("floating point", 6, least, most)
}

func switchParameter(synonyms ...string) parameter {
	return func(name, value string) error {
		if !slices.Contains(append([]string{"on", "off", "auto"}, synonyms...), strings.ToLower(value)) {
			return invalidValue("enum", name, value).WithDetail(`Valid values are "on", "off", and "auto".`)
		}
		return nil
	}
}

var fillFactor = integerParameter(10, 100)

var tableParameters = map[string]parameter{
	"fillfactor":                            fillFactor,
	"toast_tuple_target":                    integerParameter(128, 8160),
	"parallel_workers":                      integerParameter(0, 1024),
	"user_catalog_table":                    booleanParameter,
	"log_autovacuum_min_duration":           integerParameter(-1, math.MaxInt32),
	"vacuum_truncate":                       booleanParameter,
	"vacuum_index_cleanup":                  switchParameter("true", "false", "yes", "no", "1", "0"),
	"vacuum_max_eager_freeze_failure_rate":  realParameter(0, 1),
	"autovacuum_enabled":                    booleanParameter,
	"autovacuum_vacuum_threshold":           integerParameter(0, math.MaxInt32),
	"autovacuum_vacuum_max_threshold":       integerParameter(-1, math.MaxInt32),
	"autovacuum_vacuum_insert_threshold":    integerParameter(-1, math.MaxInt32),
	"autovacuum_analyze_threshold":          integerParameter(0, math.MaxInt32),
	"autovacuum_vacuum_scale_factor":        realParameter(0, 100),
	"autovacuum_vacuum_insert_scale_factor": realParameter(0, 100),
	"autovacuum_analyze_scale_factor":       realParameter(0, 100),
	"autovacuum_vacuum_cost_delay":          realParameter(0, 100),
	"autovacuum_vacuum_cost_limit":          integerParameter(1, 10_000),
	"autovacuum_freeze_min_age":             integerParameter(0, 1e9),
	"autovacuum_freeze_max_age":             integerParameter(1e5, 2e9),
	"autovacuum_freeze_table_age":           integerParameter(0, 2e9),
	"autovacuum_multixact_freeze_min_age":   integerParameter(0, 1e9),
	"autovacuum_multixact_freeze_max_age":   integerParameter(1e4, 2e9),
	"autovacuum_multixact_freeze_table_age": integerParameter(0, 2e9),
}

var viewParameters = map[string]parameter{
	"security_barrier": booleanParameter,
	"security_invoker": booleanParameter,
	"check_option":     func(string, string) error { return pgerr.Unsupported("WITH CHECK OPTION") },
}

// indexParameters is by access method.
var indexParameters = map[string]map[string]parameter{
	"btree":  {"fillfactor": fillFactor, "deduplicate_items": booleanParameter},
	"hash":   {"fillfactor": fillFactor},
	"gist":   {"fillfactor": fillFactor, "buffering": switchParameter()},
	"spgist": {"fillfactor": fillFactor},
	"gin":    {"fastupdate": booleanParameter, "gin_pending_list_limit": integerParameter(64, math.MaxInt32)},
	"brin":   {"pages_per_range": integerParameter(1, 131_072), "autosummarize": booleanParameter},
}

// parameters returns those that the relation, or the index, can have.
func (f found) parameters() map[string]parameter {
	switch {
	case f.index != nil:
		return indexParameters[f.index.Method]
	case f.Kind == plan.View:
		return viewParameters
	}
	return tableParameters
}

// setParameters returns storage parameters with some set or, if reset is given, removed.
func setParameters(current []string, known map[string]parameter, list []*pg.Node, reset bool) ([]string, error) {
	given := map[string]bool{}
	for _, node := range list {
		option := node.GetDefElem()
		name, space := option.Defname, option.Defnamespace
		var err error
		switch {
		case reset && option.Arg != nil:
			err = pgerr.New(pgerr.SyntaxError, "RESET must not include values for parameters")
		case reset:
		case name == "oids" && optionIsOff(option):
			continue
		case name == "oids":
			err = pgerr.New(pgerr.FeatureNotSupported, "tables declared WITH OIDS are not supported")
		case space != "" && (space != "toast" || known["toast_tuple_target"] == nil):
			err = pgerr.New(pgerr.InvalidParameterValue, `unrecognized parameter namespace "%s"`, space)
		case known[name] == nil:
			err = pgerr.New(pgerr.InvalidParameterValue, `unrecognized parameter "%s"`, name)
		case given[space+"."+name]:
			err = pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" specified more than once`, name)
		default:
			err = known[name](name, optionText(option))
		}
		if err != nil {
			return nil, err
		}
		given[space+"."+name] = true
		if space != "" {
			continue // There is no TOAST table to keep it on.
		}
		current = slices.DeleteFunc(current, func(set string) bool { return strings.HasPrefix(set, name+"=") })
		if !reset {
			current = append(current, name+"="+optionText(option))
		}
	}
	return current, nil
}

const mostStatistics = 10_000

func setStatistics(s *Command, _ *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) (err error) {
	column.StatisticsTarget, err = statisticsTarget(s, cmd.Def)
	return err
}

// statisticsTarget reads the value of SET STATISTICS. It returns nil for the default.
func statisticsTarget(s *Command, value *pg.Node) (*int, error) {
	target := int(value.GetInteger().GetIval())
	switch {
	case value == nil || target == -1:
		return nil, nil
	case target < 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "statistics target %d is too low", target)
	case target > mostStatistics:
		target = mostStatistics
		s.notice(pgerr.Warning, "lowering statistics target to %d", target)
	}
	return &target, nil
}

func alterStorage(s *Command, _ *catalog.Relation, column *catalog.Column, cmd *pg.AlterTableCmd) error {
	if cmd.Subtype == pg.AlterTableType_AT_SetCompression {
		return setCompression(column, s.Catalog.ColumnType(column), parser.ValueText(cmd.Def))
	}
	return setStorage(column, s.Catalog.ColumnType(column), parser.ValueText(cmd.Def))
}

var storageLetters = map[string]string{"default": "", "plain": "p", "external": "e", "extended": "x", "main": "m"}

func setStorage(column *catalog.Column, t *types.Type, mode string) error {
	letter, known := storageLetters[strings.ToLower(mode)]
	switch {
	case !known:
		return pgerr.New(pgerr.InvalidParameterValue, `invalid storage type "%s"`, mode)
	case t.Size != -1 && letter != "" && letter != "p":
		return pgerr.New(pgerr.FeatureNotSupported, "column data type %s can only have storage PLAIN", t)
	}
	column.Storage = letter
	return nil
}

func setCompression(column *catalog.Column, t *types.Type, method string) error {
	switch {
	case method == "default":
		column.Compression = ""
	case t.Size != -1:
		return pgerr.New(pgerr.FeatureNotSupported, "column data type %s does not support compression", t)
	case method == "pglz" || method == "lz4":
		column.Compression = method[:1]
	default:
		return pgerr.New(pgerr.InvalidParameterValue, `invalid compression method "%s"`, method)
	}
	return nil
}

// setColumnStorage takes the STORAGE and COMPRESSION of a column's definition.
func setColumnStorage(column *catalog.Column, t *types.Type, def *pg.ColumnDef) error {
	if len(def.Fdwoptions) > 0 {
		return pgerr.New(pgerr.WrongObjectType, `column "%s" has OPTIONS, but its table is not a foreign table`, column.Name)
	}
	if def.StorageName != "" {
		if err := setStorage(column, t, def.StorageName); err != nil {
			return err
		}
	}
	if def.Compression != "" {
		return setCompression(column, t, def.Compression)
	}
	return nil
}

// checkCommandOptions checks the parenthesised options of VACUUM and its relatives. Those in switches
// take a Boolean, and the others any value.
func checkCommandOptions(command string, list []*pg.Node, switches []string, others ...string) error {
	for _, node := range list {
		option := node.GetDefElem()
		_, isBoolean := settings.ParseBool(optionText(option))
		switch {
		case slices.Contains(others, option.Defname):
		case !slices.Contains(switches, option.Defname):
			return pgerr.New(pgerr.SyntaxError, `unrecognized %s option "%s"`, command, option.Defname).At(option.Location)
		case !isBoolean:
			return pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", option.Defname)
		}
	}
	return nil
}
