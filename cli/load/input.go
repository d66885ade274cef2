package load

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/orieldb/oriel/internal/filestore"
)

const (
	stdinArgument = "-"
	bufferSize    = 256 << 10
)

// inputs are the files that the arguments stand for. Each can be read several times, so what comes from
// a pipe or an archive is first copied to a temporary file.
type inputs struct {
	ctx   context.Context
	stdin io.Reader
	list  []*input
	// notes tell of what was left out.
	notes []string
	// scratch is the folder of the temporary files, once there are any.
	scratch string

	// terminal is nil if there is none.
	terminal  io.Writer
	lastShown time.Time
}

// input is one file.
type input struct {
	all *inputs
	// name is for messages. inside is the path below the folder or the archive that was named, if any.
	name, inside string
	path         string
	info         fs.FileInfo
	format       format
	// decompress is nil unless the file is compressed.
	decompress decompressor
}

func newInputs(ctx context.Context, stdin io.Reader, status io.Writer) *inputs {
	all := &inputs{ctx: ctx, stdin: stdin, lastShown: time.Now()}
	if file, ok := status.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		all.terminal = status
	}
	return all
}

func (all *inputs) close() {
	all.clearProgress()
	_ = os.RemoveAll(all.scratch) // The system clears its temporary files in the end.
}

func (all *inputs) add(arguments []string) error {
	for _, argument := range arguments {
		if err := all.addArgument(argument); err != nil {
			if len(arguments) > 1 {
				return fmt.Errorf("%s: %w", argument, err)
			}
			return err
		}
	}
	if len(all.list) == 0 {
		return errors.New("it holds no file of data")
	}
	return nil
}

func (all *inputs) addArgument(argument string) error {
	in := &input{all: all, name: argument, path: argument}
	if argument == stdinArgument {
		return all.addCopy(in, all.stdin, 0)
	}
	info, err := os.Stat(argument)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return all.addFolder(argument, "")
	case info.Mode().IsRegular():
		return all.addFile(in, 0)
	}
	pipe, err := os.Open(argument)
	if err != nil {
		return err
	}
	defer closeRead(pipe)
	return all.addCopy(in, pipe, 0)
}

// closeRead closes what was only read, which cannot lose anything.
func closeRead(c io.Closer) { _ = c.Close() }

var documentation = regexp.MustCompile(`(?i)^(readme|licen[cs]e|notice|changelog)\b|\.(md|pdf|docx?|html?|png|jpe?g)$`)

// leavesOut reports whether a file in a folder or an archive is no part of the data.
func (all *inputs) leavesOut(inside string) bool {
	if slices.ContainsFunc(strings.Split(inside, "/"), filestore.IsAuxiliary) {
		base := path.Base(inside)
		if strings.HasPrefix(base, "_") && path.Ext(base) != "" {
			all.note("%q was left out, as its name starts with an underscore", inside)
		}
		return true
	}
	if documentation.MatchString(path.Base(inside)) {
		all.note("%q was left out, as it does not seem to be data", inside)
		return true
	}
	return false
}

func (all *inputs) note(format string, args ...any) {
	all.notes = append(all.notes, fmt.Sprintf(format, args...))
}

func (all *inputs) addFolder(top, folder string) error {
	children, err := os.ReadDir(filepath.Join(top, folder))
	if err != nil {
		return err
	}
	for _, child := range children {
		inside := path.Join(folder, child.Name())
		full := filepath.Join(top, inside)
		switch {
		case all.leavesOut(inside):
		case child.IsDir():
			err = all.addFolder(top, inside)
		default:
			err = all.addFile(&input{all: all, name: full, inside: inside, path: full}, 0)
			if err != nil {
				err = fmt.Errorf("%s: %w", inside, err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addCopy adds a temporary file with what r holds. depth counts the archives and compressions around it.
func (all *inputs) addCopy(in *input, r io.Reader, depth int) (err error) {
	const deepest = 3
	if depth > deepest {
		return errors.New("it has archives within archives; unpack it")
	}
	if all.scratch == "" {
		all.scratch, err = os.MkdirTemp("", "oriel-load-")
		if err != nil {
			return err
		}
	}
	file, err := os.CreateTemp(all.scratch, "")
	if err != nil {
		return err
	}
	// A read from a pipe or a terminal cannot be interrupted, so it is left behind.
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(file, r)
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-all.ctx.Done():
		err = all.ctx.Err()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	in.path, in.decompress = file.Name(), nil
	return all.addFile(in, depth)
}

func (all *inputs) addFile(in *input, depth int) (err error) {
	in.info, err = os.Stat(in.path)
	if err != nil {
		return err
	}
	if !in.info.Mode().IsRegular() {
		return errors.New("it is not a regular file")
	}
	if slices.ContainsFunc(all.list, func(other *input) bool { return os.SameFile(other.info, in.info) }) {
		return errors.New("it is named twice, and its rows would be doubled")
	}
	if err := in.identify(); err != nil {
		return err
	}
	switch {
	case in.format != textFormat && in.decompress != nil:
		r, err := in.open("Unpacking")
		if err != nil {
			return err
		}
		defer closeRead(r)
		return all.addCopy(in, r, depth+1)
	case in.format == zipFormat:
		return all.addArchive(in, depth)
	}
	all.list = append(all.list, in)
	return nil
}

func (all *inputs) addArchive(in *input, depth int) error {
	archive, err := zip.OpenReader(in.path)
	if err != nil {
		return fmt.Errorf("the zip archive is damaged or incomplete: %w", err)
	}
	defer closeRead(archive)
	for _, member := range archive.File {
		if member.Name == "xl/workbook.xml" {
			in.format, all.list = workbookFormat, append(all.list, in)
			return nil
		}
		if kind := otherArchives[member.Name]; kind != "" {
			return unsupported(kind)
		}
	}
	for _, member := range archive.File {
		if member.FileInfo().IsDir() || all.leavesOut(member.Name) {
			continue
		}
		if err := all.addMember(in, member, depth); err != nil {
			return fmt.Errorf("%q: %w", member.Name, err)
		}
	}
	return nil
}

func (all *inputs) addMember(archive *input, member *zip.File, depth int) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return errors.New("it is encrypted")
	}
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer closeRead(r)
	inside := path.Join(path.Dir(archive.inside), member.Name)
	return all.addCopy(&input{all: all, name: archive.name + "/" + member.Name, inside: inside}, r, depth+1)
}

// locate names the file in an error, if there are several.
func (in *input) locate(err error) error {
	if err == nil || len(in.all.list) == 1 {
		return err
	}
	return fmt.Errorf("%q: %w", in.name, err)
}

var errChanged = errors.New("it changed while it was being read")

// checkUnchanged is for the end of the last reading, which relies on what the first found.
func (in *input) checkUnchanged() error {
	now, err := os.Stat(in.path)
	if err != nil || !os.SameFile(now, in.info) || now.Size() != in.info.Size() ||
		!now.ModTime().Equal(in.info.ModTime()) {
		return errChanged
	}
	return nil
}

// fileReader is one reading of a file. It shows how far it is, and stops when the command is interrupted.
type fileReader struct {
	in       *input
	file     *os.File
	activity string
	done     int64
}

func (r *fileReader) Read(p []byte) (int, error) {
	if err := r.in.all.ctx.Err(); err != nil {
		return 0, err
	}
	r.in.all.showProgress(r.activity, r.done, r.in.info.Size())
	n, err := r.file.Read(p)
	r.done += int64(n)
	return n, err
}

// stream is a reader, and what to close after it.
type stream struct {
	io.Reader
	closers []io.Closer
}

func (s *stream) Close() error {
	for _, c := range s.closers {
		closeRead(c)
	}
	return nil
}

// open starts a reading of the file, without its compression.
func (in *input) open(activity string) (*stream, error) {
	file, err := os.Open(in.path)
	if err != nil {
		return nil, err
	}
	s := &stream{Reader: &fileReader{in: in, file: file, activity: activity}, closers: []io.Closer{file}}
	if in.decompress == nil {
		return s, nil
	}
	plain, err := in.decompress(s.Reader)
	if err != nil {
		closeRead(s)
		return nil, err
	}
	return &stream{Reader: plain, closers: []io.Closer{plain, file}}, nil
}

func (all *inputs) showProgress(activity string, done, total int64) {
	if all.terminal != nil && time.Since(all.lastShown) > 200*time.Millisecond {
		all.lastShown = time.Now()
		fmt.Fprintf(all.terminal, "\r\x1b[K%s %d%%", activity, 100*done/max(total, 1))
	}
}

func (all *inputs) clearProgress() {
	if all.terminal != nil {
		fmt.Fprint(all.terminal, "\r\x1b[K")
	}
}
