// Package sparktest stands in for a Spark cluster: a Spark Connect server on loopback that runs the tasks
// in its own process. It takes the liberties that Spark may: it delivers blocks in any order, gives a program
// the blocks of several tasks, and mixes the output of two attempts.
package sparktest

import (
	"cmp"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// Options describe a server.
type Options struct {
	// Token, if set, is required of each request.
	Token string
	TLS   bool
}

// Server is a stand-in that ends with its test.
type Server struct {
	// URL, CAFile and Program are for the configuration of a client.
	URL, CAFile, Program string

	options Options
	http    *httptest.Server

	mu sync.Mutex
	// files has the contents of each session's files, and restarts changes Spark's names for the sessions.
	files    map[string]map[string][]byte
	restarts int
	tamper   Tamper
	calls    []Call
}

// Tamper changes the lines that a stage has written. It may also wait, as a slow stage would.
type Tamper func(stage int, isLast bool, lines []string) []string

// Call is a request that the server has had.
type Call struct {
	Method string
	// Subject is the name of the file, or the statement.
	Subject string
}

// Start starts a server.
func Start(t testing.TB, options Options) *Server {
	s := &Server{options: options, files: map[string]map[string][]byte{}}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	write := func(name string, contents []byte) string {
		name = filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(name, contents, 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	s.Program = write("program", []byte(strings.Repeat("It takes two chunks.", 60_000)))
	if options.TLS {
		s.http.EnableHTTP2 = true
		s.http.StartTLS()
		s.CAFile = write("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw}))
	} else {
		s.http.Config.Protocols = new(http.Protocols)
		s.http.Config.Protocols.SetUnencryptedHTTP2(true)
		s.http.Start()
	}
	s.URL = "sc://" + s.http.Listener.Addr().String()
	t.Cleanup(s.Stop)
	return s
}

// Stop takes the server down.
func (s *Server) Stop() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Restart forgets all sessions.
func (s *Server) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.files)
	s.restarts++
}

// SetTamper applies to the jobs that start from now on. tamper may be nil.
func (s *Server) SetTamper(tamper Tamper) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tamper = tamper
}

// Calls returns the subjects of the requests of a method so far.
func (s *Server) Calls(method string) (subjects []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, call := range s.calls {
		if call.Method == method {
			subjects = append(subjects, call.Subject)
		}
	}
	return subjects
}

// message is a decoded Protocol Buffers message, with the last value of each field.
type message map[protowire.Number][]byte

func parse(data []byte) message {
	m := message{}
	for len(data) > 0 {
		field, kind, size := protowire.ConsumeField(data)
		m[field] = data[protowire.SizeTag(field):size]
		if kind == protowire.BytesType {
			m[field], _ = protowire.ConsumeBytes(m[field])
		}
		data = data[size:]
	}
	return m
}

func (m message) in(field protowire.Number) message { return parse(m[field]) }

func appendField(data []byte, field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(data, field, protowire.BytesType), value)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	const internal, unauthenticated = "13", "16"
	w.Header().Set("Content-Type", "application/grpc")
	if s.options.Token != "" && r.Header.Get("Authorization") != "Bearer "+s.options.Token {
		w.Header().Set("Grpc-Status", unauthenticated)
		w.Header().Set("Grpc-Message", "Invalid authentication token")
		return
	}
	body, err := io.ReadAll(r.Body)
	var requests []message
	for err == nil && len(body) > 0 {
		end := 5 + binary.BigEndian.Uint32(body[1:])
		requests, body = append(requests, parse(body[5:end])), body[end:]
	}
	reply := func(response []byte) {
		// A client that has gone is no concern of the server's.
		_, _ = w.Write(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(response))), response...))
	}
	switch method := path.Base(r.URL.Path); {
	case err != nil:
	case method == "AddArtifacts":
		reply(s.addArtifact(requests))
	case method == "ExecutePlan":
		err = s.execute(r, requests[0], reply)
	default:
		s.note(method, "")
	}
	w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
	if err != nil {
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", internal)
		w.Header().Set(http.TrailerPrefix+"Grpc-Message", url.PathEscape(err.Error()))
	}
}

func (s *Server) note(method, subject string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, Call{method, subject})
}

func (s *Server) addArtifact(requests []message) (response []byte) {
	whole, begun := requests[0].in(3).in(1), requests[0].in(4)
	name := strings.TrimPrefix(cmp.Or(string(whole[1]), string(begun[1])), "files/")
	s.note("AddArtifacts", name)
	chunks := []message{parse(append(whole[2], begun[4]...))}
	for _, request := range requests[1:] {
		chunks = append(chunks, request.in(5))
	}
	var contents []byte
	intact := true
	for _, chunk := range chunks {
		crc, _ := protowire.ConsumeVarint(chunk[2])
		contents, intact = append(contents, chunk[1]...), intact && crc == uint64(crc32.ChecksumIEEE(chunk[1]))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	session := string(requests[0][1])
	if s.files[session] == nil {
		s.files[session] = map[string][]byte{}
	}
	s.files[session][name] = contents
	summary := protowire.AppendVarint(protowire.AppendTag(nil, 2, protowire.VarintType), protowire.EncodeBool(intact))
	return appendField(appendField(nil, 1, summary), 3, fmt.Appendf(nil, "%s/%d", session, s.restarts))
}

var fileNames = regexp.MustCompile(`(job-\w+).*?(oriel-\w+)`)

func (s *Server) execute(r *http.Request, request message, reply func([]byte)) error {
	statement := string(request.in(3).in(1).in(10)[1])
	s.note("ExecutePlan", statement)
	names := fileNames.FindStringSubmatch(statement)
	s.mu.Lock()
	files, tamper := s.files[string(request[1])], s.tamper
	job, program := files[names[1]], files[names[2]]
	delete(files, names[1])
	s.mu.Unlock()
	if job == nil || program == nil {
		return errors.New("the session has no such file")
	}
	lines, err := run(r.Context(), job, tamper)
	for len(lines) > 0 {
		some := lines[:min(len(lines), 3)]
		reply(appendField(nil, 2, appendField(nil, 2, arrowStream(some))))
		lines = lines[len(some):]
	}
	return err
}
