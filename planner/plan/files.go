package plan

import (
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// ReadParquet is the function in FROM that stands for some Parquet files, and the name of their Table.
const ReadParquet = "read_parquet"

// External is the kind of that Table. It is in no catalog. The plan holds only its patterns and its
// columns, and each run lists the files anew.
const External RelationKind = 'f'

// Files describes the files that some patterns match, as one statement sees them.
type Files interface {
	// Patterns evaluates the argument of ReadParquet, for this run alone. It returns nil if that reads
	// a parameter which has no value yet, as when a statement is only prepared.
	Patterns(argument Expr) (*vector.Vector, error)
	Columns(patterns []string) ([]TableColumn, error)
	Rows(patterns []string) (int64, error)
}

// BoundFiles is what a call of ReadParquet meant. So a view keeps its columns when the files gain some.
type BoundFiles struct {
	Patterns []string `json:"patterns"`
	// Columns is empty if only calls with a column definition list have these patterns.
	Columns []FileColumn `json:"columns,omitempty"`
}

// FileColumn is a column that was found in files. Its type is built in.
type FileColumn struct {
	Name string    `json:"name"`
	Type types.OID `json:"type"`
	Mod  types.Mod `json:"mod"`
}
