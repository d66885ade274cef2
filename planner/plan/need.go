package plan

import (
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// Need is a privilege that a statement must have on a relation.
type Need struct {
	Table     *Table
	Privilege privilege.Set
	// Columns has the IDs of those on which the privilege will do. With none, any column will.
	// Whole asks for it on the relation itself.
	Columns []int
	Whole   bool
	// Through is the view whose owner must have the privilege, or 0 for the current role.
	Through types.OID
}

// NextIdentity is nextval for an identity column, which takes no privilege. No statement can name it.
const NextIdentity = "next identity"
