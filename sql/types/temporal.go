package types

import "github.com/orieldb/oriel/sql/vector"

// The temporal types. Package datetime describes their values.
var (
	Date = define(&Type{
		OID: 1082, Name: "date", Category: CategoryDateTime, Size: 4, Kind: vector.Int, Codec: dateCodec{},
	}, 1182)
	Time = define(&Type{
		OID: 1083, Name: "time", SQLName: "time without time zone", Category: CategoryDateTime,
		Size: 8, Kind: vector.Int, Codec: timeCodec{}, Modifier: secondsModifier{"time", false, fitTime},
	}, 1183)
	TimeTZ = define(&Type{
		OID: 1266, Name: "timetz", SQLName: "time with time zone", Category: CategoryDateTime,
		Size: 12, Kind: vector.Int, Codec: timeTZCodec{}, Modifier: secondsModifier{"time", true, fitTimeTZ},
	}, 1270)
	Timestamp = define(&Type{
		OID: 1114, Name: "timestamp", SQLName: "timestamp without time zone", Category: CategoryDateTime,
		Size: 8, Kind: vector.Int, Codec: timestampCodec{}, Modifier: secondsModifier{"timestamp", false, fitTimestamp},
	}, 1115)
	TimestampTZ = define(&Type{
		OID: 1184, Name: "timestamptz", SQLName: "timestamp with time zone", Category: CategoryDateTime, Preferred: true,
		Size: 8, Kind: vector.Int, Codec: timestampTZCodec{}, Modifier: secondsModifier{"timestamp", true, fitTimestamp},
	}, 1185)
	Interval = define(&Type{
		OID: 1186, Name: "interval", Category: CategoryTimespan, Preferred: true,
		Size: 16, Kind: vector.Interval, Codec: intervalCodec{}, Modifier: intervalModifier{},
	}, 1187)
)
