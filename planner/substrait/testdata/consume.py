"""Runs Substrait plans on DataFusion, and prints their rows as PostgreSQL's text."""
import base64
import json
import sys

import pyarrow as pa
from datafusion import SessionContext, substrait

SCHEMAS = {
    "t": dict(id=pa.int64(), p=pa.string(), o=pa.int32(), v=pa.int32(), f=pa.float64(),
              m=pa.decimal128(8, 2), d=pa.date32(), ts=pa.timestamp("us")),
    "u": dict(p=pa.string(), w=pa.int32()),
}


def text(value):
    if value is None:
        return ""
    if isinstance(value, bool):
        return "t" if value else "f"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value)


def run(context, encoded):
    try:
        plan = substrait.Serde.deserialize_bytes(base64.b64decode(encoded))
        frame = context.create_dataframe_from_logical_plan(substrait.Consumer.from_substrait_plan(context, plan))
        return ["|".join(map(text, row)) for batch in frame.collect() for row in zip(*(c.to_pylist() for c in batch.columns))]
    except Exception as error:  # reported as a wrong answer, beside its query
        return [str(error)]


request, context = json.load(sys.stdin), SessionContext()
for name, schema in SCHEMAS.items():
    columns = zip(*(row.split("|") for row in request["tables"][name]))
    arrays = [pa.array([cell or None for cell in cells], pa.string()).cast(kind) for cells, kind in zip(columns, schema.values())]
    context.register_record_batches(name, [[pa.record_batch(arrays, names=list(schema))]])
json.dump([run(context, plan) for plan in request["plans"]], sys.stdout)
