package filestore

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/orieldb/oriel/sql/pgerr"
)

var minioProgram = flag.String("minio", "",
	"the MinIO server to start on loopback and test against, in place of a mock")

const testKey, testSecret = "testkey", "testsecret"

// mockStore is as much of S3 as this package uses, for one bucket. It checks no signature.
type mockStore struct {
	mu               sync.Mutex
	objects, uploads map[string][]byte
}

func etagOf(data []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(data)) }

func (m *mockStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key, query := strings.TrimPrefix(r.URL.Path, "/lake/"), r.URL.Query()
	body, _ := io.ReadAll(r.Body)
	data, exists := m.objects[key]
	switch {
	case query.Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult>")
		for _, key := range slices.Sorted(maps.Keys(m.objects)) {
			if data := m.objects[key]; strings.HasPrefix(key, query.Get("prefix")) {
				fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag></Contents>", key, len(data),
					etagOf(data))
			}
		}
		fmt.Fprint(w, "</ListBucketResult>")
	case query.Has("uploads"):
		m.uploads[key] = nil
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
	case query.Has("partNumber"):
		m.uploads[key] = append(m.uploads[key], body...)
	case r.Method == http.MethodPost:
		m.objects[key] = m.uploads[key]
		fmt.Fprint(w, "<CompleteMultipartUploadResult><Bucket>lake</Bucket></CompleteMultipartUploadResult>")
	case r.Method == http.MethodDelete:
		if !query.Has("uploadId") {
			delete(m.objects, key)
		}
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodPut:
		m.objects[key] = body
	case exists:
		w.Header().Set("ETag", etagOf(data))
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(data))
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func startMinIO(t *testing.T) http.Handler {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address, dir := listener.Addr().String(), t.TempDir()
	must(t, listener.Close())
	process := exec.Command(*minioProgram, "server", "--quiet", "--address", address, "--certs-dir", dir+"/certs",
		dir+"/data")
	process.Env = append(os.Environ(), "MINIO_UPDATE=off", "MINIO_CALLHOME_ENABLE=off", "MINIO_BROWSER=off",
		"MINIO_ROOT_USER="+testKey, "MINIO_ROOT_PASSWORD="+testSecret)
	must(t, process.Start())
	t.Cleanup(func() { _, _ = process.Process.Kill(), process.Wait() })
	b, err := newBucket("s3://lake", environment("http://"+address, testSecret))
	must(t, err)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := b.client.MakeBucket(t.Context(), "lake", minio.MakeBucketOptions{})
		if err == nil {
			return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func environment(endpoint, secret string) func(string) string {
	values := map[string]string{"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": testKey,
		"AWS_SECRET_ACCESS_KEY": secret}
	return func(name string) string { return values[name] }
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// fault may answer a request in the store's place, or change it.
type fault func(w http.ResponseWriter, r *http.Request) (answered bool)

// testBucket is a store behind a proxy that can be made to fail.
type testBucket struct {
	*Store
	t        *testing.T
	endpoint string
	fault    atomic.Pointer[fault]
}

func newTestBucket(t *testing.T) *testBucket {
	var store http.Handler = &mockStore{objects: map[string][]byte{}, uploads: map[string][]byte{}}
	if *minioProgram != "" {
		store = startMinIO(t)
	}
	b := &testBucket{t: t}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := b.fault.Load(); f == nil || !(*f)(w, r) {
			store.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	var err error
	b.endpoint = proxy.URL
	b.Store, err = New(Config{Roots: []string{"s3://lake/in/"}, Getenv: environment(proxy.URL, testSecret)})
	must(t, err)
	return b
}

// StartStore is for the tests that go through a server. It puts the store's address and keys in the environment.
func StartStore(t *testing.T) {
	getenv := environment(newTestBucket(t).endpoint, testSecret)
	for _, name := range []string{
		"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
		"AWS_REGION",
	} {
		t.Setenv(name, getenv(name))
	}
}

func (b *testBucket) fail(f fault) { b.fault.Store(&f) }

// write makes a file, or a folder if there are names, with the same contents in each.
func (b *testBucket) write(location, contents string, names ...string) error {
	out, err := b.Create(b.t.Context(), location, names != nil)
	if err != nil {
		return err
	}
	defer out.Discard()
	if names == nil {
		names = []string{""}
	}
	for _, name := range names {
		file, err := out.Create(name)
		must(b.t, err)
		for piece := range slices.Chunk([]byte(contents), 1<<20) {
			_, err = file.Write(piece)
			must(b.t, err)
		}
		must(b.t, file.Close())
	}
	return out.Commit()
}

func (b *testBucket) names(pattern string) string {
	entries, err := b.List(b.t.Context(), []string{pattern})
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return strings.Join(names, " ")
}

func (b *testBucket) read(ctx context.Context, entry Entry, offset int64) string {
	file, err := b.Open(entry)
	must(b.t, err)
	defer file.Close()
	data := make([]byte, 3)
	if err := file.ReadAt(ctx, data, offset); err != nil {
		return err.Error()
	}
	return string(data)
}

func TestS3(t *testing.T) {
	b := newTestBucket(t)
	must(t, b.write("s3://lake/in/a.parquet", "0123456789"),
		b.write("large", strings.Repeat("x", partBytes+1<<20)+"end"),
		b.write("set", "x", "k=a%2Fb c/1.parquet", "k=2/1.parquet", "_temporary/1.parquet"))
	for pattern, want := range map[string]string{
		"s3://lake/in/*.parquet": "a.parquet", "set/": "set/k=2/1.parquet set/k=a%2Fb c/1.parquet", "l?rge": "large",
		"**/k=2/*": "set/k=2/1.parquet", "se": "58P01", "s3://lake/inside/a": "42501", "s3://lake/in/../a": "42501",
		"s3://other/in/a": "42501", "../a": "42501", `s3://lake/in/\.\./*`: "42501", "s3://lake/*": "42501",
	} {
		if got := b.names(pattern); got != want {
			t.Errorf("%s matches %q, want %q", pattern, got, want)
		}
	}
	large, err := b.Stat(t.Context(), "large")
	must(t, err)
	if got := b.read(t.Context(), large, large.Size-3); got != "end" {
		t.Errorf("a file of several parts ends with %q", got)
	}
	if err := b.write("set", "x", "b"); !pgerr.Is(err, pgerr.DuplicateFile) {
		t.Errorf("writing over a folder gave %v", err)
	}
	t.Run("reads", func(t *testing.T) { testFailingReads(t, b) })
	t.Run("writes", func(t *testing.T) { testFailingWrites(t, b) })
	if *minioProgram != "" {
		b.Store, err = New(Config{Roots: []string{"s3://lake/in"}, Getenv: environment(b.endpoint, "wrongsecret")})
		if got := b.names("*"); err != nil || got != "42501" {
			t.Errorf("a wrong key gave %q, %v", got, err)
		}
	}
}

func testFailingReads(t *testing.T, b *testBucket) {
	defer b.fault.Store(nil)
	entry, err := b.Stat(t.Context(), "a.parquet")
	must(t, err)
	want := func(ctx context.Context, words string) {
		t.Helper()
		if got := b.read(ctx, entry, 4); !strings.Contains(got, words) {
			t.Errorf("got %q, want %q", got, words)
		}
	}
	var requests atomic.Int32
	b.fail(func(w http.ResponseWriter, _ *http.Request) bool {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2: // The body breaks off.
			w.Header().Set("Content-Length", "3")
			w.Header().Set("ETag", `"`+entry.Version+`"`)
			w.Header().Set("Last-Modified", time.Unix(1, 0).UTC().Format(http.TimeFormat))
			fmt.Fprint(w, "4")
		default:
			return false
		}
		return true
	})
	want(t.Context(), "456")
	// A real store would refuse a request that has lost a header which was signed.
	ignoring := func(header, words string) {
		if *minioProgram == "" {
			b.fail(func(_ http.ResponseWriter, r *http.Request) bool {
				r.Header.Del(header)
				return false
			})
			want(t.Context(), words)
		}
	}
	ignoring("Range", `could not read file "s3://lake/in/a.parquet": the store sent 10 bytes`)
	b.fail(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	want(t.Context(), `could not read file "s3://lake/in/a.parquet"`)
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("cancelled by the user"))
	want(ctx, "cancelled by the user")
	b.fault.Store(nil)
	must(t, b.write("a.parquet", "9876543210"))
	want(t.Context(), `"s3://lake/in/a.parquet" changed`)
	ignoring("If-Match", `"s3://lake/in/a.parquet" changed`)
}

func testFailingWrites(t *testing.T, b *testBucket) {
	defer b.fault.Store(nil)
	// The last file of a folder cannot be completed. In the second case, nor can the first be removed.
	for folder, want := range map[string]string{"undone": "58P01", "stuck": "55000"} {
		b.fail(func(w http.ResponseWriter, r *http.Request) bool {
			refused := r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.HasSuffix(r.URL.Path,
				"2.parquet") ||
				r.Method == http.MethodDelete && folder == "stuck"
			if refused {
				w.WriteHeader(http.StatusForbidden)
			}
			return refused
		})
		err := b.write(folder, "x", "1.parquet", "2.parquet")
		if got := b.names(folder); !pgerr.Is(err, pgerr.InsufficientPrivilege) || got != want {
			t.Errorf("%s: the write gave %v, and a listing %q", folder, err, got)
		}
	}
}

func TestS3NeedsAnEndpointAndKeys(t *testing.T) {
	for _, c := range [][4]string{
		{"s3://lake", "", testSecret, "AWS_ENDPOINT_URL"},
		{"s3://lake", "http://127.0.0.1:1", "", "AWS_SECRET_ACCESS_KEY"},
		{"s3://", "", "", "Bucket name"}, {"s3://lake/a/../b", "", "", "a prefix"},
	} {
		_, err := New(Config{Roots: []string{c[0]}, Getenv: environment(c[1], c[2])})
		if err == nil || !strings.Contains(err.Error(), c[3]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
