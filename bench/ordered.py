"""Times as-of joins, bars, exponential averages and row patterns on a running server, beside its peers.

    micromamba create -y -p DIR -c conda-forge polars python-duckdb
    DIR/bin/python ordered.py postgres://postgres@127.0.0.1:5454/postgres [--trino http://127.0.0.1:8080]

It needs psql, and replaces the server's tables `ticks`, `quotes`, `shuffled_ticks` and `shuffled_quotes`. Trino needs
a catalog `memory`, and compares the row patterns. Each query is also timed on a tenth of the rows.
It fails if an answer differs.
"""
import argparse
import json
import math
import os
import re
import statistics
import subprocess
import time
import urllib.request

# Polars is fastest with huge pages, which its allocator must be told of before it starts.
os.environ.setdefault("POLARS_THP", "1")
os.environ.setdefault("_RJEM_MALLOC_CONF", "thp:always,metadata_thp:always")

import duckdb  # noqa: E402
import polars as pl  # noqa: E402

# Ten ticks and ten quotes a second, in the order of their times, for a thousand symbols.
TABLES = {
    "ticks": """SELECT CAST(h % 1000 AS integer) AS sym, {start} + {step} * {tenth} AS ts,
        CAST(h % 99991 AS double precision) / 100 AS px, CAST(h % 997 AS integer) AS qty
        FROM (SELECT i, (i * i % 2147483647 * 48271 + i * 69621) % 2147483647 AS h FROM {numbers}) AS s""",
    "quotes": """SELECT CAST(h % 1000 AS integer) AS sym, {start} + {step} * {tenth} AS ts,
        CAST(h % 99991 AS double precision) / 100 AS bid
        FROM (SELECT i, (i * i % 2147483647 * 16807 + i * 39373) % 2147483647 AS h FROM {numbers}) AS s""",
}


def table_queries(rows, **spellings):
    """Yields the name and the query of each table, and of one like it whose times are in no order."""
    for table, query in TABLES.items():
        yield table, query.format(step="i", **spellings)
        yield "shuffled_" + table, query.format(step=f"(i * 6180341 % {rows + 1})", **spellings)


AS_OF = "SELECT sum(qty * bid) FROM ticks ASOF JOIN quotes USING (sym, ts)"
BARS = """SELECT sum(o + h + l + c + v) FROM (SELECT {} AS o, max(px) AS h, min(px) AS l, {} AS c, sum(qty) AS v
    FROM ticks GROUP BY sym, time_bucket(interval '1 hour', ts)) AS bars"""


def pattern(measure, clauses):
    return f"""SELECT sum(x) FROM ticks
        MATCH_RECOGNIZE (PARTITION BY sym ORDER BY ts MEASURES {measure} AS x {clauses}) AS m"""


def polars_bars(ticks):
    px, ts = pl.col("px"), pl.col("ts")
    bar = px.get(ts.arg_min()) + px.max() + px.min() + px.get(ts.arg_max()) + pl.col("qty").sum()
    return ticks.lazy().group_by("sym", ts.dt.truncate("1h").alias("hour")).agg(bar).select(px.sum()).collect().item()


def polars_ema(ticks):
    return ticks.select(pl.col("px").ewm_mean(alpha=0.1, adjust=False).over("sym", order_by="ts").sum()).item()


EMA = "SELECT sum(x) FROM (SELECT ema(px, 0.1) OVER (PARTITION BY sym ORDER BY ts) AS x FROM ticks) AS s"
DIPS = "PATTERN (s d+ u+) DEFINE d AS px < PREV(px), u AS px > PREV(px)"
FUNNEL = "PATTERN (a b* c) DEFINE a AS qty < 20, b AS qty < 900, c AS qty >= 900 AND px > a.px"

# Each has Oriel's query, and what the peers run. True stands for the same query.
QUERIES = {
    "asof": (AS_OF, {"DuckDB": True}),
    "asof_no_key": ("SELECT sum(qty * bid) FROM ticks t ASOF JOIN quotes q ON t.ts > q.ts", {"DuckDB": True}),
    "bars": (BARS.format("first(px, ts)", "last(px, ts)"),
             {"DuckDB": BARS.format("arg_min(px, ts)", "arg_max(px, ts)"), "Polars": polars_bars}),
    "ema": (EMA, {"Polars": polars_ema}),
    "pattern_dips": (pattern("LAST(d.px)", DIPS), {"Trino": True}),
    "pattern_funnel": (pattern("count(*)", FUNNEL), {"Trino": True}),
    "pattern_running_sum": (pattern("count(*)", "PATTERN (a+) DEFINE a AS sum(a.qty) <= 5000"), {"Trino": True}),
    # It nearly matches from every row, which takes Trino time quadratic in each partition.
    "pattern_near_miss": (pattern("count(*)", "PATTERN (a+ b | c) DEFINE b AS qty < 0, c AS qty = 0"), {}),
}
QUERIES |= {name + "_shuffled": QUERIES[name] for name in ("asof", "asof_no_key", "bars", "ema")}
QUERIES["asof_clustered"] = QUERIES["asof"]  # It comes last, as it changes the tables.


def on_tables_of(name, sql):
    return re.sub(r"\b(ticks|quotes)\b", r"shuffled_\1", sql) if name.endswith("shuffled") else sql


def median_time(work, runs):
    """Returns the answer, and the median seconds of the runs after a first."""
    answer, seconds = work(), []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return float(answer), statistics.median(seconds)


def psql(url, *statements):
    command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", url] + [part for s in statements for part in ("-c", s)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def time_oriel(url, names, rows, runs):
    numbers = f"generate_series(1::bigint, {rows}) AS g (i)"
    for table, query in table_queries(rows, start="timestamp '2024-01-01'", tenth="interval '0.1 s'", numbers=numbers):
        psql(url, f"DROP TABLE IF EXISTS {table}", f"CREATE TABLE {table} AS {query}")
    results = {}
    for name in names:
        for table in TABLES if name.endswith("clustered") else ():
            psql(url, f"CREATE INDEX {table}_order ON {table} (sym, ts)", f"CLUSTER {table} USING {table}_order")
        output = psql(url, r"\timing on", *[on_tables_of(name, QUERIES[name][0])] * (runs + 1))
        seconds = [float(ms) / 1000 for ms in re.findall(r"Time: ([\d.]+) ms", output)]
        results[name] = float(output.splitlines()[0]), statistics.median(seconds[1:])
    return results


def ask_trino(url, sql):
    request, rows = urllib.request.Request(url + "/v1/statement", sql.encode()), []
    while request:
        request.add_header("X-Trino-User", "bench")
        request.add_header("X-Trino-Catalog", "memory")
        request.add_header("X-Trino-Schema", "default")
        with urllib.request.urlopen(request) as response:
            page = json.load(response)
        if "error" in page:
            raise RuntimeError(page["error"]["message"])
        rows += page.get("data", [])
        request = "nextUri" in page and urllib.request.Request(page["nextUri"])
    return rows[0][0] if rows else None


def start_peers(rows, trino):
    """Loads the peers, and returns for each the function that runs its form of a named query."""
    duck = duckdb.connect()
    for table, query in table_queries(rows, start="timestamp '2024-01-01'", tenth="interval 100 millisecond",
                                      numbers=f"range(1, {rows + 1}) AS g (i)"):
        duck.execute(f"CREATE TABLE {table} AS {query}")
    frames = {table: pl.DataFrame(duck.table(table)).rechunk() for table in ("ticks", "shuffled_ticks")}
    peers = {
        "DuckDB": lambda name, sql: duck.execute(on_tables_of(name, sql)).fetchone()[0],
        "Polars": lambda name, query: query(frames[on_tables_of(name, "ticks")]),
    }
    if trino:
        numbers = f"""(SELECT a * 1000 + b AS i FROM UNNEST(sequence(0, {rows // 1000 - 1})) AS x (a),
            UNNEST(sequence(1, 1000)) AS y (b)) AS g"""
        query = TABLES["ticks"].format(
            start="timestamp '2024-01-01 00:00:00.000'", step="i", tenth="interval '0.1' second", numbers=numbers)
        ask_trino(trino, "DROP TABLE IF EXISTS ticks")
        ask_trino(trino, "CREATE TABLE ticks AS " + query)
        peers["Trino"] = lambda _, sql: ask_trino(trino, sql)
    return peers


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url")
    parser.add_argument("--trino", help="the URL of a Trino server")
    parser.add_argument("--rows", type=int, default=10_000_000,
                        help="a multiple of 10,000, up to 10 million with Trino")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", help="a regular expression for the names of the queries")
    options = parser.parse_args()
    names = [name for name in QUERIES if re.search(options.only, name)]
    small = time_oriel(options.url, names, options.rows // 10, options.runs)
    large = time_oriel(options.url, names, options.rows, options.runs)
    peers = start_peers(options.rows, options.trino)
    print("| query | Oriel | against a tenth of the rows | peers | fastest peer / Oriel |")
    print("|---|--:|--:|---|--:|")
    for name in names:
        (answer, seconds), (own, theirs), times = large[name], QUERIES[name], {}
        for peer in theirs.keys() & peers.keys():
            query = own if theirs[peer] is True else theirs[peer]
            expected, times[peer] = median_time(lambda: peers[peer](name, query), options.runs)
            if not math.isclose(answer, expected, rel_tol=1e-9):
                raise SystemExit(f"{name}: Oriel gives {answer}, and {peer} {expected}")
        listed = ", ".join(f"{peer} {times[peer]:.3f}" for peer in sorted(times))
        ratio = f"{min(times.values()) / seconds:.1f}" if times else ""
        print(f"| {name} | {seconds:.3f} | {seconds / small[name][1]:.1f} | {listed} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
