"""Times ten queries of workload.sql on a running server and, as expressions, on Polars.

    micromamba create -y -p DIR -c conda-forge polars
    DIR/bin/python against_polars.py postgres://postgres@127.0.0.1:5454/postgres

It needs psql, and replaces the server's table `events`. It fails if an answer differs.
"""
import argparse
import datetime
import math
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

# Polars is fastest with huge pages, which its allocator must be told of before it starts.
os.environ.setdefault("POLARS_THP", "1")
os.environ.setdefault("_RJEM_MALLOC_CONF", "thp:always,metadata_thp:always")

import polars as pl  # noqa: E402


def read_workload():
    pieces = re.split(r"(?m)^-- (\w+)$", (Path(__file__).parent / "workload.sql").read_text())
    return dict(zip(pieces[1::2], pieces[2::2]))


def make_events(rows):
    """Returns the table that the workload's setup makes, with the narrowest types that hold it."""
    i = pl.int_range(1, rows + 1, dtype=pl.Int64, eager=True)
    s = i * 61803399 % 100000007
    h = (i * i % 2147483647 * 48271 + i * 69621) % 2147483647
    start = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc).timestamp()
    return pl.DataFrame({
        "id": i,
        "usr": (h % 100000).cast(pl.Int32),
        "region": "region-" + (h // 7 % 8).cast(pl.String),
        "sku": "sku-" + (h // 11 % 1000).cast(pl.String),
        "ts": ((s + int(start)) * 1_000_000).cast(pl.Datetime("us")),
        "day": (s // 86400).cast(pl.Int32),
        "qty": (h // 17 % 1000).set(h // 13 % 10 == 0, None),
        "price": h // 19 % 1000000 / 100,
    })


def equivalents():
    """Returns, by name, an expression with the values of the query's window column."""
    day, price, qty = pl.col("day"), pl.col("price"), pl.col("qty")

    def in_time(expression, partition):
        return expression.over(partition, order_by="ts")

    return {
        "rank": day.rank("min").over("usr").cast(pl.Int64),
        "rank_text_key": price.rank("dense", descending=True).over("sku").cast(pl.Int64),
        "running_sum": in_time(qty.fill_null(0).cum_sum(), "usr"),
        "sliding_min": price.sort_by("ts").rolling_min(1001, min_samples=1),
        "shrinking_sum": qty.fill_null(0).sort_by("id").cum_sum(reverse=True),
        "shrinking_max": in_time(price.cum_max(reverse=True), "region"),
        "range_interval": price.rolling_mean_by("ts", "7d", closed="both").over("sku"),
        "lead": in_time(qty.shift(-2, fill_value=0), "usr"),
        "ignore_nulls": in_time(qty.forward_fill(), "usr"),
        "moving_median": in_time(price.rolling_median(101, min_samples=1), "sku"),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url")
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3, help="warm runs, after the first; their median counts")
    options = parser.parse_args()

    def psql(script):
        command = ["psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-v", f"rows={options.rows}", options.url]
        return subprocess.run(command, input=script, text=True, stdout=subprocess.PIPE, check=True).stdout

    queries, events = read_workload(), make_events(options.rows)
    psql("DROP TABLE IF EXISTS events;" + queries["setup"])
    print("| query | Oriel | Polars | ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, expression in equivalents().items():
        theirs = []
        for _ in range(1 + options.runs):
            start = time.perf_counter()
            expected = events.select(expression.sum()).item()
            theirs.append(time.perf_counter() - start)
        # For each run, psql prints the answer and then "Time: 12.3 ms".
        lines = psql("\\timing on\n" + queries[name] * (1 + options.runs)).splitlines()
        ours = [float(line.split()[1]) / 1000 for line in lines[1::2]]
        if not math.isclose(float(lines[0]), expected, rel_tol=1e-9):
            raise SystemExit(f"{name}: Oriel answers {lines[0]}, and Polars {expected}")
        oriel, polars = statistics.median(ours[1:]), statistics.median(theirs[1:])
        ratios.append(polars / oriel)
        print(f"| {name} | {oriel:.3f} | {polars:.3f} | {ratios[-1]:.1f} |")
    print(f"\nOver Polars {pl.__version__}: median {statistics.median(ratios):.1f} times, least {min(ratios):.1f} times")


if __name__ == "__main__":
    main()
