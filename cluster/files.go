package cluster

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/rowhash"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// This file has what the server finds out about the files before it sends a job.

// asFileScan returns the scan of files that a node is, or that it filters, or else nil.
func asFileScan(node plan.Node) *plan.Scan {
	if filter, ok := node.(*plan.Filter); ok {
		node = filter.Input
	}
	if scan, ok := node.(*plan.Scan); ok && scan.Table.Kind == plan.External {
		return scan
	}
	return nil
}

// piecesOf returns the row groups that are left to a node of asFileScan by their folders and statistics.
// It opens the node as a task will, with a runtime that notes the request and reads nothing.
func (s *Statement) piecesOf(node plan.Node) ([]dataset.Piece, error) {
	source, err := s.Executor.Runtime.Source(asFileScan(node).Table)
	if err != nil {
		return nil, err
	}
	lister := &pieceLister{Runtime: s.Executor.Runtime, Table: source.(*dataset.Table)}
	rows, err := s.localExecutor(lister).Open(node)
	if err == nil {
		rows.Close()
	}
	return lister.pieces, err
}

func (s *Statement) localExecutor(runtime exec.Runtime) *exec.Executor {
	own := s.Executor
	return &exec.Executor{Query: own.Query, Runtime: runtime, Session: own.Session, Params: own.Params}
}

type pieceLister struct {
	exec.Runtime
	*dataset.Table
	pieces []dataset.Piece
}

func (l *pieceLister) Source(*plan.Table) (tablescan.Source, error) { return l, nil }

func (l *pieceLister) Open(q *flow.Query, request tablescan.Request) (_ *flow.Source, err error) {
	l.pieces, err = l.Pieces(q, request)
	return flow.OfBatches(), err
}

// filesSize is how much a plan must read of files.
type filesSize struct {
	scans, rows int
	bytes       int64
}

func (s *Statement) measure(root plan.Node) (size filesSize, err error) {
	seen := map[*plan.Scan]bool{}
	plan.EachNode(root, func(node plan.Node) {
		scan := asFileScan(node)
		// One that runs for each row of another relation never goes to the cluster, and cannot be opened here.
		if scan == nil || seen[scan] || err != nil {
			return
		}
		seen[scan] = true
		if len(plan.FreeColumns(node)) > 0 {
			return
		}
		var pieces []dataset.Piece
		pieces, err = s.piecesOf(node)
		size.scans++
		for _, piece := range pieces {
			size.rows += piece.Rows
			size.bytes += piece.Bytes
		}
	})
	return size, err
}

var errSampled = errors.New("enough rows were sampled")

// largestShare implements distribute.Environment.LargestShare, from the first rows of a few row groups.
// It gives 0 if they cannot be read.
func (s *Statement) largestShare(scan *plan.Scan, keys []plan.Expr) float64 {
	const sampledParts = 8
	used := plan.ColumnSet{}
	used.AddUses(keys...)
	narrowed := &plan.Scan{Table: scan.Table, Columns: scan.Columns, Ordinals: scan.Ordinals, Bounds: scan.Bounds}
	project := &plan.Project{Unary: plan.Unary{Input: narrowed.Prune(used)}}
	for _, key := range keys {
		project.Items = append(project.Items, plan.Item{Column: plan.NewColumn("", key), Expr: key})
	}
	rows, err := s.localExecutor(s.Executor.Runtime).Open(project)
	if err != nil {
		return 0
	}
	defer rows.Close()
	var hashes []uint64
	hasher, parts := rowhash.New(plan.TypesOf(keys)), min(sampledParts, rows.Parts)
	for i := range parts {
		err := rows.NewReader()(rows.Parts*i/parts, func(b *vector.Batch) error {
			hashes = append(hashes, hasher.Hash(b.Columns, b.Rows)...)
			return errSampled
		})
		if err != nil && !errors.Is(err, errSampled) {
			return 0
		}
	}
	slices.Sort(hashes)
	longest, start := 0, 0
	for i, hash := range hashes {
		if hash != hashes[start] {
			start = i
		}
		longest = max(longest, i+1-start)
	}
	return float64(longest) / float64(max(len(hashes), 1))
}
