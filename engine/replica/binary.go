package replica

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// COPY's binary format takes Oriel about a third less time than its text. But its values do not say what
// they are, so it serves only where each column has the same form on both sides.

// Binary data is a header, the rows, and a trailer. The pieces of a table are joined under one header.
const (
	binaryHeader  = "PGCOPY\n\xFF\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xFF\xFF"
)

// steadyTypes have a binary form that means the same on every server, and so have their arrays.
var steadyTypes = []*types.Type{
	types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
	types.Text, types.Varchar, types.Bpchar, types.Bytea, types.UUID, types.JSON, types.JSONB,
	types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.Interval,
}

// formsQuery lists, for some columns of a table, the OIDs of the types whose binary forms they have.
// An enum is sent as its label, and a domain as its base.
func formsQuery(table string, columns []string) string {
	names := make([]string, len(columns))
	for i, name := range columns {
		names[i] = parser.QuoteLiteral(name)
	}
	return fmt.Sprintf(`SELECT coalesce(string_agg(
			CASE typtype WHEN 'e' THEN %d::oid WHEN 'd' THEN typbasetype ELSE t.oid END::text, ' ' ORDER BY place), '')
		FROM unnest(ARRAY[%s]::name[]) WITH ORDINALITY AS c (name, place)
		JOIN pg_attribute ON attrelid = %s::regclass AND attname = name JOIN pg_type t ON t.oid = atttypid`,
		types.Text.OID, strings.Join(names, ", "), parser.QuoteLiteral(table))
}

// canCopyBinary reports whether the local table reads the source's binary values as what they are.
func (s *Source) canCopyBinary(ctx context.Context, local Local, c *Copy) (bool, error) {
	columns := c.Table.columnNames()
	var theirs string
	if err := s.Each(ctx, formsQuery(c.Table.String(), columns), nil, []any{&theirs}, nil); err != nil {
		return false, err
	}
	forms := strings.Fields(theirs)
	if len(forms) != len(columns) || len(forms) == 0 || slices.ContainsFunc(forms, isUnsteady) {
		return false, nil
	}
	ours, err := local.Value(formsQuery(c.Into, columns))
	return ours == theirs, err
}

func isUnsteady(oid string) bool {
	return !slices.ContainsFunc(steadyTypes, func(t *types.Type) bool {
		return oid == strconv.Itoa(int(t.OID)) || oid == strconv.Itoa(int(t.Array.OID))
	})
}

// bareRow returns a message of binary data without the header or the trailer. The source sends a message for each
// row, and one for the trailer. A row starts with its number of columns, so it cannot look like either.
func bareRow(message []byte) []byte {
	row := bytes.TrimPrefix(message, []byte(binaryHeader))
	if string(row) == binaryTrailer {
		return nil
	}
	return row
}
