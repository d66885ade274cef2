package copyformat

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// ParquetOptions are those of a COPY TO in the format Parquet.
type ParquetOptions struct {
	Partition   []string
	Compression parquet.Compression
	GroupRows   int
}

func namesParquet(node *pg.Node) bool {
	option := node.GetDefElem()
	return option.Defname == "format" && strings.EqualFold(parser.ValueText(option.Arg), "parquet")
}

func parseParquetOptions(list []*pg.Node, from bool) (*Options, error) {
	o := ParquetOptions{Compression: parquet.Compressions["snappy"], GroupRows: parquet.DefaultGroupRows}
	seen := map[string]bool{}
	for _, node := range list {
		option := node.GetDefElem()
		if seen[option.Defname] {
			return nil, pgerr.New(pgerr.SyntaxError, "conflicting or redundant options").At(option.Location)
		}
		seen[option.Defname] = true
		if option.Defname == "format" {
			continue
		}
		if err := o.set(option); err != nil {
			return nil, err.At(option.Location)
		}
		if from {
			return nil, invalid("COPY %s cannot be used with COPY FROM", strings.ToUpper(option.Defname)).
				At(option.Location)
		}
	}
	return &Options{Format: Parquet, Parquet: o}, nil
}

func (o *ParquetOptions) set(option *pg.DefElem) *pgerr.Error {
	switch text := parser.ValueText(option.Arg); option.Defname {
	case "compression":
		var known bool
		if o.Compression, known = parquet.Compressions[strings.ToLower(text)]; !known {
			return invalid(`COPY COMPRESSION "%s" not recognized`, text).WithHint("Use snappy, zstd, gzip or none.")
		}
	case "row_group_size":
		var err error
		if o.GroupRows, err = strconv.Atoi(text); err != nil || o.GroupRows < 1 || o.GroupRows > 1<<30 {
			return invalid("COPY ROW_GROUP_SIZE must be a number of rows from 1 to %d", 1<<30)
		}
	case "partition_by":
		o.Partition = parser.Names(option.Arg.GetList().GetItems())
		if option.Arg.GetString_() != nil {
			o.Partition = []string{text}
		}
		if n := len(o.Partition); n == 0 || len(slices.Compact(slices.Sorted(slices.Values(o.Partition)))) < n {
			return invalid(`argument to option "partition_by" must be a list of distinct column names`)
		}
	default:
		return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized for the format parquet`, option.Defname)
	}
	return nil
}
