package pgwire_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/pgwire"
	"github.com/orieldb/oriel/server"
)

// writeCertificate returns the files of a self-signed certificate for 127.0.0.1.
func writeCertificate(t *testing.T) (certFile, keyFile string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	template.Subject.CommonName = "test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	write := func(kind string, data []byte) string {
		file := filepath.Join(t.TempDir(), "pem")
		must(t, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}), 0o600))
		return file
	}
	return write("CERTIFICATE", certificate), write("PRIVATE KEY", private)
}

// TestPasswordAndTLS also tries each case with psql, if PGBIN says where that is.
func TestPasswordAndTLS(t *testing.T) {
	certFile, keyFile := writeCertificate(t)
	stranger, _ := writeCertificate(t)
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer func() { must(t, log.Close()) }()
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s := start(t, server.Config{Password: "sésame", TLSCertFile: certFile, TLSKeyFile: keyFile, Logger: logger})

	verified := "user=postgres password=sésame sslmode=verify-full sslrootcert="
	for options, refusal := range map[string]string{
		verified + certFile: "",
		verified + certFile + " channel_binding=require": "",
		verified + certFile + " channel_binding=disable": "",
		verified + certFile + " sslnegotiation=direct":   "",
		verified + stranger:                              "certificate",
		"user=postgres password=sésame sslmode=disable":  "",
		"user=postgres password=wrong sslmode=require":   `password authentication failed for user "postgres"`,
		"user=other password=sésame sslmode=require":     `password authentication failed for user "other"`,
	} {
		target := fmt.Sprintf("host=127.0.0.1 port=%d dbname=postgres %s", s.Addr().(*net.TCPAddr).Port, options)
		check := func(client string, err error) {
			if refusal == "" && err != nil || refusal != "" && !strings.Contains(fmt.Sprint(err), refusal) {
				t.Errorf("%s with %s: got %v, want %q", client, options, err, refusal)
			}
		}
		conn, err := pgconn.Connect(t.Context(), target)
		if err == nil {
			value(t, conn, "SELECT 1")
			err = conn.Close(t.Context())
		}
		check("pgx", err)
		if bin := os.Getenv("PGBIN"); bin != "" {
			output, err := exec.Command(filepath.Join(bin, "psql"), "-Xwc", "SELECT 1", target).CombinedOutput()
			if err != nil {
				err = fmt.Errorf("%w: %s", err, output)
			}
			check("psql", err)
		}
	}
	logged, err := os.ReadFile(log.Name())
	must(t, err)
	if text := string(logged); !strings.Contains(text, "28P01") || strings.Contains(text, "sésame") {
		t.Errorf("the log must hold the failures and not the password:\n%s", text)
	}
}

// farListener makes the connections that it accepts on loopback look as if from another host.
type farListener struct{ net.Listener }

type farConn struct{ net.Conn }

func (l farListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return farConn{socket}, err
}

func (farConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestOtherHostsMustUseTLS(t *testing.T) {
	certificate, err := tls.LoadX509KeyPair(writeCertificate(t))
	must(t, err)
	logger := slog.New(slog.DiscardHandler)
	database, err := engine.Open(engine.Config{DataDir: t.TempDir(), MemoryLimit: 64 << 20, Threads: 1, MaxConnections: 2, Logger: logger})
	must(t, err)
	t.Cleanup(func() { must(t, database.Close()) })
	wire, err := pgwire.NewServer(database, pgwire.Config{Password: "x", Certificate: &certificate, Logger: logger})
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	wire.Start(farListener{listener})
	t.Cleanup(wire.Close)

	url := fmt.Sprintf("postgres://postgres:x@%s/postgres?sslmode=", listener.Addr())
	_, err = pgconn.Connect(t.Context(), url+"disable")
	wantCode(t, err, "28000")
	value(t, connect(t, url+"require"), "SELECT 1")
}

func TestDirectTLSNeedsALPN(t *testing.T) {
	certFile, keyFile := writeCertificate(t)
	address := start(t, server.Config{TLSCertFile: certFile, TLSKeyFile: keyFile}).Addr().String()
	for want, protocols := range map[string][]string{"Ready I": {"postgresql"}, "closed": nil} {
		c := dial(t, address)
		secure := tls.Client(c.socket, &tls.Config{InsecureSkipVerify: true, NextProtos: protocols})
		must(t, secure.Handshake())
		c.Frontend = pgproto3.NewFrontend(secure, secure)
		c.Send(&pgproto3.StartupMessage{ProtocolVersion: 3 << 16, Parameters: map[string]string{"user": "postgres"}})
		_ = c.Flush() // The server may have hung up already.
		if got := c.exchange(); !strings.HasSuffix(got, want) {
			t.Errorf("with ALPN %v: got %s, want %s", protocols, got, want)
		}
	}
}

func TestExposedKeyIsLogged(t *testing.T) {
	certFile, keyFile := writeCertificate(t)
	for mode, want := range map[os.FileMode]bool{0o600: false, 0o640: false, 0o644: true, 0o660: true} {
		must(t, os.Chmod(keyFile, mode))
		var log strings.Builder
		logger := slog.New(slog.NewTextHandler(&log, nil))
		must(t, start(t, server.Config{TLSCertFile: certFile, TLSKeyFile: keyFile, Logger: logger}).Close())
		if strings.Contains(log.String(), "TLS key") != want {
			t.Errorf("with mode %o, the log is %q", mode, &log)
		}
	}
}

// TestPasswordsBeyondASCII also tries psql, if PGBIN says where that is.
func TestPasswordsBeyondASCII(t *testing.T) {
	for _, secret := range []string{"a\u200Bb", "a\u0340b", "\u2168\u00AD"} {
		url := start(t, server.Config{Password: secret}).URL()
		t.Setenv("PGPASSWORD", secret)
		value(t, connect(t, url), "SELECT 1")
		if bin := os.Getenv("PGBIN"); bin != "" {
			output, err := exec.Command(filepath.Join(bin, "psql"), "-Xwc", "SELECT 1", url).CombinedOutput()
			if err != nil {
				t.Errorf("psql with %+q: %s", secret, output)
			}
		}
	}
}

func TestLoginsOfRoles(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	defer func() { must(t, log.Close()) }()
	logger := slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s := start(t, server.Config{Password: "main", Logger: logger})
	logIn := func(options string) (*pgconn.PgConn, error) {
		conn, err := pgconn.Connect(t.Context(), fmt.Sprintf("host=127.0.0.1 port=%d dbname=postgres %s", s.Addr().(*net.TCPAddr).Port, options))
		if err == nil {
			t.Cleanup(func() { _ = conn.Conn().Close() })
		}
		return conn, err
	}
	admin, err := logIn("user=postgres password=main")
	must(t, err)
	_, err = admin.Exec(t.Context(), `SET log_min_duration_statement = 0;
		CREATE USER reader PASSWORD 'hush' CONNECTION LIMIT 1; ALTER ROLE reader SET timezone = 'Asia/Tokyo';
		CREATE USER expired PASSWORD 'hush' VALID UNTIL '2001-01-01'; CREATE ROLE team PASSWORD 'hush';
		CREATE USER shut_out PASSWORD 'hush'; CREATE USER bare; CREATE USER climber PASSWORD 'hush';
		REVOKE CONNECT ON DATABASE postgres FROM PUBLIC; GRANT CONNECT ON DATABASE postgres TO reader, climber`).ReadAll()
	must(t, err)
	reader, err := logIn("user=reader password=hush")
	must(t, err)
	const others = "(SELECT query FROM pg_stat_activity WHERE usename = 'postgres')"
	if got := value(t, reader, "SELECT concat_ws(' ', current_user, current_setting('timezone'), "+others+")"); got != "reader Asia/Tokyo <insufficient privilege>" {
		t.Errorf("the reader sees %q", got)
	}
	_, err = reader.Exec(t.Context(), fmt.Sprintf("SELECT pg_terminate_backend(%d)", admin.PID())).ReadAll()
	if !strings.Contains(fmt.Sprint(err), "42501") {
		t.Errorf("ending another role's session: %v", err)
	}
	for options, code := range map[string]string{
		"user=reader password=hush": "53300", "user=reader password=main": "28P01", "user=expired password=hush": "28P01",
		"user=bare password=main": "28P01", "user=team password=hush": "28000", "user=shut_out password=hush": "42501",
		"user=climber password=hush role=postgres": "42501", "user=climber password=hush session_authorization=postgres": "42501",
	} {
		if _, err := logIn(options); !strings.Contains(fmt.Sprint(err), code) {
			t.Errorf("%s: got %v, want %s", options, err, code)
		}
	}
	logged, err := os.ReadFile(log.Name())
	must(t, err)
	if strings.Contains(string(logged), "hush") {
		t.Errorf("the log holds a password:\n%s", logged)
	}
}
