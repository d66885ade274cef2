package filestore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/orieldb/oriel/sql/pgerr"
)

const s3Scheme = "s3://"

// bucket is a root in an object store.
type bucket struct {
	client       minio.Core
	name, prefix string
}

// newBucket gives the client static keys, an endpoint and a region, so that it looks nothing up.
func newBucket(location string, getenv func(string) string) (*bucket, error) {
	b := new(bucket)
	b.name, b.prefix, _ = strings.Cut(strings.TrimSuffix(strings.TrimPrefix(location, s3Scheme), "/"), "/")
	if err := s3utils.CheckValidBucketName(b.name); err != nil {
		return nil, err
	}
	if !isPlainKey(b.prefix) {
		return nil, errors.New(`a prefix cannot have "." or ".." in it`)
	}
	endpoint, err := url.Parse(cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL")))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("set AWS_ENDPOINT_URL to the store's address, as http://HOST:PORT or https://HOST")
	}
	key, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")
	if key == "" || secret == "" {
		return nil, errors.New("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	b.client.Client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(key, secret, getenv("AWS_SESSION_TOKEN")),
		Secure: endpoint.Scheme == "https",
		Region: cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), "us-east-1"),
		// The client would not repeat a response that breaks off, so all repeating is left to request.
		MaxRetries: 1,
	})
	return b, err
}

// isPlainKey refuses what a store, or a proxy before it, might take for a step out of the prefix.
func isPlainKey(key string) bool {
	return key == "" || key != "." && fs.ValidPath(key) && !slices.Contains(strings.Split(key, `\`), "..")
}

func (b *bucket) key(name string) string { return path.Join(b.prefix, name) }

func (b *bucket) path(name string) string { return s3Scheme + path.Join(b.name, b.prefix, name) }

func (b *bucket) contains(location string) (string, bool) {
	name, ok := below(b.path(""), location)
	return name, ok && isPlainKey(name)
}

const (
	attempts   = 5
	firstPause = 100 * time.Millisecond
	// patience is how long a request may take, besides a second for each slowestBytes that it moves.
	patience     = 30 * time.Second
	slowestBytes = 256 << 10
)

var errOtherVersion = minio.ErrorResponse{StatusCode: http.StatusPreconditionFailed}

// request calls try until it succeeds, is refused for good, or has failed several times. The error
// is the cause of ctx, or else the last one of try.
func request(ctx context.Context, size int, try func(context.Context) error) error {
	for attempt := 1; ; attempt++ {
		limited, cancel := context.WithTimeout(ctx, patience+time.Duration(size/slowestBytes)*time.Second)
		err := try(limited)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil && (attempt == attempts || !mayPass(err)) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(firstPause << (attempt - 1)):
		}
	}
}

func mayPass(err error) bool {
	response := minio.ToErrorResponse(err)
	status := response.StatusCode
	return status < 300 || status >= 500 || status == http.StatusRequestTimeout ||
		status == http.StatusTooManyRequests || response.Code == "RequestTimeout"
}

// explain turns the error of a request into one for the user.
func (b *bucket) explain(ctx context.Context, verb, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	failure := pgerr.From(failed(verb, b.path(name), err))
	switch minio.ToErrorResponse(err).StatusCode {
	case http.StatusForbidden, http.StatusUnauthorized:
		failure.Code = pgerr.InsufficientPrivilege
	case http.StatusNotFound:
		failure.Code = pgerr.UndefinedFile
	}
	return failure
}

func (b *bucket) entry(name string, object minio.ObjectInfo) Entry {
	return Entry{Path: b.path(name), Name: name, Size: object.Size, Version: strings.Trim(object.ETag, `"`)}
}

func (b *bucket) list(ctx context.Context, pattern, within glob) ([]Entry, error) {
	name, rest := pattern.fixed()
	if !isPlainKey(name) || !strings.HasPrefix(b.key(name), b.prefix) {
		return nil, denied(b.path(name), outsideRoots)
	}
	if len(rest) == 0 && name != "" {
		var object minio.ObjectInfo
		err := request(ctx, 0, func(ctx context.Context) (err error) {
			object, err = b.client.StatObject(ctx, b.name, b.key(name), minio.StatObjectOptions{})
			return err
		})
		if err == nil {
			return []Entry{b.entry(name, object)}, nil
		}
		if minio.ToErrorResponse(err).StatusCode != http.StatusNotFound {
			return nil, b.explain(ctx, "open", name, err)
		}
	}
	if len(rest) == 0 {
		rest = within
	}
	if len(rest) == 0 {
		return nil, nil
	}
	return b.listMatches(ctx, name, rest)
}

func (b *bucket) listMatches(ctx context.Context, folder string, pattern glob) (entries []Entry, err error) {
	var unfinished []string
	err = b.eachObject(ctx, folder, len(pattern) > 1, func(inside string, object minio.ObjectInfo) bool {
		switch name := path.Join(folder, inside); {
		case !isPlainKey(inside) || inside == "": // It stands for a folder.
		case path.Base(inside) == unfinishedMark:
			unfinished = append(unfinished, path.Dir(name))
		case pattern.matches(strings.Split(inside, "/")):
			entries = append(entries, b.entry(name, object))
		}
		return true
	})
	for _, dir := range unfinished {
		if slices.ContainsFunc(entries, func(e Entry) bool { return strings.HasPrefix(e.Name, dir+"/") }) {
			return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `folder "%s" is not complete`, b.path(dir)).
				WithHint("A COPY is writing it, or stopped while it did. In that case, remove it.")
		}
	}
	return entries, err
}

// eachObject visits the objects in a folder, by their names within it, until visit returns false.
// After a failure it goes on from the last that it saw.
func (b *bucket) eachObject(
	ctx context.Context, folder string, deep bool, visit func(string, minio.ObjectInfo) bool,
) error {
	const objectsPerRequest = 10_000 // So that the limit on time is not one on the whole listing.
	options := minio.ListObjectsOptions{Prefix: strings.TrimPrefix(b.key(folder)+"/", "/"), Recursive: deep}
	for more := true; more; {
		err := request(ctx, 0, func(ctx context.Context) error {
			count := 0
			for object := range b.client.ListObjectsIter(ctx, b.name, options) {
				if object.Err != nil {
					return object.Err
				}
				inside, ok := strings.CutPrefix(object.Key, options.Prefix)
				if !ok || strings.HasSuffix(object.Key, "/") {
					continue
				}
				options.StartAfter = object.Key
				if !visit(inside, object) {
					break
				}
				count++
				if count == objectsPerRequest {
					return nil
				}
			}
			more = ctx.Err() != nil // The client ends a listing in silence then.
			return ctx.Err()
		})
		if err != nil {
			return b.explain(ctx, "list", folder, err)
		}
	}
	return nil
}

func (b *bucket) open(entry Entry) (Reader, error) { return objectReader{b, entry}, nil }

type objectReader struct {
	bucket *bucket
	entry  Entry
}

func (r objectReader) ReadAt(ctx context.Context, p []byte, offset int64) error {
	if len(p) == 0 {
		return nil
	}
	err := request(ctx, len(p), func(ctx context.Context) error { return r.get(ctx, p, offset) })
	switch minio.ToErrorResponse(err).StatusCode {
	case http.StatusPreconditionFailed, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable:
		return changed(r.entry.Path)
	}
	return r.bucket.explain(ctx, "read", r.entry.Name, err)
}

// get checks the answer too, as some stores ignore If-Match or Range.
func (r objectReader) get(ctx context.Context, p []byte, offset int64) error {
	var options minio.GetObjectOptions
	err := errors.Join(options.SetMatchETag(r.entry.Version), options.SetRange(offset, offset+int64(len(p))-1))
	if err != nil {
		return err
	}
	body, object, _, err := r.bucket.client.GetObject(ctx, r.bucket.name, r.bucket.key(r.entry.Name), options)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if strings.Trim(object.ETag, `"`) != r.entry.Version {
		return errOtherVersion
	}
	if object.Size != int64(len(p)) {
		return fmt.Errorf("the store sent %d bytes where %d were asked for", object.Size, len(p))
	}
	_, err = io.ReadFull(body, p)
	return err
}

func (objectReader) Remote() bool { return true }

func (objectReader) Close() {}
