package types

import (
	"cmp"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/vector"
)

// DomainChecker tests values against the constraints of a domain, which are SQL that only the engine
// can run. Workers call it concurrently.
type DomainChecker interface {
	// CheckDomain fails if a row of values, which may be NULL, breaks a constraint of t or of a domain under it.
	CheckDomain(t *Type, values *vector.Vector) error
}

// NewDomain returns a type with the values of base that satisfy some constraints. c may be nil.
func NewDomain(id Identity, base *Type, mod Mod, c *collation.Collation) *Type {
	if base.Base != nil {
		mod = base.BaseMod
	}
	t := &Type{
		Category: base.Category, Size: base.Size, Kind: base.Kind, SortKey: base.SortKey,
		Unordered: base.Unordered, OnlyEquality: base.OnlyEquality,
		Base: base, BaseMod: mod, Collation: cmp.Or(c, base.Collation),
	}
	t.Codec = domainCodec{Codec: base.Underlying().Codec, domain: t}
	return id.named(t)
}

// Underlying returns the type below all domains: t itself if it is no domain.
func (t *Type) Underlying() *Type {
	for t.Base != nil {
		t = t.Base
	}
	return t
}

// AppendNull adds a NULL to out for input that leaves a value of t out, unless t is a domain that forbids it.
func (t *Type) AppendNull(env *Env, out *vector.Vector) error {
	out.AppendNull()
	if t.Base == nil {
		return nil
	}
	return env.Domains.CheckDomain(t, vector.OfNulls(t.Kind, 1))
}

// domainCodec has the forms of the underlying type, and checks what it reads.
type domainCodec struct {
	Codec
	domain *Type
}

func (c domainCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	value := vector.New(c.domain.Kind)
	if err := c.Codec.Parse(env, text, c.domain.BaseMod, value); err != nil {
		return err
	}
	return c.admit(env, value, out)
}

func (c domainCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	value := vector.New(c.domain.Kind)
	if err := c.Codec.Decode(env, data, c.domain.BaseMod, value); err != nil {
		return err
	}
	return c.admit(env, value, out)
}

func (c domainCodec) admit(env *Env, value, out *vector.Vector) error {
	if err := env.Domains.CheckDomain(c.domain, value); err != nil {
		return err
	}
	out.AppendRow(value, 0)
	return nil
}
