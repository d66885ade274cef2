package charset

import "testing"

func TestRoundTrip(t *testing.T) {
	latin, err := Lookup("'windows-1252'").Encode(nil, []byte("é€"))
	if err != nil || string(latin) != "\xe9\x80" {
		t.Fatalf("got %q, %v", latin, err)
	}
	back, err := Lookup("win1252").Decode(nil, latin)
	if err != nil || string(back) != "é€" {
		t.Fatalf("got %q, %v", back, err)
	}
}

func TestErrorsNameTheBytes(t *testing.T) {
	_, unencodable := Lookup("latin1").Encode(nil, []byte("€"))
	_, undecodable := Lookup("win1252").Decode(nil, []byte("\x81"))
	for want, err := range map[string]error{
		`invalid byte sequence for encoding "UTF8": 0xe9 0x20 0x62`:                                             Validate([]byte("a\xe9 bc")),
		`invalid byte sequence for encoding "UTF8": 0x00`:                                                       Validate([]byte("é\x00")),
		`character with byte sequence 0xe2 0x82 0xac in encoding "UTF8" has no equivalent in encoding "LATIN1"`: unencodable,
		`character with byte sequence 0x81 in encoding "WIN1252" has no equivalent in encoding "UTF8"`:          undecodable,
	} {
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
