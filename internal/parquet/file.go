// Package parquet reads Parquet files into vectors, and writes vectors as Parquet. It is a part of the
// server, not an API.
//
// The metadata's types and their Thrift form come from parquet-go. Pages are decoded here, as that library
// hands over values one by one, and trusts the lengths in a file. Here a length is checked before memory is
// taken for it. An index that a damaged file puts out of range is left to the language's own checks, and
// the exported functions turn that panic into an error.
package parquet

import (
	"context"
	"encoding/binary"
	"runtime"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Input is the bytes of a file.
type Input interface {
	// ReadAt fills p, or fails.
	ReadAt(ctx context.Context, p []byte, offset int64) error
}

// File is what the footer of a file says. It never changes, and can be shared.
type File struct {
	// Path is the name for messages.
	Path    string
	Columns []Column
	// Groups has the number of rows in each row group.
	Groups []int
	// FolderTypes has the types of the columns that Oriel left out of the file, for the folders' names to hold.
	FolderTypes map[string]*types.Type
	// FooterBytes is the size of the footer in the file.
	FooterBytes int

	meta   format.FileMetaData
	leaves []*leaf
	// dataEnd is where the footer starts.
	dataEnd int64
}

// Column is a field at the top of a file's schema.
type Column struct {
	Name string
	Type *types.Type
	Mod  types.Mod
	// Untyped columns hold only NULLs, and their Type is text for want of a better one.
	Untyped bool
	// Nanoseconds says that the file is more precise than Type.
	Nanoseconds bool

	root *node
}

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerBytes is the length of the footer, and the magic.
	trailerBytes = 8
	// usualFooter is read at once, in the hope of saving a request.
	usualFooter = 64 << 10
)

// damage says what is wrong with a file. It travels as a panic, up to File.catch.
type damage string

func require(holds bool, otherwise damage) {
	if !holds {
		panic(otherwise)
	}
}

// failure carries any other error up to File.catch.
type failure struct{ err error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (f *File) catch(err *error) {
	const message = `Parquet file "%s" is damaged or incomplete: %s`
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	case damage:
		*err = pgerr.New(pgerr.DataCorrupted, message, f.Path, string(caught))
	case runtime.Error:
		*err = pgerr.New(pgerr.DataCorrupted, message, f.Path, "a length or a position is out of range").
			WithDetail("%s", caught.Error())
	default:
		panic(caught)
	}
}

func (f *File) refuse(feature string, args ...any) {
	check(pgerr.Unsupported(feature, args...).WithDetail(`The file is "%s".`, f.Path))
}

// Open reads the footer of a file.
func Open(ctx context.Context, in Input, path string, size int64, budget *memory.Budget) (_ *File, err error) {
	f := &File{Path: path}
	defer f.catch(&err)
	require(size >= int64(len(magic)+trailerBytes), "it is too short")
	tail := make([]byte, min(size, usualFooter))
	check(in.ReadAt(ctx, tail, size-int64(len(tail))))
	tail, trailer := tail[:len(tail)-trailerBytes], tail[len(tail)-trailerBytes:]
	if string(trailer[4:]) == encryptedMagic {
		f.refuse("an encrypted Parquet file")
	}
	require(string(trailer[4:]) == magic, "it does not end as a Parquet file does")
	f.FooterBytes = int(binary.LittleEndian.Uint32(trailer))
	f.dataEnd = size - trailerBytes - int64(f.FooterBytes)
	require(f.dataEnd >= int64(len(magic)), "its footer is longer than the file")
	if f.FooterBytes > len(tail) {
		check(budget.Afford(f.FooterBytes))
		tail = make([]byte, f.FooterBytes)
		check(in.ReadAt(ctx, tail, f.dataEnd))
	}
	footer := append([]byte(nil), tail[len(tail)-f.FooterBytes:]...) // The metadata refers to it.
	_, err = decodeThrift(footer, &f.meta, budget)
	require(err == nil, "its footer cannot be read")
	if f.meta.EncryptionAlgorithm.Value != nil {
		f.refuse("an encrypted Parquet file")
	}
	f.readSchema()
	f.readGroups()
	return f, nil
}

func (f *File) readGroups() {
	var rows int64
	for i := range f.meta.RowGroups {
		group := &f.meta.RowGroups[i]
		require(group.NumRows >= 0 && group.NumRows < 1<<40, "a row group has an impossible size")
		require(len(group.Columns) == len(f.leaves), "a row group has other columns than the schema")
		for j, leaf := range f.leaves {
			chunk := &group.Columns[j]
			if chunk.FilePath != "" {
				f.refuse("a Parquet file whose data is in other files")
			}
			values := chunk.MetaData.NumValues
			require(chunk.MetaData.Type == leaf.physical, "a column has another type than the schema gives it")
			require(values == group.NumRows || values > group.NumRows && leaf.maxRepetition > 0,
				"a column and its row group differ in length")
		}
		f.Groups = append(f.Groups, int(group.NumRows))
		rows += group.NumRows
	}
	require(rows == f.meta.NumRows, "its row groups do not add up to its rows")
}

func (f *File) property(key string) string {
	for _, pair := range f.meta.KeyValueMetadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}

// Summary is what the footer says of a column in a row group.
type Summary struct {
	// Low and High are nil, or have one row: no value lies beyond them, except NaN.
	Low, High *vector.Vector
	// Nulls and Distinct are 0 if they are not known.
	Nulls, Distinct int64
	// Bytes is the size before compression.
	Bytes int64
}

// Summary describes a column in a row group.
func (f *File) Summary(group, column int) Summary {
	leaf := f.Columns[column].root.leaf
	if leaf == nil {
		return Summary{}
	}
	chunk := &f.meta.RowGroups[group].Columns[leaf.index].MetaData
	stats := &chunk.Statistics
	s := Summary{Nulls: stats.NullCount, Distinct: stats.DistinctCount, Bytes: chunk.TotalUncompressedSize}
	low, high := stats.MinValue, stats.MaxValue
	// The older fields were always compared as signed, which is right for signed integers only.
	if low == nil && high == nil && leaf.order == signedOrder {
		low, high = stats.Min, stats.Max
	}
	// The C++ library compared decimals of bytes wrongly, until it took Arrow's name.
	unreliable := leaf.sqlType == types.Numeric && leaf.order != signedOrder &&
		strings.HasPrefix(f.meta.CreatedBy, "parquet-cpp version")
	if leaf.order != noOrder && !unreliable {
		s.Low, s.High = leaf.bound(low), leaf.bound(high)
	}
	return s
}
