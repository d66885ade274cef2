"""Exchanges Parquet files with pyarrow and DuckDB, for peers_test.go.

    peers.py write DIR    writes the files that Oriel must read; testdata/peers holds a copy of them
    peers.py check DIR    reads the files that Oriel wrote, with both
"""
import math
import sys
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq


def formula():
    """The rows of the view formula in peers_test.go."""
    columns = {
        "id": (pa.int64(), lambda i: i),
        "n": (pa.int32(), lambda i: None if i % 7 == 0 else i * i - 5000),
        "big": (pa.int64(), lambda i: (i * 37 % 150 - 75) * 120_000_000_000_000_001),
        "f": (pa.float32(), lambda i: i / 4),
        "d": (pa.float64(), lambda i: None if i < 40 else i / 8),
        "b": (pa.bool_(), lambda i: None if i % 5 == 0 else i % 3 == 0),
        "word": (pa.string(), lambda i: None if i % 3 == 0 else f"word-{i % 11}"),
        "name": (pa.string(), lambda i: f"é{i * i}"),
        "price": (pa.decimal128(9, 2), lambda i: Decimal(i - 70) / 4),
        "tags": (pa.list_(pa.int32()), lambda i: None if i % 9 == 0 else list(range(i % 4))),
    }
    return pa.table({name: pa.array([value(i) for i in range(150)], kind) for name, (kind, value) in columns.items()})


def write_encodings(folder):
    table = formula()
    small = {"data_page_size": 100, "write_batch_size": 13, "row_group_size": 100, "store_schema": False}
    deltas = {"id": "DELTA_BINARY_PACKED", "n": "DELTA_BINARY_PACKED", "big": "DELTA_BINARY_PACKED", "b": "RLE",
              "word": "DELTA_LENGTH_BYTE_ARRAY", "name": "DELTA_BYTE_ARRAY", "price": "DELTA_BYTE_ARRAY"}
    for name, options in {
        "plain": {"use_dictionary": False, "compression": "none", "write_page_checksum": True},
        "dictionary": {"compression": "snappy", "dictionary_pagesize_limit": 120},
        "delta": {"use_dictionary": False, "column_encoding": deltas, "compression": "zstd", "data_page_version": "2.0"},
        "split": {"use_dictionary": False, "use_byte_stream_split": ["id", "n", "f", "d", "price"], "compression": "gzip"},
        "brotli": {"compression": "brotli", "data_page_version": "2.0", "store_decimal_as_integer": True},
        "lz4": {"compression": "lz4", "version": "1.0", "use_compliant_nested_type": False},
    }.items():
        pq.write_table(table, folder / f"formula_{name}.parquet", **small, **options)
    duckdb.register("formula", table)
    for version in "V1", "V2":
        duckdb.sql(f"COPY formula TO '{folder}/formula_duckdb_{version}.parquet' (PARQUET_VERSION {version})")


def write_types(folder):
    moment = datetime(1969, 12, 31, 23, 59, 58, 500000)
    values = {
        "i8": (pa.int8(), -128), "u8": (pa.uint8(), 255), "u16": (pa.uint16(), 65535), "u32": (pa.uint32(), 2**32 - 1),
        "u64": (pa.uint64(), 2**64 - 1), "half": (pa.float16(), -0.25),
        "wide": (pa.decimal256(50, 3), Decimal("-1" + "0" * 40 + ".125")), "bytes": (pa.binary(), b"\x00\xff"),
        "fixed": (pa.binary(2), b"ab"), "day": (pa.date32(), date(1, 1, 1)), "clock": (pa.time32("ms"), time(1, 2, 3)),
        "fine": (pa.time64("ns"), 1999), "millis": (pa.timestamp("ms"), moment), "nanos": (pa.timestamp("ns", "UTC"), -1),
        "secs": (pa.duration("s"), 5400), "took": (pa.duration("ns"), -1500000), "nothing": (pa.null(), None),
        "laps": (pa.list_(pa.duration("ms")), [1500, None]), "grid": (pa.list_(pa.list_(pa.int8())), [[1], [], None, [2, 3]]),
        "pairs": (pa.map_(pa.int32(), pa.list_(pa.string())), [(1, ["a"]), (2, None)]),
        "who": (pa.struct([("at", pa.timestamp("us")), ("x", pa.float64()), ("ok", pa.bool_()),
                           ("legs", pa.list_(pa.struct([("km", pa.decimal128(4, 1)), ("to", pa.string())])))]),
                {"at": moment, "x": math.nan, "ok": True, "legs": [{"km": Decimal("1.5"), "to": None}, None]}),
    }
    table = pa.table({name: pa.array([value, None], kind) for name, (kind, value) in values.items()})
    pq.write_table(table, folder / "types_arrow.parquet")
    pq.write_table(table.select(["millis"]), folder / "types_int96.parquet", use_deprecated_int96_timestamps=True)
    pq.write_table(table.select(["i8"]).slice(0, 0), folder / "types_empty.parquet")
    duckdb.sql(f"""COPY (SELECT 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS id, interval '14 months 3 days 1.5 seconds' AS span,
        '-infinity'::date AS never, 'infinity'::timestamp AS forever, '{{"a": 1}}'::json AS doc, 'x'::ENUM('x') AS label,
        -1234567890123456789012.5::decimal(30, 1) AS amount, timestamptz '2024-03-25 10:00:00+01' AS "At") TO '{folder}/types_duckdb.parquet'""")
    duckdb.sql(f"""COPY (FROM (VALUES (1, 'a/b c', 2024), (2, NULL, 2024), (3, 'z', 2025)) t(id, city, year))
        TO '{folder}/hive' (FORMAT parquet, PARTITION_BY (year, city), OVERWRITE)""")


def check(folder):
    want = {
        "yes": True, "i2": -32768, "i4": 2147483647, "i8": -2**63, "f4": 1.5, "f8": 1e300, "price": Decimal("-12.50"),
        "wide": Decimal("12345678901234567890.123"), "free": Decimal("0.001"), "odd": "NaN", "day": date(2024, 3, 25),
        "clock": time(1, 2, 3, 4), "at": datetime(1969, 1, 2, 3, 4, 5, 6), "zoned": datetime(2024, 3, 25, 9, tzinfo=timezone.utc),
        "back": "-00:00:00.000001", "word": "é", "short": "ab", "padded": "a  ", "bytes": b"\x00\xff", "doc": '{"a":  1}',
        "bin": '{"a": [1]}', "id": uuid.UUID("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), "ints": [1, None, 3], "none": [],
        "sums": [Decimal("1.5")], "host": "10.0.0.1", "during": "[1,5)", "mood": "glad", "count": 7, "pair": "(1,x)",
    }
    path = str(folder / "types.parquet")
    result = duckdb.execute("FROM read_parquet(?)", [path])
    duck = [dict(zip([column[0] for column in result.description], row)) for row in result.fetchall()]
    arrow = pq.read_table(path, page_checksum_verification=True).to_pylist()
    # Arrow has no type for Parquet's intervals, and gives their bytes.
    for rows, span in (duck, timedelta(days=3, seconds=1.5)), (arrow, bytes([0] * 4 + [3, 0, 0, 0, 220, 5, 0, 0])):
        assert rows[0] == {**want, "span": span}, {k: v for k, v in rows[0].items() if want.get(k) != v}
        assert set(rows[1].values()) == {None}, rows[1]
    rows = formula().to_pylist()
    for compression in "snappy", "zstd", "gzip", "none":
        path = str(folder / f"{compression}.parquet")
        assert pq.read_table(path).to_pylist() == rows, compression
        assert duckdb.execute("FROM read_parquet(?)", [path]).fetchall() == [tuple(r.values()) for r in rows], compression
        found = duckdb.execute("SELECT count(*) FROM read_parquet(?) WHERE price < 0 AND name > 'é2'", [path]).fetchone()
        assert found[0] == sum(r["price"] < 0 and r["name"] > "é2" for r in rows), compression
    places = [(1, "a/b c"), (2, None), (3, "NULL")]
    assert duckdb.execute("FROM read_parquet(?) ORDER BY id", [f"{folder}/places/*/*.parquet"]).fetchall() == places
    table = pq.read_table(folder / "places", partitioning=ds.partitioning(flavor="hive"))
    assert sorted(tuple(row.values()) for row in table.to_pylist()) == places


if __name__ == "__main__":
    target = Path(sys.argv[2])
    if sys.argv[1] == "write":
        write_encodings(target)
        write_types(target)
    else:
        check(target)
