package types

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

var shortestFloats = &Env{ExtraFloatDigits: 1}

// wireSamples have the binary forms that PostgreSQL's send functions give.
var wireSamples = []struct {
	t            *Type
	text, binary string
}{
	{Bool, `t`, "01"},
	{Int2, `-2`, "fffe"},
	{Int4, `2147483647`, "7fffffff"},
	{Int8, `-9223372036854775808`, "8000000000000000"},
	{Float4, `1.5e-07`, "34210fb0"},
	{Float8, `NaN`, "7ff8000000000000"},
	{Float8, `9.999999999999999e+22`, "44b52d02c7e14af6"},
	{Numeric, `-12345.00670`, "0003000140000005000109290043"},
	{Numeric, `0.00001`, "0001fffe0000000503e8"},
	{Numeric, `Infinity`, "00000000d0000020"},
	{Text, `é`, "c3a9"},
	{Name, `n`, "6e"},
	{Char, `\351`, "e9"},
	{Bytea, `\x00ff`, "00ff"},
	{UUID, `a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11`, "a0eebc999c0b4ef8bb6d6bb9bd380a11"},
	{JSON, `[ "\u0000"]`, "5b20225c7530303030225d"},
	{JSONB, `{"b": [1.0, null], "aa": "\n"}`, "017b2262223a205b312e302c206e756c6c5d2c20226161223a20225c6e227d"},
	{Int2.Array, `[0:0][1:2]={{1,NULL}}`, "00000002000000010000001500000001000000000000000200000001000000020001ffffffff"},
	{Text.Array, `{"a b",""}`, "00000001000000000000001900000002000000010000000361206200000000"},
	{Numeric.Array, `{}`, "0000000000000000000006a4"},
	{Inet, `10.1.2.3/8`, "020800040a010203"},
	{Cidr, `2001:db8::/32`, "0320011020010db8000000000000000000000000"},
	{Macaddr, `08:00:2b:01:02:03`, "08002b010203"},
	{Macaddr8, `08:00:2b:01:02:03:04:05`, "08002b0102030405"},
	{Int4Range, `[1,5)`, "0200000004000000010000000400000005"},
	{NumRange, `(,1.5]`, "0c0000000c000200000000000100011388"},
	{Int4Range.Ranges.Multirange, `{[1,2),[4,)}`,
		"0000000200000011020000000400000001000000040000000200000009120000000400000004"},
	{TSVector, `'a':1A,3 'b'`, "0000000261000002c001000362000000"},
	{XML, `<a>b</a>`, "3c613e623c2f613e"},
}

func TestBinaryForms(t *testing.T) {
	for _, sample := range wireSamples {
		v, codec := vector.New(sample.t.Kind), sample.t.Codec
		if err := codec.Parse(shortestFloats, []byte(sample.text), NoMod, v); err != nil {
			t.Fatal(err)
		}
		data := codec.Encode(shortestFloats, nil, v, 0)
		if got := hex.EncodeToString(data); got != sample.binary {
			t.Errorf("%s %s is sent as %s, want %s", sample.t, sample.text, got, sample.binary)
		}
		if err := codec.Decode(shortestFloats, data, NoMod, v); err != nil {
			t.Fatal(err)
		}
		if got := string(codec.Format(shortestFloats, nil, v, 1)); got != sample.text {
			t.Errorf("%s %s is received as %s", sample.t, sample.text, got)
		}
	}
}

func TestTextRefusesWhatIsNotUTF8(t *testing.T) {
	for _, typ := range []*Type{Text, Varchar, Bpchar, Name, JSON, JSONB, Text.Array, Int4} {
		for _, bad := range []string{"\"\xff\"", "\"a\x00\"", "\"\xed\xa0\x80\""} {
			if err := typ.Codec.Parse(shortestFloats, []byte(bad), NoMod, vector.New(typ.Kind)); !pgerr.Is(err, pgerr.CharacterNotInRepertoire) {
				t.Errorf("%s %q: error %v", typ, bad, err)
			}
		}
	}
}

func TestDeepJSONIsRefused(t *testing.T) {
	for _, typ := range []*Type{JSON, JSONB} {
		err := typ.Codec.Parse(shortestFloats, []byte(strings.Repeat("[", 1<<20)), NoMod, vector.New(typ.Kind))
		if !pgerr.Is(err, pgerr.StatementTooComplex) {
			t.Errorf("%s: error %v", typ, err)
		}
	}
}

func TestParsingDoesNotAllocate(t *testing.T) {
	for typ, text := range map[*Type]string{Bool: "true", Int4: "-12345", Float8: "1.5e-3", Numeric: "1234.56", Text: "héllo"} {
		v, input := vector.New(typ.Kind), []byte(text)
		allocations := testing.AllocsPerRun(10, func() {
			v.Reset()
			if err := typ.Codec.Parse(shortestFloats, input, NoMod, v); err != nil {
				t.Fatal(err)
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", typ, allocations)
		}
	}
}

// FuzzValueCodecs checks that whatever is accepted, in either form, survives both forms.
func FuzzValueCodecs(f *testing.F) {
	for i, sample := range wireSamples {
		data, _ := hex.DecodeString(sample.binary)
		f.Add(uint8(i), false, []byte(sample.text))
		f.Add(uint8(i), true, data)
	}
	f.Fuzz(func(t *testing.T, which uint8, isBinary bool, input []byte) {
		typ := wireSamples[int(which)%len(wireSamples)].t
		v, codec, read := vector.New(typ.Kind), typ.Codec, typ.Codec.Parse
		if isBinary {
			read = codec.Decode
		}
		if err := read(shortestFloats, input, NoMod, v); err != nil {
			if v.Len() > 0 || pgerr.From(err).Code == pgerr.InternalError {
				t.Fatalf("%s %q: %d rows, error %v", typ, input, v.Len(), err)
			}
			return
		}
		text := codec.Format(shortestFloats, nil, v, 0)
		if err := codec.Parse(shortestFloats, text, NoMod, v); err != nil {
			t.Fatalf("%s %q: %v", typ, text, err)
		}
		if err := codec.Decode(shortestFloats, codec.Encode(shortestFloats, nil, v, 0), NoMod, v); err != nil {
			t.Fatalf("%s %q: %v", typ, text, err)
		}
		for row := range v.Len() {
			if back := codec.Format(shortestFloats, nil, v, row); !bytes.Equal(back, text) {
				t.Fatalf("%s %q came back as %q", typ, text, back)
			}
		}
	})
}
