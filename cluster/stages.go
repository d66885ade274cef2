package cluster

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/kv/chunk"
	"github.com/orieldb/oriel/planner/distribute"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// builder cuts a plan into the stages of a job. On the way it runs what those need first: the inputs of
// broadcasts, and the samples for ranges.
type builder struct {
	*Statement
	job   *Job
	open  opener
	tasks int
}

// addStage adds the stage that runs root, after those below it, and returns its number.
func (b *builder) addStage(root plan.Node, output Output) (_ int, err error) {
	defer pgerr.Catch(&err)
	return b.stage(root, output), nil
}

// stage is addStage for a caller that catches.
func (b *builder) stage(root plan.Node, output Output) int {
	stage := &Stage{Tasks: 1, Output: output}
	stage.Root = b.include(stage, root)
	for _, key := range output.Hash {
		b.includeExpr(stage, key)
	}
	return b.add(stage)
}

func (b *builder) add(stage *Stage) int {
	for _, scan := range stage.Scans {
		stage.Tasks = max(stage.Tasks, min(len(scan.Pieces), b.tasks))
	}
	if len(stage.Inputs) > 0 {
		stage.Tasks = b.tasks
	}
	b.job.Stages = append(b.job.Stages, stage)
	return len(b.job.Stages) - 1
}

// include makes a node, down to its exchanges, a part of a stage. It returns the node as tasks run it.
func (b *builder) include(stage *Stage, node plan.Node) plan.Node {
	if n, ok := node.(*plan.Exchange); ok {
		b.includeExchange(stage, n)
		return n
	}
	for _, e := range node.Exprs() {
		b.includeExpr(stage, *e)
	}
	if asFileScan(node) != nil {
		return b.includeScan(stage, node)
	}
	if n, ok := node.(*plan.Window); ok {
		exchange, ok := n.Input.(*plan.Exchange)
		if ok && exchange.Kind == plan.ByRange {
			return b.includeRanges(stage, n, exchange)
		}
	}
	var inputs []plan.Node
	for _, input := range node.Inputs() {
		inputs = append(inputs, b.include(stage, *input))
	}
	return plan.WithInputs(node, inputs...)
}

func (b *builder) includeExpr(stage *Stage, e plan.Expr) {
	plan.Walk(e, func(e plan.Expr) {
		switch e := e.(type) {
		case *plan.Param:
			b.job.Params[e.Index] = b.Executor.Params[e.Index]
		case *plan.Subquery:
			b.includeExchange(stage, e.Plan.(*plan.Exchange))
		}
	})
}

// includeScan gives the scan a Table of its own, by which a task finds its pieces.
func (b *builder) includeScan(stage *Stage, node plan.Node) plan.Node {
	pieces, err := b.piecesOf(node)
	pgerr.Check(err)
	scan := new(*asFileScan(node))
	scan.Table = new(*scan.Table)
	stage.Scans = append(stage.Scans, Scan{Table: scan.Table, Pieces: pieces})
	for _, e := range scan.Exprs() {
		b.includeExpr(stage, *e)
	}
	if _, filters := node.(*plan.Filter); filters {
		return plan.WithInputs(node, scan)
	}
	return scan
}

func (b *builder) includeExchange(stage *Stage, n *plan.Exchange) {
	if n.Kind == plan.ByHash {
		from := b.stage(n.Input, Output{Receivers: b.tasks, Hash: plan.KeyExprs(n.Keys)})
		stage.Inputs = append(stage.Inputs, Input{Exchange: n, Stage: from})
		return
	}
	rows, err := once(b.Statement, n, func() (*Broadcast, error) { return b.broadcast(n) })
	pgerr.Check(err)
	if !slices.Contains(stage.Broadcasts, rows) {
		stage.Broadcasts = append(stage.Broadcasts, rows)
	}
}

// A broadcast that was expected to be small is given up at mostBroadcastBytes, as every task must hold it.
const mostBroadcastBytes = 512 << 20

var errLargeBroadcast = errors.New("one side of a join is too large to be sent to every task")

// broadcast runs the input of an exchange on the server. An error of the rows is sent along with them.
func (b *builder) broadcast(n *plan.Exchange) (*Broadcast, error) {
	q, result := b.Executor.Query, &Broadcast{Exchange: n}
	rows, err := b.open(n.Input)
	if err == nil {
		defer rows.Close()
		var encoder chunk.BatchEncoder
		size := 0
		err = q.EachAhead(rows, func(batch *vector.Batch) error {
			encoded := encoder.Append(nil, batch)
			result.Batches, size = append(result.Batches, encoded), size+len(encoded)
			// The bytes are there a second time while a job is encoded. They go with the statement.
			if size > mostBroadcastBytes || !q.Memory.TryReserve(2*len(encoded)) {
				q.Memory.Release(2 * (size - len(encoded)))
				return errLargeBroadcast
			}
			return q.Err()
		})
	}
	if pgerr.IsDataException(err) || pgerr.Is(err, pgerr.CardinalityViolation) {
		result.Err = pgerr.From(err)
		return result, nil
	}
	return result, err
}

// includeRanges adds the stages that bring a window its range, and returns the window as that must be evaluated.
func (b *builder) includeRanges(stage *Stage, n *plan.Window, exchange *plan.Exchange) plan.Node {
	split := distribute.SplitWindow(n, b.environment(b.tasks))
	borders := split.Borders
	splitters, err := once(b.Statement, exchange, func() ([]*vector.Vector, error) {
		return b.sample(exchange.Input, borders)
	})
	pgerr.Check(err)
	first := &Ranges{Borders: borders, Splitters: splitters, Bare: borders.InOrder}
	from := b.stage(exchange.Input, Output{Receivers: b.tasks, Ranges: first})
	if borders.InOrder {
		columns := slices.Clone(exchange.Output())
		second := &Ranges{Borders: new(*borders), Splitters: splitters}
		if borders.Positioned {
			columns = append(columns, borders.Keys[len(borders.Keys)-1].Expr.(*plan.Column))
			second.Borders.Positioned = false
		}
		ranged := &plan.Exchange{Unary: plan.Unary{Input: &plan.Values{Columns: columns}}, Kind: plan.ByRange}
		from = b.add(&Stage{
			Root: ranged, Inputs: []Input{{Exchange: ranged, Stage: from}},
			Output: Output{Receivers: b.tasks, Ranges: second},
		})
	}
	stage.Inputs = append(stage.Inputs, Input{Exchange: split.Input, Stage: from})
	return split.Root
}

// sample runs a job that finds the splitters for some rows.
func (b *builder) sample(rows plan.Node, borders *distribute.Borders) ([]*vector.Vector, error) {
	keys := &distribute.Borders{
		Keys: slices.Clone(borders.Keys[:borders.Splitting]), Splitting: borders.Splitting,
		Positioned: borders.Positioned,
	}
	// A copy can do without the other columns. But its exchanges would be new ones, whose work is not yet done.
	if !plan.HasExchange(rows) {
		copied, renaming := plan.Copy(rows)
		needed := plan.ColumnSet{}
		for i, key := range keys.Keys {
			keys.Keys[i].Expr = renaming.Expr(key.Expr)
			needed.AddUses(keys.Keys[i].Expr)
		}
		rows = copied.Prune(needed)
	}
	samples, err := b.runJob(b.open, rows, Output{Receivers: 1, Sample: keys}, b.tasks)
	if err != nil {
		return nil, err
	}
	defer samples.Close()
	return chooseSplitters(samples, keys, b.tasks), nil
}
