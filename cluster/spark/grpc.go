package spark

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Five calls of gRPC are all that is needed, and net/http can make them. Spark's own Go client cannot upload a file.

// connection is the way to a Spark Connect server.
type connection struct {
	http *http.Client
	// base is http://HOST:PORT, or https.
	base, host  string
	user, token string
}

const (
	defaultPort = "15002"
	dialTimeout = 10 * time.Second
	// pingAfter is the silence after which a connection is tested. A gRPC server hangs up on a client that
	// pings more often than once in five minutes, unless it was told otherwise.
	pingAfter = 6 * time.Minute
)

// newConnection reads a connection string. Its errors do not repeat that, as it may hold a token by mistake.
func newConnection(config Config) (*connection, error) {
	address, parameters, _ := strings.Cut(config.URL, ";")
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "sc" || parsed.Hostname() == "" || parsed.User != nil || len(parsed.Path) > 1 {
		return nil, errors.New("its address must have the form sc://HOST:PORT")
	}
	c := &connection{user: "oriel", token: config.Token}
	c.host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), defaultPort))
	secure := config.CAFile != ""
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		switch name, value, _ := strings.Cut(parameter, "="); {
		case name == "use_ssl" && (value == "true" || value == "false" && !secure):
			secure = value == "true"
		case name == "user_id":
			c.user = value
		case name == "token":
			return nil, errors.New("others may see its address, so put the token in ORIEL_SPARK_TOKEN")
		default:
			return nil, errors.New("its address can have only the parameters use_ssl=true and user_id=NAME")
		}
	}
	isLoopback := parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
	if c.token != "" && !secure && !isLoopback {
		return nil, errors.New("a token is sent to another host only over TLS: add /;use_ssl=true to the address")
	}
	transport, err := newTransport(secure, config.CAFile)
	c.base = "http://" + c.host
	if secure {
		c.base = "https://" + c.host
	}
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error {
		return http.ErrUseLastResponse
	}}
	return c, err
}

func newTransport(secure bool, caFile string) (*http.Transport, error) {
	t := &http.Transport{
		Protocols: new(http.Protocols), DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout, HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter},
		DisableCompression: true,
	}
	t.Protocols.SetHTTP2(secure)
	t.Protocols.SetUnencryptedHTTP2(!secure)
	if caFile == "" {
		return t, nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return nil, err
	}
	t.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	if !t.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s has no PEM certificate", caFile)
	}
	return t, nil
}

// status is a call's failure, with one of gRPC's codes.
type status struct {
	code    int
	message string
}

// The codes that are told apart.
const (
	unknown          = 2
	permissionDenied = 7
	unavailable      = 14
	unauthenticated  = 16
)

func (s *status) Error() string { return s.message }

func isUnreachable(err error) bool {
	s, ok := errors.AsType[*status](err)
	return ok && s.code == unavailable
}

// frameHeader is a byte that says whether a message is compressed, and its length.
const frameHeader = 5

// mostMessageBytes is far above what Spark sends at once.
const mostMessageBytes = 1 << 30

func frame(m message) *bytes.Reader {
	header := binary.BigEndian.AppendUint32([]byte{0}, uint32(len(m)))
	return bytes.NewReader(append(header, m...))
}

// call sends framed messages to a method, and passes on each that comes back, which is valid until receive returns.
func (c *connection) call(ctx context.Context, method string, frames io.Reader, receive func(message) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base+servicePath+method, frames)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/grpc")
	request.Header.Set("TE", "trailers")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return &status{unavailable, errors.Unwrap(err).Error()}
	}
	defer func() { _ = response.Body.Close() }()
	var m bytes.Buffer
	for response.StatusCode == http.StatusOK {
		var header [frameHeader]byte
		_, err := io.ReadFull(response.Body, header[:])
		if errors.Is(err, io.EOF) {
			break
		}
		length := int64(binary.BigEndian.Uint32(header[1:]))
		if err == nil && (header[0] != 0 || length > mostMessageBytes) {
			return &status{unknown, "its answer is not gRPC"}
		}
		m.Reset()
		if err == nil {
			_, err = io.CopyN(&m, response.Body, length)
		}
		if err != nil {
			return &status{unavailable, err.Error()}
		}
		if err := receive(m.Bytes()); err != nil {
			return err
		}
	}
	return statusOf(response)
}

// statusOf reads the trailers, which are the only headers of a call that fails at once.
func statusOf(response *http.Response) error {
	get := func(name string) string { return cmp.Or(response.Trailer.Get(name), response.Header.Get(name)) }
	code, err := strconv.Atoi(get("Grpc-Status"))
	switch {
	case err == nil && code == 0:
		return nil
	case err == nil:
		text, _ := url.PathUnescape(get("Grpc-Message")) // One that is badly escaped is left out.
		return &status{code, text}
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		return &status{unauthenticated, response.Status}
	}
	return &status{unavailable, "its answer, " + response.Status + ", is not gRPC"}
}

// taskComplaint finds what the program wrote to its standard error in Spark's account of a failed task.
var taskComplaint = regexp.MustCompile(`\boriel: (.*)`)

// explain turns the error of a call into one for the user.
func (c *connection) explain(ctx context.Context, err error) error {
	s, ok := errors.AsType[*status](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case !ok:
		return err
	}
	// Spark follows its message with stack traces.
	first, _, _ := strings.Cut(strings.ToValidUTF8(s.message, "?"), "\n")
	switch s.code {
	case unavailable:
		return pgerr.New(cluster.Unreachable, "could not reach the Spark cluster at %s: %s", c.host, first)
	case unauthenticated, permissionDenied:
		return pgerr.New(pgerr.SqlserverRejectedEstablishmentOfSqlconnection,
			"the Spark cluster at %s refused the server: %s", c.host, first).WithHint("Check ORIEL_SPARK_TOKEN.")
	}
	failure := pgerr.New(pgerr.SystemError, "the query failed on the Spark cluster")
	if complaint := taskComplaint.FindStringSubmatch(strings.ToValidUTF8(s.message, "?")); complaint != nil {
		failure.Message += ": " + complaint[1]
	}
	return failure.WithDetail("%s", first)
}
