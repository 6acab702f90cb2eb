"""Rows to store, and ways to look at a cache file."""

import duckdb
import pyarrow as pa


def rows(*names):
    return pa.Table.from_pylist(
        [{"shape_a": name, "shape_b": "b", "method": 1, "ted": [1, 2]} for name in names]
    )


def stored(store):
    return store.query("FROM distances ORDER BY shape_a")["shape_a"].to_pylist()


def run_sql(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)
