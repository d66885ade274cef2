// Package load is the command that puts files into a table. It is an ordinary client of the server.
// It is a part of the command line, not an API.
//
// It never misreads in silence. Where a reading is a guess, the report says so, and where two readings
// are likely, it stops and names the flag that decides.
//
// Arguments become inputs (input.go), each of a format (format.go). Parquet files have their types
// (parquet.go). Any other input is a sheet of records (sheet.go), which is read once to gather evidence
// on each column (pass.go, infer.go), from which a reading is chosen (decide.go), and again to be sent.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
)

// Command holds the arguments of oriel load.
type Command struct {
	Files []string `arg:"" name:"file" help:"CSV, TSV, xlsx, JSON or Parquet files, folders of them, or - for standard input."`
	Table string   `placeholder:"NAME" help:"Table to create, or to append to. The default comes from the file's name."`
	URL   string   `name:"url" placeholder:"URL" help:"Server to load into. The default is postgres://postgres@127.0.0.1:5454/postgres, as amended by PGHOST and the like."`

	Delimiter string `group:"Text files" placeholder:"CHAR" help:"Separator between fields: one character, tab, space or none."`
	Quotes    string `group:"Text files" enum:",double,backslash,single,none" default:"" placeholder:"STYLE" help:"double (\"a \"\"b\"\"\"), backslash (\"a \\\"b\\\"\"), single or none."`
	Comment   string `group:"Text files" placeholder:"TEXT" help:"Leave out the lines that start with this."`
	Encoding  string `group:"Text files" placeholder:"NAME" help:"Encoding, such as windows-1251 or shift_jis."`

	Sheet      string `group:"Layout" placeholder:"NAME" help:"Sheet of a workbook."`
	HeaderLine int    `group:"Layout" placeholder:"N" xor:"header" help:"Line that holds the column names."`
	NoHeader   bool   `group:"Layout" xor:"header" help:"The file has no column names."`
	DataLine   int    `group:"Layout" placeholder:"N" help:"Line on which the data starts."`
	SkipLast   *int   `group:"Layout" placeholder:"N" help:"Rows to leave out at the end, such as totals."`

	DateOrder    string   `group:"Values" enum:",dmy,mdy,ymd" default:"" placeholder:"dmy|mdy|ymd" help:"What comes first in 01/02/03."`
	CenturyStart int      `group:"Values" placeholder:"YEAR" help:"The first of the hundred years that a two-digit year can mean (default: 1970)."`
	Decimal      string   `group:"Values" enum:",point,comma" default:"" placeholder:"point|comma" help:"The decimal mark."`
	Null         []string `group:"Values" sep:"none" placeholder:"TEXT" help:"A further text that means NULL. Can be repeated."`
	Text         []string `group:"Values" sep:"none" placeholder:"COLUMN" help:"A column to keep as text. Can be repeated."`
}

// Run loads the files, until it is interrupted.
func (c *Command) Run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	debug.SetGCPercent(400) // Little is kept, so by default the collector would hardly ever rest.
	return c.Load(ctx, os.Stdin, os.Stdout, os.Stderr)
}

// Load loads the files and writes a report. If status is a terminal, it shows progress there.
func (c *Command) Load(ctx context.Context, stdin io.Reader, report, status io.Writer) error {
	err := c.load(ctx, stdin, report, status)
	switch {
	case err == nil:
		return nil
	case len(c.Files) != 1:
		return fmt.Errorf("nothing was loaded: %w", err)
	case c.Files[0] == stdinArgument:
		return fmt.Errorf("standard input was not loaded: %w", err)
	}
	return fmt.Errorf("%s was not loaded: %w", c.Files[0], err)
}

func (c *Command) load(ctx context.Context, stdin io.Reader, report, status io.Writer) error {
	if c.CenturyStart != 0 && (c.CenturyStart < 1000 || c.CenturyStart > 9900) {
		return errors.New("--century-start takes a year of four digits")
	}
	name, err := tableName(c.Table, c.Files)
	if err != nil {
		return err
	}
	inputs := newInputs(ctx, stdin, status)
	defer inputs.close()
	if err := inputs.add(c.Files); err != nil {
		return err
	}
	table, err := connect(ctx, c.URL, name)
	if err != nil {
		return err
	}
	defer table.close(ctx)

	src, err := c.examine(inputs, table)
	if err != nil {
		return err
	}
	rows, err := table.load(ctx, src)
	if err != nil {
		return err
	}
	inputs.clearProgress()
	return table.report(report, src, rows, inputs.notes)
}

func (c *Command) examine(inputs *inputs, table *table) (source, error) {
	isParquet := func(in *input) bool { return in.format == parquetFormat }
	if !slices.ContainsFunc(inputs.list, isParquet) {
		return survey(c, inputs, table)
	}
	for _, in := range inputs.list {
		if !isParquet(in) {
			return nil, in.locate(errors.New("it is not Parquet, as other files are; load each kind by itself"))
		}
	}
	return openParquet(c, inputs, table)
}

// source is some files whose columns are known.
type source interface {
	// describe says how they were understood.
	describe() string
	columns() []column
	// copyTo writes the rows as a COPY with copyOptions reads them.
	copyOptions() string
	copyTo(w io.Writer) error
}

type column struct {
	name, sqlType string
	// note tells of a decision that the user may want to check.
	note string
	// scale is the most decimals that an existing column keeps, if limited says that it has a limit.
	scale   int
	limited bool
}

const (
	textOptions = "FORMAT text"
	null        = `\N`
)

var escapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func appendEscaped[T string | []byte](dst []byte, text T) []byte {
	start := 0
	for i := range len(text) {
		if escape := escapes[text[i]]; escape != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', escape), i+1
		}
	}
	return append(dst, text[start:]...)
}

// count puts a number before a noun whose plural takes an s.
func count[T int | int64](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
