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
