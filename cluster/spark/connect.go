package spark

import (
	"context"
	"hash/crc32"
	"io"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// This file has the messages of spark/connect/base.proto that are used, by the numbers of their fields.

const servicePath = "/spark.connect.SparkConnectService/"

// message is an encoded Protocol Buffers message.
type message []byte

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

func (m message) number(field protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// field returns the first value of a field, without its length if it has one, or nil.
func (m message) field(wanted protowire.Number) message {
	for len(m) > 0 {
		field, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if field == wanted {
			value := m[protowire.SizeTag(field):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			return value
		}
		m = m[size:]
	}
	return nil
}

// request starts any request: each has a session_id and a user_context.
func (c *connection) request(session string) message {
	const sessionID, userContext, userID = 1, 2, 1
	return message{}.text(sessionID, session).bytes(userContext, message{}.text(userID, c.user))
}

// execute runs a query of one string column, and passes on its values.
func (c *connection) execute(ctx context.Context, session, operation, query string, receive func([]byte) error) error {
	const (
		requestPlan, operationID = 3, 6 // ExecutePlanRequest
		planRoot                 = 1    // Plan
		relationSQL              = 10   // Relation
		sqlQuery                 = 1    // SQL
		arrowBatch               = 2    // ExecutePlanResponse
		batchData                = 2    // ArrowBatch
	)
	relation := message{}.bytes(relationSQL, message{}.text(sqlQuery, query))
	request := c.request(session).text(operationID, operation).bytes(requestPlan, message{}.bytes(planRoot, relation))
	return c.call(ctx, "ExecutePlan", frame(request), func(response message) error {
		return eachString(response.field(arrowBatch).field(batchData), receive)
	})
}

const (
	chunkBytes = 1 << 20
	// A server that takes longer than patience over a request, besides a second for each slowestBytes, is down.
	// Only a query has no such limit.
	patience     = time.Minute
	slowestBytes = 256 << 10
)

// upload gives a session a file, which Spark copies to the executors. It returns Spark's name for the session.
func (c *connection) upload(ctx context.Context, session, name string, contents *io.SectionReader) (string, error) {
	const (
		artifacts, serverSideSessionID = 1, 3 // AddArtifactsResponse
		isCRCSuccessful                = 2    // ArtifactSummary
	)
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(contents.Size()/slowestBytes)*time.Second)
	defer cancel()
	var instance string
	intact := false
	frames := &artifactFrames{start: c.request(session), name: "files/" + name, contents: contents}
	err := c.call(ctx, "AddArtifacts", frames, func(response message) error {
		instance = string(response.field(serverSideSessionID))
		intact = string(response.field(artifacts).field(isCRCSuccessful)) == "\x01"
		return nil
	})
	if err == nil && !intact {
		err = &status{unknown, "a file was damaged on its way to Spark"}
	}
	return instance, err
}

// artifactFrames reads as the framed AddArtifactsRequests for a file.
type artifactFrames struct {
	start    message
	name     string
	contents *io.SectionReader
	// chunks counts those that were begun, and pending is what is left of the last.
	chunks  int64
	pending io.Reader
}

func (a *artifactFrames) Read(p []byte) (int, error) {
	if a.pending != nil {
		n, _ := a.pending.Read(p) // It is in memory, and fails only at its end.
		if n > 0 || len(p) == 0 {
			return n, nil
		}
	}
	request, err := a.next()
	if err != nil {
		return 0, err
	}
	a.pending = frame(request)
	return a.pending.Read(p)
}

func (a *artifactFrames) next() (message, error) {
	const (
		batch, beginChunk, nextChunk = 3, 4, 5 // AddArtifactsRequest
		artifacts                    = 1       // Batch
		name, wholeData              = 1, 2    // SingleChunkArtifact
		totalBytes, chunks, first    = 2, 3, 4 // BeginChunkedArtifact, which has a name too
		data, crc                    = 1, 2    // ArtifactChunk
	)
	size := a.contents.Size()
	total := max((size+chunkBytes-1)/chunkBytes, 1)
	if a.chunks == total {
		return nil, io.EOF
	}
	contents := make([]byte, min(chunkBytes, size-a.chunks*chunkBytes))
	if _, err := io.ReadFull(a.contents, contents); err != nil {
		return nil, io.ErrUnexpectedEOF
	}
	a.chunks++
	chunk := message{}.bytes(data, contents).number(crc, int64(crc32.ChecksumIEEE(contents)))
	request, named := append(message{}, a.start...), message{}.text(name, a.name)
	switch {
	case total == 1: // Spark fails on a file in chunks that has only one.
		return request.bytes(batch, message{}.bytes(artifacts, named.bytes(wholeData, chunk))), nil
	case a.chunks == 1:
		return request.bytes(beginChunk, named.number(totalBytes, size).number(chunks, total).bytes(first, chunk)), nil
	}
	return request.bytes(nextChunk, chunk), nil
}

func ignore(message) error { return nil }

// sessionSettings fix the form of results, and spare the driver planning anew after each stage.
var sessionSettings = [][2]string{
	{"spark.sql.adaptive.enabled", "false"},
	{"spark.sql.execution.arrow.useLargeVarTypes", "false"},
	{"spark.sql.execution.arrow.compression.codec", "none"},
}

func (c *connection) configure(ctx context.Context, session string) error {
	const (
		operation  = 3    // ConfigRequest
		set, pairs = 1, 1 // Operation, Set
		key, value = 1, 2 // KeyValue
	)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var settings message
	for _, setting := range sessionSettings {
		settings = settings.bytes(pairs, message{}.text(key, setting[0]).text(value, setting[1]))
	}
	return c.call(ctx, "Config", frame(c.request(session).bytes(operation, message{}.bytes(set, settings))), ignore)
}

// interrupt cancels an operation. If that fails, the operation runs to its end, and its result is dropped.
func (c *connection) interrupt(session, operation string) {
	const interruptType, operationID, byOperationID = 4, 6, 3
	ctx, cancel := briefly()
	defer cancel()
	request := c.request(session).number(interruptType, byOperationID).text(operationID, operation)
	_ = c.call(ctx, "Interrupt", frame(request), ignore)
}

// releaseSession lets Spark delete a session's files. It does so after an hour anyway, so this may fail.
func (c *connection) releaseSession(session string) {
	ctx, cancel := briefly()
	defer cancel()
	_ = c.call(ctx, "ReleaseSession", frame(c.request(session)), ignore)
}
