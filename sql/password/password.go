// Package password prepares passwords for SCRAM-SHA-256, and reads and writes the verifiers that
// stand for them. It is a part of the server, not an API.
package password

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xdg-go/stringprep"
	"golang.org/x/text/unicode/norm"
)

// Iterations is the work factor of new verifiers: PostgreSQL's default.
const Iterations = 4096

// Prepare applies SASLprep as libpq does, which is not quite as RFC 4013 says: U+200B becomes a space
// and does not vanish, and what is prohibited is looked for before normalising. A password that
// SASLprep refuses is used as it is.
func Prepare(password string) string {
	if !utf8.ValidString(password) {
		return password
	}
	mapped := strings.Map(func(r rune) rune {
		_, vanishes := stringprep.TableB1.Map(r)
		switch {
		case stringprep.TableC1_2.Contains(r):
			return ' '
		case vanishes:
			return -1
		}
		return r
	}, password)
	checks := stringprep.Profile{Prohibits: stringprep.SASLprep.Prohibits, CheckBiDi: true}
	_, err := checks.Prepare(mapped)
	if err != nil || mapped == "" {
		return password
	}
	return norm.NFKC.String(mapped)
}

// Forms returns what clients make of a password before they hash it: libpq, those that follow the
// RFC, and those that do nothing. For a password in ASCII there is one form.
func Forms(password string) []string {
	forms := []string{Prepare(password), password}
	strict, err := stringprep.SASLprep.Prepare(password)
	if err == nil && strict != "" {
		forms = append(forms, strict)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// Verifier lets a server check a password that it does not know. See RFC 5802.
type Verifier struct {
	Iterations                 int
	Salt, StoredKey, ServerKey []byte
}

// NewSalt returns a random salt.
func NewSalt() []byte {
	salt := make([]byte, 16)
	_, _ = rand.Read(salt) // It never fails.
	return salt
}

// NewVerifier hashes a password that has been prepared.
func NewVerifier(prepared string, salt []byte) (Verifier, error) {
	salted, err := pbkdf2.Key(sha256.New, prepared, salt, Iterations, sha256.Size)
	if err != nil {
		return Verifier{}, err
	}
	key := func(label string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored := sha256.Sum256(key("Client Key"))
	return Verifier{Iterations: Iterations, Salt: salt, StoredKey: stored[:], ServerKey: key("Server Key")}, nil
}

const scheme = "SCRAM-SHA-256"

// String returns the form that pg_authid holds.
func (v Verifier) String() string {
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s$%d:%s$%s:%s", scheme, v.Iterations, encode(v.Salt), encode(v.StoredKey), encode(v.ServerKey))
}

// ParseVerifier reads what String writes, and reports whether text has that form.
func ParseVerifier(text string) (Verifier, bool) {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '$' || r == ':' })
	if len(parts) != 5 || parts[0] != scheme {
		return Verifier{}, false
	}
	var v Verifier
	// What does not decode also does not come out the same again.
	v.Iterations, _ = strconv.Atoi(parts[1])
	v.Salt, _ = base64.StdEncoding.DecodeString(parts[2])
	v.StoredKey, _ = base64.StdEncoding.DecodeString(parts[3])
	v.ServerKey, _ = base64.StdEncoding.DecodeString(parts[4])
	whole := v.Iterations > 0 && len(v.StoredKey) == sha256.Size && len(v.ServerKey) == sha256.Size
	return v, whole && v.String() == text
}
