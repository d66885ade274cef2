package filestore

import (
	"context"
	"crypto/rand"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Folder is an Output of several files, some of which other processes can write. Each of those joins the
// folder's Share, writes, and hands its files over. Only the files that the first process adopts are committed.
type Folder interface {
	Output
	Share() Share
	// HandOver returns the files that were written, which are then no longer the caller's to discard.
	HandOver() []Unfinished
	Adopt(files []Unfinished) error
}

// Share names a folder that is being written. It is plain data.
type Share struct {
	// Location is the folder's path or address. Hidden is the name, beside it, under which a local one is written.
	Location, Hidden string
}

// Unfinished is a file that is written, and does not show yet. It is plain data.
type Unfinished struct {
	// Name is its path within the folder.
	Name string
	// Attempt is the ID of its multipart upload, or the name of the local folder that has it.
	Attempt string
	// Parts has the ETag of each part of the upload.
	Parts []string
}

// Join starts writing files for a folder that another process has created.
func (s *Store) Join(ctx context.Context, share Share) (Folder, error) {
	out, err := s.Create(ctx, share.Location, true)
	if err != nil {
		return nil, err
	}
	if local, ok := out.(*localOutput); ok {
		// It writes below the other's hidden folder, so that all goes with that, even if this process is killed.
		local.temporary = path.Join(path.Dir(local.final), share.Hidden, attemptsFolder, rand.Text())
	}
	return out.(Folder), nil
}

// attemptsFolder is no name of a key=value folder.
const attemptsFolder = ".attempts"

func (o *localOutput) Share() Share {
	return Share{Location: o.location, Hidden: path.Base(o.temporary)}
}

func (o *localOutput) HandOver() (files []Unfinished) {
	for _, name := range o.written {
		files = append(files, Unfinished{Name: name, Attempt: path.Base(o.temporary)})
	}
	o.handedOver = true
	return files
}

func (o *localOutput) Adopt(files []Unfinished) error {
	for _, f := range files {
		if err := checkUnfinished(f); err != nil {
			return err
		}
		name, err := o.makeFolders(f.Name)
		if err == nil {
			err = o.top.Rename(path.Join(o.temporary, attemptsFolder, f.Attempt, f.Name), name)
		}
		if err != nil {
			return o.check(err)
		}
	}
	return nil
}

func checkUnfinished(f Unfinished) error {
	if f.Name == "" || !isPlainKey(f.Name) {
		return pgerr.Internal(`a task has written "%s", which is outside its folder`, f.Name)
	}
	return nil
}

func (o *bucketOutput) Share() Share { return Share{Location: o.path(o.target)} }

func (o *bucketOutput) HandOver() (files []Unfinished) {
	for _, u := range o.uploads {
		f := Unfinished{Name: strings.TrimPrefix(u.key, o.key(o.target)+"/"), Attempt: u.id}
		for _, part := range u.parts {
			f.Parts = append(f.Parts, part.ETag)
		}
		files = append(files, f)
	}
	o.uploads = nil
	return files
}

func (o *bucketOutput) Adopt(files []Unfinished) error {
	for _, f := range files {
		if err := checkUnfinished(f); err != nil {
			return err
		}
		u := &upload{key: o.key(path.Join(o.target, f.Name)), id: f.Attempt}
		for i, tag := range f.Parts {
			u.parts = append(u.parts, minio.CompletePart{PartNumber: i + 1, ETag: tag})
		}
		o.uploads = append(o.uploads, u)
	}
	return nil
}
