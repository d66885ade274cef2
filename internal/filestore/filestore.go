// Package filestore lists, reads and writes the files that SQL may reach: those under some local folders
// and S3 prefixes, its roots. It is a part of the server, not an API.
//
// Listing is apart from reading. An Entry is plain data that names one version of a file, and any process
// with the same roots can open it. A read of any other version fails.
package filestore

import (
	"context"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Entry is a file as a listing found it.
type Entry struct {
	// Path is absolute, or an s3:// address. Name is the end of it, below the root.
	Path, Name string
	Size       int64
	// Version changes whenever the contents do.
	Version string
}

// Reader reads one version of a file.
type Reader interface {
	// ReadAt fills p, or fails with an error that names the file.
	ReadAt(ctx context.Context, p []byte, offset int64) error
	// Remote says that a read takes long to start, so that a few large ones are best.
	Remote() bool
	Close()
}

// Output is one file, or a folder of them, that is being written. Nothing of it shows before Commit.
type Output interface {
	// Create starts a file, by its path within the folder, or by "" if the output is one file.
	// It must be closed before the next is started.
	Create(name string) (io.WriteCloser, error)
	Commit() error
	// Discard removes what was written, unless it was committed.
	Discard()
}

// root is a folder or a prefix. Its methods take names below it, which have no "." or ".." in them.
type root interface {
	// contains returns the name of a clean absolute path, or of an address, that lies under the root.
	contains(location string) (name string, ok bool)
	// path is the inverse of contains.
	path(name string) string
	// list returns the files that match. If the pattern names a folder, they are those that match within.
	list(ctx context.Context, pattern, within glob) ([]Entry, error)
	open(entry Entry) (Reader, error)
	create(ctx context.Context, name string, folder bool) (Output, error)
}

// Store is the set of roots.
type Store struct{ roots []root }

// Config describes a store.
type Config struct {
	// Roots are folders, and addresses such as s3://bucket/prefix.
	Roots []string
	// Private is a folder that cannot be reached even if it is under a root. It must exist.
	Private string
	// Getenv gives the endpoint and the keys for S3.
	Getenv func(name string) string
}

// New checks the roots. It makes no request of S3.
func New(config Config) (*Store, error) {
	s := new(Store)
	disk := new(disk)
	for _, location := range config.Roots {
		var r root
		var err error
		switch {
		case strings.HasPrefix(location, s3Scheme):
			r, err = newBucket(location, config.Getenv)
		case strings.Contains(location, "://"):
			err = fmt.Errorf("it is neither a folder nor an %s address", s3Scheme)
		default:
			r, err = disk.add(location, config.Private)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot use --files %s: %w", location, err)
		}
		s.roots = append(s.roots, r)
	}
	return s, nil
}

// Roots returns the absolute paths and the addresses of the roots.
func (s *Store) Roots() (roots []string) {
	for _, r := range s.roots {
		roots = append(roots, r.path(""))
	}
	return roots
}

// IsEmpty reports whether nothing at all can be reached.
func (s *Store) IsEmpty() bool { return len(s.roots) == 0 }

// locate finds the root of a path. A relative path starts at the working directory if that leads
// under a root, and otherwise at the first root.
func (s *Store) locate(location string) (root, string, error) {
	if s.IsEmpty() {
		return nil, "", denied(location, "The server was started without --files.")
	}
	if location == "" {
		return nil, "", pgerr.New(pgerr.InvalidName, "the path of a file cannot be empty")
	}
	remote := strings.Contains(location, "://")
	full := strings.TrimSuffix(location, "/")
	if !remote {
		var err error
		full, err = filepath.Abs(location)
		if err != nil {
			return nil, "", failed("open", location, err)
		}
	}
	for _, r := range s.roots {
		if name, ok := r.contains(full); ok {
			return r, name, nil
		}
	}
	if !remote && filepath.IsLocal(location) {
		return s.roots[0], strings.TrimPrefix(path.Clean("/"+location), "/"), nil
	}
	return nil, "", denied(location, outsideRoots)
}

// List returns the files that match any of some patterns: those of each pattern in the order of their
// paths, and none twice. A pattern that names a folder stands for the Parquet files below it. One that
// matches nothing is an error.
func (s *Store) List(ctx context.Context, patterns []string) ([]Entry, error) {
	var all []Entry
	seen := map[string]bool{}
	for _, pattern := range patterns {
		r, name, err := s.locate(pattern)
		if err != nil {
			return nil, err
		}
		parsed, err := parseGlob(name)
		if err != nil {
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid file pattern "%s"`, pattern)
		}
		entries, err := r.list(ctx, parsed, glob{anyDepth, "*.parquet"})
		if err != nil {
			return nil, err
		}
		if len(entries) == 0 {
			return nil, pgerr.New(pgerr.UndefinedFile, `no file matches "%s"`, pattern)
		}
		slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
		for _, entry := range entries {
			if !seen[entry.Path] {
				seen[entry.Path] = true
				all = append(all, entry)
			}
		}
	}
	return all, nil
}

// Stat returns the one file that has a path, in which no character is special.
func (s *Store) Stat(ctx context.Context, location string) (Entry, error) {
	r, name, err := s.locate(location)
	if err != nil {
		return Entry{}, err
	}
	entries, err := r.list(ctx, literalGlob(name), nil)
	if err != nil {
		return Entry{}, err
	}
	if len(entries) == 0 {
		return Entry{}, pgerr.New(pgerr.UndefinedFile,
			`could not open file "%s" for reading: No such file or directory`, location)
	}
	return entries[0], nil
}

// Open opens a file that was listed.
func (s *Store) Open(entry Entry) (Reader, error) {
	r, name, err := s.locate(entry.Path)
	if err != nil {
		return nil, err
	}
	entry.Name = name
	return r.open(entry)
}

// Create starts a file, which replaces any of that name, or a folder, which must be new or empty.
func (s *Store) Create(ctx context.Context, location string, folder bool) (Output, error) {
	r, name, err := s.locate(location)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, pgerr.New(pgerr.WrongObjectType, `cannot replace "%s", which --files names`, location).
			WithHint("Write to a path below it.")
	}
	return r.create(ctx, name, folder)
}

const outsideRoots = "It is not under any folder or prefix that --files names."

func denied(location, reason string) error {
	return pgerr.New(pgerr.InsufficientPrivilege, `permission denied for file "%s"`, location).WithDetail("%s", reason)
}

func failed(verb, location string, cause error) error {
	return pgerr.New(pgerr.IOError, `could not %s file "%s": %v`, verb, location, cause)
}

func changed(location string) error {
	return pgerr.New(pgerr.IOError, `file "%s" changed while it was being read`, location).
		WithHint("Run the statement again.")
}

func notEmpty(location string) error {
	return pgerr.New(pgerr.DuplicateFile, `"%s" already exists, and is not an empty folder`, location)
}
