package text

import (
	"crypto/rand"
	"encoding/binary"
	"sync/atomic"
	"time"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (f family) registerUUIDs() {
	f.Scalar("gen_random_uuid", nil, types.UUID, function.Appending(uuidV4)).Volatility = function.Volatile
	f.Scalar("uuidv4", nil, types.UUID, function.Appending(uuidV4)).Volatility = function.Volatile
	f.Scalar("uuidv7", nil, types.UUID, function.Appending(uuidV7)).Volatility = function.Volatile
	shifted := f.Scalar("uuidv7", args(types.Interval), types.UUID, function.Appending(uuidV7))
	shifted.Volatility, shifted.ArgNames = function.Volatile, []string{"shift"}
	f.Scalar("uuid_extract_version", args(types.UUID), types.Int2, extractFromUUID(uuidVersion))
	f.Scalar("uuid_extract_timestamp", args(types.UUID), types.TimestampTZ, extractFromUUID(uuidTimestamp))
}

// appendUUID completes the first half of a UUID with a version, and adds a random second half.
func appendUUID(dst []byte, firstHalf, version uint64) []byte {
	dst = binary.BigEndian.AppendUint64(dst, firstHalf&^0xF000|version<<12)
	return binary.BigEndian.AppendUint64(dst, randomBits()>>2|1<<63)
}

func randomBits() uint64 {
	var data [8]byte
	rand.Read(data[:]) // It is documented never to fail.
	return binary.BigEndian.Uint64(data[:])
}

func uuidV4(_ *function.Call, _ int, dst []byte) ([]byte, error) {
	return appendUUID(dst, randomBits(), 4), nil
}

// lastUUIDNanos makes the UUIDs of version 7 ascend, however fast they are made.
var lastUUIDNanos atomic.Int64

// uuidV7 starts with 48 bits of Unix milliseconds and 12 bits of their fraction.
func uuidV7(c *function.Call, row int, dst []byte) ([]byte, error) {
	const nanosPerTick = int64(time.Millisecond)>>12 + 1
	var nanos int64
	for done := false; !done; {
		last := lastUUIDNanos.Load()
		nanos = max(time.Now().UnixNano(), last+nanosPerTick)
		done = lastUUIDNanos.CompareAndSwap(last, nanos)
	}
	micros := nanos / 1000
	if len(c.Args) == 1 {
		unixEpoch := datetime.FromTime(time.Unix(0, 0))
		shifted, err := c.Env.Time.TimeZone().AddInterval(micros+unixEpoch, c.Args[0].Intervals[row])
		if err != nil {
			return nil, err
		}
		if micros = shifted - unixEpoch; shifted < unixEpoch || uint64(micros/1000) >= 1<<48 {
			return nil, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range for UUID version 7")
		}
	}
	fraction := (micros%1000*1000 + nanos%1000) << 12 / int64(time.Millisecond)
	return appendUUID(dst, uint64(micros/1000)<<16|uint64(fraction), 7), nil
}

// extractFromUUID gives NULL for a UUID that is not of the standard variant.
func extractFromUUID(extract func(firstHalf uint64) (int64, bool)) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		uuid := c.Args[0].Bytes(row)
		if value, ok := extract(binary.BigEndian.Uint64(uuid)); ok && uuid[8]>>6 == 2 {
			c.Out.AppendInt(value)
		} else {
			c.Out.AppendNull()
		}
		return nil
	})
}

func uuidVersion(firstHalf uint64) (int64, bool) { return int64(firstHalf >> 12 & 0xF), true }

func uuidTimestamp(firstHalf uint64) (int64, bool) {
	switch version, _ := uuidVersion(firstHalf); version {
	case 1: // Tenths of microseconds since the Gregorian reform, the lowest bits first.
		tenths := firstHalf&0xFFF<<48 | firstHalf>>16&0xFFFF<<32 | firstHalf>>32
		return datetime.FromTime(time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC)) + int64(tenths/10), true
	case 7:
		return datetime.FromTime(time.UnixMilli(int64(firstHalf >> 16))), true
	default:
		return 0, false
	}
}
