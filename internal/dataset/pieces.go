package dataset

import (
	"context"

	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tablescan"
)

// Piece is one row group of one version of a file. It is plain data, by which processes share out a scan.
type Piece struct {
	File        *filestore.Entry
	Group, Rows int
	// Bytes is the file's size, in the proportion of the group's rows.
	Bytes int64
}

type groupOf struct {
	path  string
	group int
}

// Pieces returns, in order, the row groups that Open would read.
func (t *Table) Pieces(q *flow.Query, request tablescan.Request) ([]Piece, error) {
	parts, err := t.groups(q, request)
	if err != nil {
		return nil, err
	}
	pieces := make([]Piece, len(parts))
	fileRows := 0
	for i, p := range parts {
		if i == 0 || p.member != parts[i-1].member {
			fileRows = 0
			for _, rows := range p.footer.Groups {
				fileRows += rows
			}
		}
		bytes := float64(p.Size) * float64(p.rows) / float64(fileRows)
		pieces[i] = Piece{File: &p.Entry, Group: p.group, Rows: p.rows, Bytes: int64(bytes)}
	}
	return pieces, nil
}

// OfPieces returns the table of some consecutive results of Pieces, of which there must be one at least.
func OfPieces(
	ctx context.Context, open Opener, pieces []Piece, columns []Column, budget *memory.Budget,
) (*Table, error) {
	var entries []filestore.Entry
	only := map[groupOf]bool{}
	for i, piece := range pieces {
		if i == 0 || piece.File.Path != pieces[i-1].File.Path {
			entries = append(entries, *piece.File)
		}
		only[groupOf{piece.File.Path, piece.Group}] = true
	}
	d, err := Inspect(ctx, open, entries, nil, budget)
	if err != nil {
		return nil, err
	}
	t := d.Table(columns)
	t.only = only
	return t, nil
}
