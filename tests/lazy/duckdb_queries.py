"""Queries a table's dataset from the `duckdb` package. It is a script, so that it can run beside any release.

Usage: duckdb_queries.py FOLDER_FOR_A_LAKE LARGE_LAKE
"""

import sys

import duckdb
import pyarrow.dataset as ds

import lakelet as ll
from harness.edge_values import EDGES, LARGE_ROWS, create_edges, quoted
from harness.store_costs import cost_of


def connect():
    return duckdb.connect(config={"autoinstall_known_extensions": False})


def check_rows(folder):
    """The same rows in memory are the reference, since DuckDB has its own faults in the filters that it gives Arrow."""
    with ll.open(folder) as lake, connect() as connection:
        table = create_edges(lake)
        connection.register("lazy", table.to_dataset())
        connection.register("eager", ds.dataset(table.to_arrow()))
        for name, (sql_type, values) in EDGES.items():
            # DuckDB 1.5 fails to write some of the filters on these for any dataset.
            if name.startswith(".") or sql_type.startswith(("ENUM", "UBIGINT")):
                continue
            kind = connection.execute(f"DESCRIBE SELECT {quoted(name)} FROM lazy").fetchone()[1]
            constants = [f"({value})::{kind}" for value in values]
            tests = [f"{operator} {one}" for operator in ("=", "<", ">=") for one in constants]
            for test in [*tests, "IS NULL", f"IN ({constants[0]}, {constants[-1]})", f"<> {constants[0]}"]:
                query = f"SELECT id FROM {{}} WHERE {quoted(name)} {test} ORDER BY id"
                lazy, eager = (connection.execute(query.replace("{}", one, 1)).fetchall() for one in ("lazy", "eager"))
                assert lazy == eager, query


def check_reads(large_lake):
    def cold(query, parameters=()):
        with ll.open(large_lake) as lake, connect() as connection:
            connection.register("large", lake.table("large").to_dataset())
            cost, rows = cost_of(lake, lambda: connection.execute(query, parameters).fetchall())
            return rows, cost.bytes_read

    rows, whole = cold("SELECT count(noise), min(id), min(name), min(day) FROM large")
    assert rows[0][0] == LARGE_ROWS - 1
    for query, parameters, expected, share in [
        # PyArrow goes on reading after a LIMIT, and with any dataset may crash a process that ends meanwhile.
        ("SELECT count(noise) FROM (FROM large LIMIT 1)", (), [(1,)], 1.1),
        ("SELECT noise FROM large WHERE id = 7", (), [("changed",)], 0.3),
        ("SELECT noise FROM large WHERE id = ?", [8], [], 0.3),
        ("SELECT id, length(noise) FROM large WHERE name = ?", ["n0300000"], [(300_000, 32)], 0.3),
        ("SELECT id, noise FROM large WHERE name = ?", ["' OR true --"], [], 0.3),
        ("SELECT count(noise) FROM large WHERE id IN (7, 8, 20)", (), [(2,)], 0.3),
        ("SELECT count(noise) FROM large WHERE day BETWEEN '2020-01-02' AND '2020-01-03'", (), [(2000,)], 0.3),
        ("SELECT count(DISTINCT day) FROM large", (), [(LARGE_ROWS // 1000,)], 0.05),
        ("SELECT count(*) FROM large", (), [(LARGE_ROWS - 1,)], 0.3),
        ("SELECT count(*) FROM large a JOIN large b USING (id) WHERE a.id < 10", (), [(9,)], 0.3),
    ]:
        rows, size = cold(query, parameters)
        print(f"{size / whole:6.1%} of {whole} bytes: {query}")
        assert rows == expected, query
        assert size < share * whole, query


if __name__ == "__main__":
    check_rows(sys.argv[1])
    check_reads(sys.argv[2])
    print(duckdb.__version__)
