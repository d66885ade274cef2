// Package cluster runs the parts of a plan that lie below its exchanges as tasks in other processes.
// It is a part of the server, not an API.
//
// For each Gather, the server makes a Job: a tree of stages, each of which is a piece of the plan that some
// tasks run on their shares of the rows (statement.go, stages.go). A Scheduler starts the tasks, moves their
// blocks, and starts again those that fail. It is trusted with nothing else: receivers put the blocks in order,
// and check that they have all of them (block.go, inbox.go).
//
// A task has one worker and a fixed budget, and so gives the same rows on each attempt. An SQL error is data.
// It ends the sender's rows, and is raised when a receiver reads that far, as it would be in one process.
package cluster

import (
	"context"

	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/planner/distribute"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Scheduler is a cluster.
type Scheduler interface {
	// Run has a Worker run each task of an encoded job, and passes on the blocks of the last stage,
	// in any order. If the cluster cannot be reached, the error's code is Unreachable.
	Run(ctx context.Context, job []byte, graph []Vertex, receive func(block []byte) error) error
}

// Unreachable is the SQLSTATE for a cluster that is down.
const Unreachable = pgerr.SqlclientUnableToEstablishSqlconnection

// Vertex is what a Scheduler knows of a stage.
type Vertex struct {
	Tasks int
	// Inputs are the earlier stages whose blocks the tasks receive.
	Inputs []int
}

// Job is all that tasks are told. It holds no key or password.
type Job struct {
	Settings Settings
	// Params has nil for the parameters that no stage reads.
	Params []*vector.Vector
	// Roots are the server's --files, and Memory is the limit of each task.
	Roots  []string
	Memory int64
	// Stages come after their inputs. The last sends to the server.
	Stages []*Stage
}

// Settings are those of the session on which values depend.
type Settings struct {
	Now, StatementStart int64
	TimeZone            string
	DateStyle           datetime.DateStyle
	IntervalStyle       datetime.IntervalStyle
	ExtraFloatDigits    int
	ByteaEscape         bool
	WindowStrategy      string
}

func settingsOf(env *types.Env, windowStrategy string) Settings {
	return Settings{
		Now: env.Time.Now, StatementStart: env.Time.StatementStart, TimeZone: env.Time.TimeZone().String(),
		DateStyle: env.Time.DateStyle, IntervalStyle: env.Time.IntervalStyle,
		ExtraFloatDigits: env.ExtraFloatDigits, ByteaEscape: env.ByteaEscape, WindowStrategy: windowStrategy,
	}
}

func (s Settings) env() (*types.Env, error) {
	zone, err := datetime.ParseTimeZone(s.TimeZone)
	time := datetime.Settings{
		Now: s.Now, StatementStart: s.StatementStart, Zone: zone,
		DateStyle: s.DateStyle, IntervalStyle: s.IntervalStyle,
	}
	return &types.Env{Time: time, ExtraFloatDigits: s.ExtraFloatDigits, ByteaEscape: s.ByteaEscape}, err
}

// Stage is a piece of a plan. Its leaves are the scans and exchanges that the other fields describe.
type Stage struct {
	Tasks      int
	Root       plan.Node
	Scans      []Scan
	Inputs     []Input
	Broadcasts []*Broadcast
	Output     Output
}

// Scan is the row groups that all tasks together read for a table. Each takes a run of them.
type Scan struct {
	Table  *plan.Table
	Pieces []dataset.Piece
}

// Input is an exchange whose rows come from an earlier stage.
type Input struct {
	Exchange *plan.Exchange
	Stage    int
}

// Broadcast is an exchange whose rows come with the job: encoded batches, and then perhaps an error.
type Broadcast struct {
	Exchange *plan.Exchange
	Batches  [][]byte
	Err      *pgerr.Error
}

// Output says what a task does with the rows of its stage. If only Receivers is set, there is one, who gets all.
type Output struct {
	Receivers int
	// Hash has the keys that choose a row's receiver.
	Hash []plan.Expr
	// Ranges chooses it by order. Sample sends only some of the keys by which that would be done.
	Ranges *Ranges
	Sample *distribute.Borders
	// Export writes the rows to files.
	Export *Export
}

// Graph describes the job to a Scheduler.
func (j *Job) Graph() []Vertex {
	graph := make([]Vertex, len(j.Stages))
	for i, stage := range j.Stages {
		graph[i].Tasks = stage.Tasks
		for _, input := range stage.Inputs {
			graph[i].Inputs = append(graph[i].Inputs, input.Stage)
		}
	}
	return graph
}
