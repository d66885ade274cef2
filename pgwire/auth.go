package pgwire

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	scramPlain      = "SCRAM-SHA-256"
	scramBound      = "SCRAM-SHA-256-PLUS"
	scramIterations = 4096
)

// scramVerifier checks a password that it does not keep.
type scramVerifier struct {
	server *scram.Server
	// binding ties an exchange to the server's certificate. It is zero if that cannot be done.
	binding scram.ChannelBinding
}

func newScramVerifier(password string, certificate *tls.Certificate) (*scramVerifier, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil { // PostgreSQL's clients use a password as it is if SASLprep refuses it.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return nil, err
		}
	}
	credentials, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: rand.Text(), Iters: scramIterations})
	if err != nil {
		return nil, err
	}
	verifier := new(scramVerifier)
	if certificate != nil {
		leaf, err := x509.ParseCertificate(certificate.Certificate[0])
		if err != nil {
			return nil, fmt.Errorf("reading the certificate: %w", err)
		}
		// The library hashes the peer's certificate, as a client would. Some signatures name no hash.
		verifier.binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{leaf}})
	}
	verifier.server, err = scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	return verifier, err
}

// authenticate decides whether the client may log in as user.
func (c *conn) authenticate(user string) error {
	local := isLocal(c.socket.RemoteAddr())
	switch {
	case !local && c.server.tls != nil && !c.encrypted():
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, "connections from other hosts must use TLS").
			WithHint("Connect with sslmode=verify-full.")
	case c.server.scram != nil:
		if err := c.exchangeScram(user); err != nil {
			return err
		}
	case !local:
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, "connections from other hosts need a password, and the server has none")
	}
	c.send(&pgproto3.AuthenticationOk{})
	return nil
}

// exchangeScram runs the same exchange for every user, so that an unknown one looks like a
// wrong password.
func (c *conn) exchangeScram(user string) error {
	verifier := c.server.scram
	mechanisms, conversation := []string{scramPlain}, verifier.server.NewConversation()
	if c.encrypted() && verifier.binding.IsSupported() {
		mechanisms, conversation = []string{scramBound, scramPlain}, verifier.server.NewConversationWithChannelBinding(verifier.binding)
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	bound := strings.HasPrefix(string(first.Data), "p=")
	if !slices.Contains(mechanisms, first.AuthMechanism) || bound != (first.AuthMechanism == scramBound) {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	challenge, err := conversation.Step(string(first.Data))
	if err != nil {
		return violation("malformed SCRAM message")
	}
	var proof pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return err
	}
	signature, err := conversation.Step(string(proof.Data))
	if err != nil || !conversation.Valid() || user != engine.Superuser {
		return pgerr.New(pgerr.InvalidPassword, `password authentication failed for user "%s"`, user)
	}
	c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	return nil
}

// ask sends a step of authentication, and reads the answer.
func (c *conn) ask(question pgproto3.BackendMessage, answer pgproto3.FrontendMessage) error {
	c.send(question)
	if err := c.flush(); err != nil {
		return err
	}
	kind, err := c.in.next()
	if err != nil {
		return err
	}
	if kind != 'p' {
		return violation("expected SASL response, got message type %d", kind)
	}
	body, err := c.in.body(maxStartupBytes)
	if err != nil {
		return err
	}
	if answer.Decode(body) != nil {
		return violation("malformed SCRAM message")
	}
	return nil
}
