package engine

import (
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/explain"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

type explainOptions struct {
	format string
	// switches holds the Boolean options that were given.
	switches map[string]bool
}

// is returns a Boolean option, or else its default.
func (o explainOptions) is(name string, otherwise bool) bool {
	if value, given := o.switches[name]; given {
		return value
	}
	return otherwise
}

func (o explainOptions) shape() Shape {
	switch o.format {
	case "text", "yaml":
		return shapeOf(types.Text, "QUERY PLAN")
	case "xml":
		return shapeOf(types.XML, "QUERY PLAN")
	}
	return shapeOf(types.JSON, "QUERY PLAN")
}

// explainSwitches includes those that count things Oriel does not have, and so add no line.
var explainSwitches = []string{"analyze", "verbose", "costs", "timing", "summary", "buffers", "wal", "settings", "memory"}

func explainOptionsOf(stmt *pg.ExplainStmt) (explainOptions, error) {
	o := explainOptions{format: "text", switches: map[string]bool{}}
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		name, text := option.Defname, parser.ValueText(option.Arg)
		switch {
		case name == "format" && slices.Contains([]string{"text", "json", "xml", "yaml", "substrait"}, text):
			o.format = text
		case name == "format":
			return o, pgerr.New(pgerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, text).At(option.Location)
		case name == "generic_plan" || name == "serialize":
			return o, pgerr.Unsupported("EXPLAIN (%s)", strings.ToUpper(name))
		case slices.Contains(explainSwitches, name):
			value, ok := settings.ParseBool(text)
			if !ok && option.Arg != nil {
				return o, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", name)
			}
			o.switches[name] = value || option.Arg == nil
		default:
			return o, pgerr.New(pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, name).At(option.Location)
		}
	}
	for _, name := range []string{"timing", "wal"} {
		if o.switches[name] && !o.switches["analyze"] {
			return o, pgerr.New(pgerr.InvalidParameterValue, "EXPLAIN option %s requires ANALYZE", strings.ToUpper(name))
		}
	}
	if o.format == "substrait" && o.switches["analyze"] {
		return o, pgerr.Unsupported("EXPLAIN (ANALYZE, FORMAT SUBSTRAIT)")
	}
	return o, nil
}

// explain runs EXPLAIN, whose query r has planned in the given time.
func (r *run) explain(stmt *pg.ExplainStmt, planning time.Duration) (result, error) {
	options, err := explainOptionsOf(stmt)
	if err != nil {
		return result{}, err
	}
	analyze := options.is("analyze", false)
	if execute := stmt.Query.GetExecuteStmt(); execute != nil {
		target, err := r.follow(execute)
		if err == nil {
			err = r.analyze(target)
		}
		if err != nil {
			return result{}, err
		}
	} else if analyze && !isPlannable(stmt.Query) {
		return result{}, pgerr.Unsupported("EXPLAIN ANALYZE of a statement that is not a query or a write")
	}
	if r.plan == nil {
		return result{}, pgerr.Unsupported("EXPLAIN of this kind of statement")
	}
	if options.format == "substrait" {
		// Its consumer has an optimizer of its own, and not all of Oriel's joins.
		asWritten := *r.planner
		asWritten.AsWritten = true
		r.plan, err = asWritten.Plan(r.statement.syntax, queryIn(r.statement.node), r.statement.params)
		if err != nil {
			return result{}, err
		}
	}
	executor := r.executor()
	if executor.Cluster != nil && options.format != "substrait" {
		distributed := *r.plan
		distributed.Root = executor.Cluster.Distribute(r.plan.Root)
		r.plan = &distributed
	}
	summary := []explain.Detail{timeDetail("Planning Time", planning)}
	if analyze {
		executor.Profile = new(exec.Profile)
		start := time.Now()
		if _, err := r.exhaust(executor, discard); err != nil {
			return result{}, err
		}
		summary = append(summary, timeDetail("Execution Time", time.Since(start)))
	}
	if !options.is("summary", analyze) {
		summary = nil
	}
	var costs *cost.Model
	if options.is("costs", true) {
		costs = cost.NewModel(r.planner.Data)
	}
	lines, err := explain.Render(r.plan, explain.Options{
		Format: options.format, Verbose: options.is("verbose", false), Costs: costs,
		Env: &r.env, Details: executor.Details, Summary: summary,
	})
	return result{commandTag{text: "EXPLAIN"}, options.shape(), textRows(lines)}, err
}

func timeDetail(name string, d time.Duration) explain.Detail {
	return explain.Detail{Name: name, Value: float64(d.Microseconds()) / 1000, Unit: "ms"}
}
