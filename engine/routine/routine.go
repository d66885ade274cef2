// Package routine runs the functions and procedures that users write in SQL and in PL/pgSQL.
// It is a part of the server, not an API.
//
// A Program is a routine compiled for one list of argument types; a session keeps it, with the plans of
// its queries. A frame holds the variables of one call, and the evaluators of its expressions; a
// statement keeps it in a Pool for the next call. An expression that needs no table is evaluated
// directly, and any other is a query that the Host runs. A function that only computes is run on many
// rows at once (lanes.go).
package routine

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Host is the session, as a running routine sees it. One goroutine uses it at a time.
type Host interface {
	// Context serves expressions. It is another one whenever the settings, the catalog or the
	// transaction may have changed, and Planner goes with it.
	Context() *eval.Context
	Planner() *planner.Planner

	Parse(text string) ([]*parser.Statement, error)
	// Prepare takes a statement whose names may mean variables, or else one with parameters.
	Prepare(statement planner.BodyStatement, body *planner.Body, params []*types.Type) Prepared
	// Fetch moves a cursor. emit may be nil.
	Fetch(cursor string, direction pg.FetchDirection, count int64, emit Emit) (Outcome, error)
	CloseCursor(name string) error

	// Guard runs body, and undoes what it did if it fails.
	Guard(body func() error) error
	// Finish ends the transaction, and starts the next.
	Finish(commit, chain bool) error
	// Notify sends a message of a level below EXCEPTION.
	Notify(level string, notice *pgerr.Error)
	Setting(name string) string
}

// Prepared is a statement that can be run many times. It plans itself again when it must.
type Prepared interface {
	// Plan returns the plan of a query.
	Plan() (*plan.Plan, error)
	// Run runs the statement. emit may be nil; if it returns ErrEnough, no more rows are computed.
	Run(params []*vector.Vector, emit Emit) (Outcome, error)
	// Open makes it a cursor, and returns the name: the given one, unless that is empty.
	Open(name string, scroll plpgsql.Scroll, params []*vector.Vector) (string, error)
}

// Emit takes rows, which it must not keep.
type Emit func(fields []types.Field, rows *vector.Batch) error

// ErrEnough stops a query without failing it.
var ErrEnough = errors.New("no more rows are wanted")

// Outcome says what a statement did.
type Outcome struct {
	// Count is that of the command tag.
	Count       int64
	ReturnsRows bool
	Fields      []types.Field
	// Plan is nil for a statement that is no query, no write and no CALL.
	Plan *plan.Plan
}

// valueType is a type, with its modifier and, for a row, its fields if they are known.
type valueType struct {
	*types.Type
	mod    types.Mod
	fields []types.Field
}

func plain(t *types.Type) valueType { return valueType{t, types.NoMod, t.Underlying().Fields} }

func typeOfField(field types.Field) valueType {
	return valueType{field.Type, field.Mod, field.Type.Underlying().Fields}
}

func (t valueType) isRow() bool { return t.Underlying().IsRow() }

func (t valueType) same(other valueType) bool {
	return t.Type == other.Type && t.mod == other.mod && slices.Equal(t.fields, other.fields)
}

// Program is a routine, compiled for the types of some calls.
type Program struct {
	definition *plan.Routine
	// slots has the declared type of each variable, the parameters first. It has no Type where a
	// variable takes that of its value.
	slots []valueType
	// inputs has the slot of each argument, and outputs those of the OUT parameters.
	inputs, outputs []int
	result          valueType

	// tree is set for PL/pgSQL, and statements for SQL.
	tree       *plpgsql.Routine
	variants   [][]*variant
	statements []sqlStatement
}

// Compile readies a routine for the calls at a site.
func Compile(host Host, names *planner.Planner, definition *plan.Routine, site *function.Call) (*Program, error) {
	p := &Program{definition: definition, result: valueType{site.Result, types.NoMod, site.Columns}}
	if site.Result != types.Record {
		p.result = plain(site.Result)
	}
	for slot, param := range definition.Params {
		t := p.result.Type
		if definition.Passes(param) {
			t = site.ArgTypes[len(p.inputs)]
			p.inputs = append(p.inputs, slot)
		} else if len(definition.Columns) > 1 {
			t = site.Columns[len(p.outputs)].Type
		}
		if param.IsOutput() {
			p.outputs = append(p.outputs, slot)
		}
		p.slots = append(p.slots, plain(t))
	}
	if definition.Language == plan.SQL {
		return p, p.compileSQL(host)
	}
	return p, p.compileProcedural(names)
}

// signature names the routine in the context of errors.
func (p *Program) signature() string {
	f := p.definition.Function
	if f.OID == 0 {
		return f.Name
	}
	args := make([]string, len(f.Args))
	for i, param := range p.inputs {
		args[i] = p.definition.Params[param].Type.SQLName
	}
	name := parser.QuoteIdent(f.Name)
	if f.Schema != "public" {
		name = parser.QuoteIdent(f.Schema) + "." + name
	}
	return name + "(" + strings.Join(args, ",") + ")"
}

// Pool holds the frames of one statement. The zero Pool is empty.
type Pool struct {
	idle map[*Program][]*frame
	// active is the stack of calls.
	active []*frame
}

func (pool *Pool) take(host Host, p *Program) (f *frame) {
	if idle := pool.idle[p]; len(idle) > 0 {
		f, pool.idle[p] = idle[len(idle)-1], idle[:len(idle)-1]
	} else {
		f = newFrame(host, pool, p)
	}
	pool.active = append(pool.active, f)
	return f
}

func (pool *Pool) release(f *frame) {
	if pool.idle == nil {
		pool.idle = map[*Program][]*frame{}
	}
	pool.active = pool.active[:len(pool.active)-1]
	pool.idle[f.Program] = append(pool.idle[f.Program], f)
}

// Call is a function.Kernel for the program.
func (pool *Pool) Call(host Host, p *Program, c *function.Call) error {
	f := pool.take(host, p)
	defer pool.release(f)
	for lo := 0; lo < c.Rows; lo += laneRows {
		hi := min(lo+laneRows, c.Rows)
		if f.callInLanes(c, lo, hi) {
			continue
		}
		for row := lo; row < hi; row++ {
			if c.IsNull(row) {
				c.Out.AppendNull()
				continue
			}
			f.out = c.Out
			if err := f.call(c.Args, row); err != nil {
				return err
			}
		}
	}
	return nil
}

// CallSet is a function.SetKernel for the program. The routine is still running while it calls emit.
func (pool *Pool) CallSet(host Host, p *Program, c *function.Call, row int, emit flow.Emit) error {
	if p.result.Type == types.Record && p.result.fields == nil {
		return pgerr.New(pgerr.FeatureNotSupported, "function returning record called in context that cannot accept type record")
	}
	f := pool.take(host, p)
	defer pool.release(f)
	f.emit = emit
	f.pending.Reset()
	if err := f.call(c.Args, row); err != nil {
		return err
	}
	return f.flush()
}
