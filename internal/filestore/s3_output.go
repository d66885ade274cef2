package filestore

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"path"

	"github.com/minio/minio-go/v7"
)

// A store cannot show several objects at once. So each file is a multipart upload, and all are completed
// together at the end. Meanwhile a folder holds unfinishedMark, for which a listing refuses it.
const unfinishedMark = "_oriel_unfinished"

// partBytes is the size of the first parts. They grow, as an object has at most 10,000.
const partBytes = 8 << 20

type bucketOutput struct {
	*bucket
	ctx     context.Context
	target  string
	folder  bool
	uploads []*upload
	// pending has the bytes of the last upload that are not yet sent.
	pending           []byte
	marked, committed bool
}

type upload struct {
	key, id string
	parts   []minio.CompletePart
	// shown is set once the object may exist.
	shown bool
}

func (b *bucket) create(ctx context.Context, name string, folder bool) (Output, error) {
	o := &bucketOutput{bucket: b, ctx: ctx, target: name, folder: folder}
	if folder {
		if err := o.requireEmpty(); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *bucketOutput) requireEmpty() error {
	found := false
	err := o.eachObject(o.ctx, o.target, true, func(string, minio.ObjectInfo) bool {
		found = true
		return false
	})
	if found {
		return notEmpty(o.path(o.target))
	}
	return err
}

func (o *bucketOutput) request(size int, try func(context.Context) error) error {
	return o.explain(o.ctx, "write", o.target, request(o.ctx, size, try))
}

func (o *bucketOutput) Create(name string) (io.WriteCloser, error) {
	u := &upload{key: o.key(path.Join(o.target, name))}
	err := o.request(0, func(ctx context.Context) (err error) {
		u.id, err = o.client.NewMultipartUpload(ctx, o.name, u.key, minio.PutObjectOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	o.uploads = append(o.uploads, u)
	return o, nil
}

func (o *bucketOutput) current() *upload { return o.uploads[len(o.uploads)-1] }

func (o *bucketOutput) Write(p []byte) (int, error) {
	if len(o.pending) >= partBytes<<(len(o.current().parts)/2000) {
		if err := o.sendPart(); err != nil {
			return 0, err
		}
	}
	o.pending = append(o.pending, p...)
	return len(p), nil
}

func (o *bucketOutput) Close() error { return o.sendPart() }

func (o *bucketOutput) sendPart() error {
	u, data := o.current(), o.pending
	o.pending = data[:0]
	digest := md5.Sum(data)
	options := minio.PutObjectPartOptions{
		Md5Base64: base64.StdEncoding.EncodeToString(digest[:]), DisableContentSha256: true,
	}
	return o.request(len(data), func(ctx context.Context) error {
		number := len(u.parts) + 1
		part, err := o.client.PutObjectPart(ctx, o.name, u.key, u.id, number,
			bytes.NewReader(data), int64(len(data)), options)
		if err == nil {
			u.parts = append(u.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag})
		}
		return err
	})
}

func (o *bucketOutput) mark() string { return o.key(path.Join(o.target, unfinishedMark)) }

func (o *bucketOutput) Commit() error {
	if o.folder {
		if err := o.claim(); err != nil {
			return err
		}
	}
	for _, u := range o.uploads {
		u.shown = true
		err := o.request(partBytes*len(u.parts), func(ctx context.Context) error {
			_, err := o.client.CompleteMultipartUpload(ctx, o.name, u.key, u.id, u.parts, minio.PutObjectOptions{})
			return err
		})
		if err != nil {
			return err
		}
	}
	if o.folder {
		if err := o.remove(o.mark()); err != nil {
			return err
		}
	}
	o.committed = true
	return nil
}

// claim marks the folder, unless another writer has filled it meanwhile or is doing so.
func (o *bucketOutput) claim() error {
	if err := o.requireEmpty(); err != nil {
		return err
	}
	options := minio.PutObjectOptions{DisableContentSha256: true}
	options.SetMatchETagExcept("*")
	err := o.request(0, func(ctx context.Context) error {
		_, err := o.client.PutObject(ctx, o.name, o.mark(), bytes.NewReader(nil), 0, "", "", options)
		return err
	})
	o.marked = err == nil
	return err
}

func (o *bucketOutput) remove(key string) error {
	return o.request(0, func(ctx context.Context) error {
		return o.client.RemoveObject(ctx, o.name, key, minio.RemoveObjectOptions{})
	})
}

// Discard gives up at the first failure. What is left is then invisible, or in a marked folder.
func (o *bucketOutput) Discard() {
	if o.committed {
		return
	}
	var cancel context.CancelFunc
	o.ctx, cancel = context.WithTimeout(context.WithoutCancel(o.ctx), patience)
	defer cancel()
	for _, u := range o.uploads {
		err := o.client.AbortMultipartUpload(o.ctx, o.name, u.key, u.id)
		if u.shown && o.folder {
			err = o.remove(u.key)
		}
		if err != nil {
			return
		}
	}
	if o.marked {
		_ = o.remove(o.mark())
	}
}
