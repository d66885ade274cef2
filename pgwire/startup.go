package pgwire

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"net"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// The codes that stand in a start-up packet in place of a version.
const (
	cancelRequest = 1234<<16 | 5678
	sslRequest    = 1234<<16 | 5679
	gssRequest    = 1234<<16 | 5680
)

const (
	protocolMajor = 3
	newestMinor   = 2
	// tlsHandshake is the first byte of a client that starts TLS without asking.
	tlsHandshake = 0x16
	// protocolName is registered for ALPN.
	protocolName = "postgresql"
)

// start leads a new connection up to its first query. It leaves no session if the client came
// only to cancel.
func (c *conn) start() error {
	c.setDeadline(c.socket.SetDeadline, time.Now().Add(authenticationTimeout))
	packet, err := c.negotiateEncryption()
	if err != nil {
		return err
	}
	version, rest := binary.BigEndian.Uint32(packet), packet[4:]
	if version == cancelRequest {
		var request pgproto3.CancelRequest
		if request.Decode(packet) == nil {
			c.server.cancel(request.ProcessID, request.SecretKey)
		}
		return nil
	}
	major, minor := version>>16, version&0xffff
	if major != protocolMajor {
		return pgerr.New(pgerr.FeatureNotSupported, "unsupported frontend protocol %d.%d: server supports 3.0 to 3.%d", major, minor, newestMinor)
	}
	login, extensions, err := parseLogin(rest)
	if err != nil {
		return err
	}
	if minor > newestMinor || len(extensions) > 0 {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: protocolMajor<<16 | min(minor, newestMinor), UnrecognizedOptions: extensions})
	}
	login.Address = c.socket.RemoteAddr()
	login.ByPassword = c.server.verifiers != nil
	if err := c.authenticate(login.User); err != nil {
		return err
	}
	return c.openSession(login, minor)
}

func (c *conn) openSession(login engine.Login, minor uint32) error {
	c.setDeadline(c.socket.SetDeadline, time.Time{})
	session, err := c.server.engine.Connect(login, c)
	if err != nil {
		return pgerr.From(err)
	}
	c.session = session
	secret := make([]byte, 32)
	_, _ = rand.Read(secret)
	if minor < 2 {
		secret = secret[:4]
	}
	if err := c.server.admit(c, secret); err != nil {
		return err
	}
	c.send(&pgproto3.BackendKeyData{ProcessID: session.ID(), SecretKey: secret})
	return c.ready()
}

// negotiateEncryption answers requests for encryption, and returns the first other packet.
func (c *conn) negotiateEncryption() ([]byte, error) {
	if first, err := c.in.in.Peek(1); err == nil && first[0] == tlsHandshake && c.server.tls != nil {
		if err := c.startDirectTLS(); err != nil {
			return nil, err
		}
	}
	asked := map[uint32]bool{}
	for {
		packet, err := c.in.startupPacket()
		if err != nil {
			return nil, err
		}
		code := binary.BigEndian.Uint32(packet)
		if code != sslRequest && code != gssRequest || asked[code] || c.encrypted() {
			return packet, nil
		}
		asked[code] = true
		// What was sent ahead of the answer could have been put there by anyone on the way.
		if c.in.pending() {
			return nil, violation("received unencrypted data after encryption request")
		}
		answer := byte('N')
		if code == sslRequest && c.server.tls != nil {
			answer = 'S'
		}
		c.out = append(c.out, answer)
		if err = c.flush(); err == nil && answer == 'S' {
			err = c.startTLS()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *conn) encrypted() bool { return c.stream != c.socket }

func (c *conn) startTLS() error {
	secure := tls.Server(bufferedConn{c.socket, c.in.in}, c.server.tls)
	c.stream, c.in = secure, newReader(secure)
	return secure.Handshake()
}

// startDirectTLS serves a client that has not asked first. It must name the protocol by ALPN, or it
// could be a client of some other service that has been led here.
func (c *conn) startDirectTLS() error {
	if err := c.startTLS(); err != nil {
		return err
	}
	if c.stream.(*tls.Conn).ConnectionState().NegotiatedProtocol != protocolName {
		return violation("received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return nil
}

// bufferedConn is a socket from which some bytes were read ahead.
type bufferedConn struct {
	net.Conn
	in *bufio.Reader
}

func (b bufferedConn) Read(p []byte) (int, error) { return b.in.Read(p) }

// parseLogin reads the parameters of a start-up packet. extensions are the protocol options that
// the client asked for, none of which exist.
func parseLogin(packet []byte) (login engine.Login, extensions []string, err error) {
	fields := strings.Split(string(packet), "\x00")
	n := len(fields) - 2
	if n < 0 || n%2 != 0 || fields[n] != "" || fields[n+1] != "" {
		return login, nil, violation("invalid startup packet layout: expected terminator as last byte")
	}
	var options []engine.Setting
	for i := 0; i < n; i += 2 {
		name, value := fields[i], fields[i+1]
		// Clients take this from their program's name, in any encoding. Setting it escapes what is not ASCII.
		if name != "application_name" {
			if err := charset.Validate([]byte(name + " " + value)); err != nil {
				return login, nil, err
			}
		}
		switch {
		case name == "user":
			login.User = parser.TruncateName(value)
		case name == "database":
			login.Database = parser.TruncateName(value)
		case name == "options":
			if options, err = parseOptions(value); err != nil {
				return login, nil, err
			}
		case name == "replication":
			if err := refuseReplication(value); err != nil {
				return login, nil, err
			}
		case strings.HasPrefix(name, "_pq_."):
			extensions = append(extensions, name)
		default:
			login.Settings = append(login.Settings, engine.Setting{Name: name, Value: value})
		}
	}
	if login.User == "" {
		return login, nil, pgerr.New(pgerr.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	login.Database = cmp.Or(login.Database, login.User)
	login.Settings = append(options, login.Settings...)
	return login, extensions, nil
}

func refuseReplication(value string) error {
	on, isBoolean := settings.ParseBool(value)
	switch {
	case on || value == "database":
		return pgerr.Unsupported("replication")
	case !isBoolean:
		return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "replication": "%s"`, value).
			WithHint(`Valid values are: "false", 0, "true", 1, "database".`)
	}
	return nil
}

// parseOptions reads the switches "-c name=value" and "--name=value".
func parseOptions(options string) ([]engine.Setting, error) {
	var list []engine.Setting
	for words := splitWords(options); len(words) > 0; words = words[1:] {
		word := words[0]
		if !strings.HasPrefix(word, "-c") && !strings.HasPrefix(word, "--") {
			return nil, pgerr.New(pgerr.SyntaxError, "invalid command-line argument for server process: %s", word)
		}
		assignment := word[2:]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			assignment = words[0]
		}
		name, value, ok := strings.Cut(assignment, "=")
		if !ok {
			return nil, pgerr.New(pgerr.SyntaxError, "-c %s requires a value", assignment)
		}
		list = append(list, engine.Setting{Name: strings.ReplaceAll(name, "-", "_"), Value: value})
	}
	return list, nil
}

// splitWords splits at white space that no backslash precedes.
func splitWords(text string) []string {
	var words []string
	var word []rune
	escaped := false
	for _, r := range text {
		switch {
		case escaped:
			word, escaped = append(word, r), false
		case r == '\\':
			escaped = true
		case !unicode.IsSpace(r):
			word = append(word, r)
		case len(word) > 0:
			words, word = append(words, string(word)), nil
		}
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}
