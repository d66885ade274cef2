package spark

import (
	"encoding/base64"
	"slices"
	"testing"
)

// pyarrow wrote this stream.
const threeStrings = `
/////3AAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQ
ABAAAAAAAAEFEAAAABwAAAAEAAAAAAAAAAUAAABibG9jawAAAAQABAAEAAAA/////5gAAAAUAAAAAAAAAAwAFgAGAAUACAAMAAwA
AAAAAwQAGAAAABgAAAAAAAAAAAAKABgADAAEAAgACgAAAEwAAAAQAAAAAwAAAAAAAAAAAAAAAwAAAAAAAAAAAAAAAAAAAAAAAAAA
AAAAAAAAABAAAAAAAAAAEAAAAAAAAAAIAAAAAAAAAAAAAAABAAAAAwAAAAAAAAAAAAAAAAAAAAAAAAADAAAAAwAAAAgAAABvbmV0
aHJlZf////8AAAAA`

func TestArrowStream(t *testing.T) {
	stream, err := base64.StdEncoding.DecodeString(threeStrings)
	if err != nil {
		t.Fatal(err)
	}
	for length := range len(stream) + 1 {
		var got []string
		err := eachString(stream[:length:length], func(value []byte) error {
			got = append(got, string(value))
			return nil
		})
		whole := slices.Equal(got, []string{"one", "", "three"})
		if got != nil && !whole || length == len(stream) && (err != nil || !whole) {
			t.Errorf("%d bytes give %q, %v", length, got, err)
		}
	}
}

func TestSessionsAreRetired(t *testing.T) {
	s := new(session)
	c := &Client{current: s}
	for range sessionJobs - 1 {
		c.count(s, 1)
	}
	if c.current != s {
		t.Error("the session was retired early")
	}
	c.count(s, 1)
	if c.current != nil {
		t.Error("the session was not retired")
	}
}
