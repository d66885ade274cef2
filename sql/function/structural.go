package function

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// These casts follow from the structure of a type, and so serve all types of a kind. They are in no registry.
var (
	// ToDomain checks values of a domain's underlying type. It is stable so that it is not folded:
	// a constant that breaks a constraint is an error only on a row that gets it.
	ToDomain = &Cast{Volatility: Stable, Kernel: toDomain}
	// ToRecord makes a record of a composite value.
	ToRecord = &Cast{Total: true, Kernel: PerRow(convertRow)}
	// ToComposite makes a composite value of a record whose fields have the right types.
	ToComposite = &Cast{Kernel: PerRow(convertRow)}
)

func toDomain(c *Call) error {
	c.Out.View(c.Args[0], 0, c.Rows)
	return c.Env.Domains.CheckDomain(c.Result, c.Args[0])
}

func convertRow(c *Call, row int) error {
	source := Scratch[types.Row](c)
	source.Unpack(c.ArgTypes[0], c.Args[0].Bytes(row))
	fields := source.Fields
	if c.Result != types.Record {
		fields = c.Result.Fields
	}
	if !slices.EqualFunc(source.Fields, fields, func(a, b types.Field) bool { return a.Type.OID == b.Type.OID }) {
		return pgerr.New(pgerr.CannotCoerce, "cannot cast type record to %s", c.Result)
	}
	packed := c.Out.BeginBytes()
	for i, field := range fields {
		packed = c.Result.PackField(packed, field, &source.Values[i], 0)
	}
	c.Out.EndBytes(packed)
	return nil
}
