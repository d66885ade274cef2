// Package load is the command that puts a CSV, TSV or Parquet file into a table. It is an ordinary
// client of the server. It is a part of the command line, not an API.
package load

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

// Command holds the arguments of oriel load.
type Command struct {
	File  string `arg:"" help:"CSV or TSV file, which may be gzipped, or Parquet file."`
	Table string `placeholder:"NAME" help:"Table to create, or to append to. The default comes from the file's name."`
	URL   string `name:"url" placeholder:"URL" help:"Server to load into. The default is postgres://postgres@127.0.0.1:5454/postgres, as amended by PGHOST and the like."`

	Delimiter  string   `group:"Text files" placeholder:"CHAR" help:"Separator between fields: one character, tab or none."`
	Encoding   string   `group:"Text files" placeholder:"NAME" help:"Encoding, such as windows-1251 or shift_jis."`
	HeaderLine int      `group:"Text files" placeholder:"N" xor:"header" help:"Line that holds the column names."`
	NoHeader   bool     `group:"Text files" xor:"header" help:"The file has no column names."`
	DataLine   int      `group:"Text files" placeholder:"N" help:"Line on which the data starts."`
	SkipLast   *int     `group:"Text files" placeholder:"N" help:"Rows to leave out at the end, such as totals."`
	DateOrder  string   `group:"Text files" enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"Whether 01/02/2024 has the day or the month first."`
	Decimal    string   `group:"Text files" enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark."`
	Null       []string `group:"Text files" sep:"none" placeholder:"TEXT" help:"A further text that means NULL. Can be repeated."`
	Text       []string `group:"Text files" sep:"none" placeholder:"COLUMN" help:"A column to keep as text. Can be repeated."`
}

// Run loads the file, until it is interrupted.
func (c *Command) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return c.Load(ctx, os.Stdout, os.Stderr)
}

// Load loads the file and writes a report. If status is a terminal, it shows progress there.
func (c *Command) Load(ctx context.Context, report, status io.Writer) error {
	if err := c.load(ctx, report, status); err != nil {
		return fmt.Errorf("%s was not loaded: %w", c.File, err)
	}
	return nil
}

func (c *Command) load(ctx context.Context, report, status io.Writer) error {
	in, err := openInput(ctx, c.File, status)
	if err != nil {
		return err
	}
	defer in.close()
	table, err := connect(ctx, c.URL, tableName(c.Table, c.File))
	if err != nil {
		return err
	}
	defer table.close(ctx)

	src, err := c.examine(in, table)
	if err != nil {
		return err
	}
	rows, err := table.load(ctx, src)
	if err != nil {
		return err
	}
	in.clearProgress()
	return table.report(report, src, rows)
}

func (c *Command) examine(in *input, table *table) (source, error) {
	if in.startsWith("PAR1") {
		return openParquet(in, table)
	}
	return surveyText(c, in, table)
}

// source is a file whose columns are known.
type source interface {
	// describe says how the file was understood.
	describe() string
	columns() []column
	// copyTo writes the rows in COPY's text format.
	copyTo(w io.Writer) error
}

type column struct {
	name, sqlType string
	// note tells of a decision that the user may want to check.
	note string
}

const null = `\N`

func appendEscaped(dst []byte, text string) []byte {
	for i := range len(text) {
		switch c := text[i]; c {
		case '\\':
			dst = append(dst, `\\`...)
		case '\t':
			dst = append(dst, `\t`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
