package engine

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/sql/pgerr"
)

// This file connects a COPY to its other end: the client, or a file under --files.

// copyOptions checks that a COPY may reach its file, if it names one, and returns its options.
func (r *run) copyOptions(stmt *pg.CopyStmt) (*copyformat.Options, error) {
	list := stmt.Options
	if stmt.IsProgram {
		return nil, pgerr.Unsupported("COPY with a program on the server").
			WithHint(`Use STDIN or STDOUT, psql's \copy, or oriel load.`)
	}
	if stmt.Filename != "" {
		if r.session.engine.files.IsEmpty() {
			return nil, pgerr.Unsupported("COPY with a file on a server that has no --files").
				WithHint(`Use STDIN or STDOUT, psql's \copy, or oriel load.`)
		}
		needed, action := catalog.WriteServerFiles, "COPY to a file"
		if stmt.IsFrom {
			needed, action = catalog.ReadServerFiles, "COPY from a file"
		}
		objects := r.snapshot().Catalog
		if err := objects.RequireFiles(objects.CurrentRole(), needed, action); err != nil {
			return nil, err
		}
		hasFormat := slices.ContainsFunc(list, func(n *pg.Node) bool { return n.GetDefElem().Defname == "format" })
		if !hasFormat && strings.HasSuffix(strings.ToLower(stmt.Filename), ".parquet") {
			list = append(slices.Clip(list), pg.MakeSimpleDefElemNode("format", pg.MakeStrNode("parquet"), -1))
		}
	}
	options, err := copyformat.ParseOptions(list, stmt.IsFrom, r.settings.Charset)
	if err != nil {
		return nil, err
	}
	if options.Parquet.Partition != nil && stmt.Filename == "" {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "COPY PARTITION_BY needs the path of a folder, and not STDOUT")
	}
	options.File = stmt.Filename
	return options, nil
}

// copyOutput returns where a COPY TO writes. For the client, each write is a message.
func (r *run) copyOutput(options *copyformat.Options, columns int) (filestore.Output, error) {
	if options.File == "" {
		return &clientOutput{run: r, binary: options.IsBinary(), columns: columns}, nil
	}
	return r.session.engine.files.Create(r.query.Context, options.File, options.Parquet.Partition != nil)
}

type clientOutput struct {
	run     *run
	binary  bool
	columns int
}

func (o *clientOutput) Create(string) (io.WriteCloser, error) {
	return o.run.session.client.CopyOut(o.run.query.Context, o.binary, o.columns), nil
}

func (*clientOutput) Commit() error { return nil }

func (*clientOutput) Discard() {}

// rowOutput starts the one file of an output, for writes of a row each.
func rowOutput(output filestore.Output) (io.WriteCloser, error) {
	out, err := output.Create("")
	if _, direct := output.(*clientOutput); direct || err != nil {
		return out, err
	}
	return bufferedFile{bufio.NewWriterSize(out, 256<<10), out}, nil
}

type bufferedFile struct {
	*bufio.Writer
	file io.Closer
}

func (f bufferedFile) Close() error {
	if err := f.Flush(); err != nil {
		return err
	}
	return f.file.Close()
}

// copyInput returns the data of a COPY FROM, and a function that ends the reading.
func (r *run) copyInput(options *copyformat.Options, columns int) (_ io.Reader, done func(), err error) {
	ctx, files := r.query.Context, r.session.engine.files
	if options.File == "" {
		in, err := r.session.client.CopyIn(ctx, options.IsBinary(), columns)
		return in, func() {}, err
	}
	entry, err := files.Stat(ctx, options.File)
	if err != nil {
		return nil, nil, err
	}
	file, err := files.Open(entry)
	if err != nil {
		return nil, nil, err
	}
	const mostAtOnce = 2 << 20
	whole := io.NewSectionReader(fileSections{ctx, file}, 0, entry.Size)
	return bufio.NewReaderSize(whole, int(min(entry.Size, mostAtOnce))), file.Close, nil
}

// fileSections is an io.ReaderAt, for reads that stay within the file.
type fileSections struct {
	ctx  context.Context
	file filestore.Reader
}

func (s fileSections) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.file.ReadAt(s.ctx, p, offset); err != nil {
		return 0, err
	}
	return len(p), nil
}
