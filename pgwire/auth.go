package pgwire

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/password"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	scramPlain = "SCRAM-SHA-256"
	scramBound = "SCRAM-SHA-256-PLUS"
)

// certificateBinding ties an exchange to the server's certificate. It is zero if that cannot be done.
func certificateBinding(certificate *tls.Certificate) (scram.ChannelBinding, error) {
	leaf, err := x509.ParseCertificate(certificate.Certificate[0])
	if err != nil {
		return scram.ChannelBinding{}, fmt.Errorf("reading the certificate: %w", err)
	}
	// The library hashes the peer's certificate, as a client would. Some signatures name no hash.
	binding, _ := scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{leaf}})
	return binding, nil
}

// verifiersOf returns a verifier for each form that clients give a password, all with one salt.
func verifiersOf(secret string) (verifiers []password.Verifier, err error) {
	salt := password.NewSalt()
	for _, form := range password.Forms(secret) {
		verifier, err := password.NewVerifier(form, salt)
		if err != nil {
			return nil, err
		}
		verifiers = append(verifiers, verifier)
	}
	return verifiers, nil
}

// verifiersFor returns what checks a user's password. One that has none gets a salt of its own all the same.
func (s *Server) verifiersFor(user string) (verifiers []password.Verifier, known bool) {
	if user == engine.Superuser {
		return s.verifiers, true
	}
	verifier, known := password.ParseVerifier(s.engine.Verifier(user))
	if !known {
		verifier = s.verifiers[0]
		digest := sha256.Sum256(slices.Concat(verifier.Salt, verifier.ServerKey, []byte(user)))
		verifier.Salt = digest[:len(verifier.Salt)]
	}
	return []password.Verifier{verifier}, known
}

// conversations follow one exchange, each with another verifier. They share a salt and a nonce, and
// so all have the same challenge.
type conversations []*scram.ServerConversation

func newConversations(verifiers []password.Verifier, binding scram.ChannelBinding) (all conversations, err error) {
	nonce := rand.Text()
	for _, v := range verifiers {
		credentials := scram.StoredCredentials{
			KeyFactors: scram.KeyFactors{Salt: string(v.Salt), Iters: v.Iterations},
			StoredKey:  v.StoredKey, ServerKey: v.ServerKey,
		}
		server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
		if err != nil {
			return nil, err
		}
		server = server.WithNonceGenerator(func() string { return nonce })
		all = append(all, server.NewConversationWithChannelBinding(binding))
	}
	return all, nil
}

// step returns the answer of a conversation that accepts a message, and whether any does.
func (all conversations) step(message []byte) (answer string, ok bool) {
	for _, conversation := range all {
		text, err := conversation.Step(string(message))
		if err == nil && (!conversation.Done() || conversation.Valid()) {
			answer, ok = text, true
		}
	}
	return answer, ok
}

// authenticate decides whether the client may log in as user.
func (c *conn) authenticate(user string) error {
	local := isLocal(c.socket.RemoteAddr())
	switch {
	case !local && c.server.tls != nil && !c.encrypted():
		return pgerr.New(pgerr.InvalidAuthorizationSpecification, "connections from other hosts must use TLS").
			WithHint("Connect with sslmode=verify-full.")
	case c.server.verifiers != nil:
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
	mechanisms, binding := []string{scramPlain}, scram.ChannelBinding{}
	if c.encrypted() && c.server.binding.IsSupported() {
		mechanisms, binding = []string{scramBound, scramPlain}, c.server.binding
	}
	verifiers, known := c.server.verifiersFor(user)
	exchange, err := newConversations(verifiers, binding)
	if err != nil {
		return err
	}
	var first pgproto3.SASLInitialResponse
	if err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: mechanisms}, &first); err != nil {
		return err
	}
	bound := strings.HasPrefix(string(first.Data), "p=")
	if !slices.Contains(mechanisms, first.AuthMechanism) || bound != (first.AuthMechanism == scramBound) {
		return violation("client selected an invalid SASL authentication mechanism")
	}
	challenge, ok := exchange.step(first.Data)
	if !ok {
		return violation("malformed SCRAM message")
	}
	var proof pgproto3.SASLResponse
	if err := c.ask(&pgproto3.AuthenticationSASLContinue{Data: []byte(challenge)}, &proof); err != nil {
		return err
	}
	signature, ok := exchange.step(proof.Data)
	if !ok || !known {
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
