// Package privilege has sets of privileges, and the lists that say who holds them.
// It is a part of the server, not an API.
package privilege

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orieldb/oriel/sql/types"
)

// Set is some privileges. It is stored as their letters.
type Set uint16

// The privileges, in the order in which PostgreSQL prints them.
const (
	Insert Set = 1 << iota
	Select
	Update
	Delete
	Truncate
	References
	Trigger
	Execute
	Usage
	Create
	Temporary
	Connect
	Maintain
)

// All that each kind of object has.
const (
	OfColumn   = Insert | Select | Update | References
	OfTable    = OfColumn | Delete | Truncate | Trigger | Maintain
	OfSequence = Select | Update | Usage
	OfSchema   = Usage | Create
	OfDatabase = Create | Temporary | Connect
)

const letters = "arwdDxtXUCTcm"

var words = strings.Fields("INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER EXECUTE USAGE CREATE TEMPORARY CONNECT MAINTAIN")

// Named returns the privilege for a keyword, or none.
func Named(word string) Set {
	word = strings.ToUpper(word)
	if word == "TEMP" {
		return Temporary
	}
	if i := slices.Index(words, word); i >= 0 {
		return 1 << i
	}
	return 0
}

// Words returns the keywords of the privileges.
func (s Set) Words() (list []string) {
	for i, word := range words {
		if s&(1<<i) != 0 {
			list = append(list, word)
		}
	}
	return list
}

// Letters spells a set as an aclitem does, with a star after each that is among options.
func (s Set) Letters(options Set) string {
	var text []byte
	for i := range len(letters) {
		if s&(1<<i) != 0 {
			text = append(text, letters[i])
		}
		if options&(1<<i) != 0 {
			text = append(text, '*')
		}
	}
	return string(text)
}

// MarshalText implements encoding.TextMarshaler.
func (s Set) MarshalText() ([]byte, error) { return []byte(s.Letters(0)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Set) UnmarshalText(text []byte) error {
	*s = 0
	for _, letter := range text {
		i := strings.IndexByte(letters, letter)
		if i < 0 {
			return fmt.Errorf("unknown privilege %q", letter)
		}
		*s |= 1 << i
	}
	return nil
}

// Public is the grantee that stands for all roles.
const Public types.OID = 0

// Grant is what one role has given another. The grantee may pass on those in Options.
type Grant struct {
	Grantee    types.OID `json:"grantee"`
	Grantor    types.OID `json:"grantor"`
	Privileges Set       `json:"privileges"`
	Options    Set       `json:"options,omitempty"`
}

// List is all grants on an object. Its methods return changed copies, which are never nil.
type List []Grant

// With adds a grant.
func (l List) With(g Grant) List {
	l = append(List{}, l...)
	for i, old := range l {
		if old.Grantee == g.Grantee && old.Grantor == g.Grantor {
			l[i].Privileges |= g.Privileges
			l[i].Options |= g.Options
			return l
		}
	}
	if g.Privileges == 0 {
		return l
	}
	return append(l, g)
}

// Without takes back what g names. A privilege takes its option with it.
func (l List) Without(g Grant) List {
	kept := List{}
	for _, old := range l {
		if old.Grantee == g.Grantee && old.Grantor == g.Grantor {
			old.Privileges &^= g.Privileges
			old.Options &^= g.Privileges | g.Options
		}
		if old.Privileges != 0 {
			kept = append(kept, old)
		}
	}
	return kept
}

// Replacing puts one role in the place of another.
func (l List) Replacing(from, to types.OID) List {
	replaced := List{}
	for _, g := range l {
		if g.Grantee == from {
			g.Grantee = to
		}
		if g.Grantor == from {
			g.Grantor = to
		}
		replaced = replaced.With(g)
	}
	return replaced
}

// HeldBy returns what some roles, and the public, hold and may pass on.
func (l List) HeldBy(roles []types.OID) (privileges, options Set) {
	for _, g := range l {
		if g.Grantee == Public || slices.Contains(roles, g.Grantee) {
			privileges |= g.Privileges
			options |= g.Options
		}
	}
	return privileges, options
}

// Rooted returns the grants that lead back to the owner through grant options. given has the options
// that a role has from elsewhere.
func (l List) Rooted(owner types.OID, given func(role types.OID) Set) List {
	options := map[types.OID]Set{owner: ^Set(0)}
	for _, g := range l {
		options[g.Grantor] |= given(g.Grantor)
	}
	for range l {
		for _, g := range l {
			options[g.Grantee] |= g.Options & options[g.Grantor]
		}
	}
	rooted := List{}
	for _, g := range l {
		g.Privileges &= options[g.Grantor]
		g.Options &= options[g.Grantor]
		rooted = rooted.With(g)
	}
	return rooted
}

// Roles returns all roles that the list names.
func (l List) Roles() (roles []types.OID) {
	for _, g := range l {
		roles = append(roles, g.Grantee, g.Grantor)
	}
	return roles
}
