package types

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// XML is the type of well-formed XML content, which is kept as text. It has no operations but casts.
var XML = define(&Type{
	OID: 142, Name: "xml", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: xmlCodec{}, Unordered: true,
}, 143)

type xmlCodec struct{}

func (xmlCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	// The text is UTF-8 by now, whatever its declaration says.
	decoder := xml.NewDecoder(bytes.NewReader(text[len(xmlDeclaration.Find(text)):]))
	decoder.Entity = map[string]string{}
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			out.AppendBytes(text)
			return nil
		}
		if err != nil {
			return pgerr.New(pgerr.InvalidXMLContent, "invalid XML content").WithDetail("%v", err)
		}
		if doctype, ok := token.(xml.Directive); ok {
			for _, declared := range xmlEntity.FindAllSubmatch(doctype, -1) {
				decoder.Entity[string(declared[1])] = ""
			}
		}
	}
}

var (
	xmlDeclaration = regexp.MustCompile(`^<\?xml\s+version\s*=\s*["']([^"']*)["']` +
		`(?:\s+encoding\s*=\s*["'][^"']*["'])?(?:\s+standalone\s*=\s*["'](yes|no)["'])?\s*\?>`)
	xmlEntity = regexp.MustCompile(`<!ENTITY\s+(\S+)`)
)

// Format leaves the encoding out of a declaration, and all of it if it then says only the defaults.
func (xmlCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	text := v.Bytes(row)
	parts := xmlDeclaration.FindSubmatch(text)
	if parts == nil {
		return append(dst, text...)
	}
	version, standalone := parts[1], parts[2]
	text = text[len(parts[0]):]
	switch {
	case standalone != nil:
		dst = fmt.Appendf(dst, `<?xml version="%s" standalone="%s"?>`, version, standalone)
	case string(version) != "1.0":
		dst = fmt.Appendf(dst, `<?xml version="%s"?>`, version)
	default:
		text = bytes.TrimPrefix(text, []byte("\n"))
	}
	return append(dst, text...)
}

func (c xmlCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

func (c xmlCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.Format(env, dst, v, row)
}
