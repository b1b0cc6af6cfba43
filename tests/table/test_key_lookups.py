"""SQL that names keys finds their rows through the key index, and reads only the pages that hold them."""

import random
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import lakelet as ll
from harness.store_costs import cost_of
from harness.tuples import tuples

pytestmark = pytest.mark.on_disk

ROWS = 2_000_000
KEYS = sorted(random.Random(1).sample(range(ROWS // 2), 20))
LISTED = ", ".join(f"hash({key})" for key in KEYS)


@pytest.fixture(scope="module", params=["as loaded", "with rows gone", "clustered"])
def original(request, tmp_path_factory):
    """Keys come in no order, so no bounds can find them."""
    folder = tmp_path_factory.mktemp("keys")
    with ll.open(folder) as lake:
        schema = {"id": "UBIGINT", "line": "INTEGER", "n": "BIGINT", "h": "UBIGINT"}
        clustered = {"cluster_by": ["h"]} if request.param == "clustered" else {}
        lake.create_table("t", schema=schema, pk=["id", "line"], **clustered)
        lake.sql(f"INSERT INTO t SELECT hash(i // 2), i % 2, i // 2, hash(i, 1) FROM range({ROWS}) r(i)")
        if request.param == "with rows gone":
            lake.sql(f"DELETE FROM t WHERE n % 3 = 0 AND n NOT IN {tuple(KEYS)}")
            lake.sql("UPDATE t SET h = h // 2 WHERE n % 3 = 1")
            # These commits rewrite the edited fragments and finish the merges, which the tests would else count.
            for key in range(60):
                lake.sql("INSERT INTO t VALUES (?, 0, 0, 0)", [key + 10])
        if clustered:
            lake.table("t").maintain().result()
        lake.create_view("v", "SELECT sum(n) AS total FROM t")
    return folder


@pytest.fixture
def lake_uri(original, tmp_path):
    return shutil.copytree(original, tmp_path / "lake")


def parquet_files(table):
    return [Path(path) for path in table.files() if path.endswith(".parquet")]


STATEMENTS = {
    "a list": (f"DELETE FROM t WHERE id IN ({LISTED})", -2 * sum(KEYS)),
    "a whole key": (f"DELETE FROM t WHERE id = hash({KEYS[3]}) AND line = 1", -KEYS[3]),
    "a subquery": ("DELETE FROM t WHERE id IN (SELECT hash(key) FROM keys)", -2 * sum(KEYS)),
    "a join": ("UPDATE t SET n = n + 1 FROM keys WHERE id = hash(key) AND line = 0", len(KEYS)),
    "a merge": (
        """MERGE INTO t USING (SELECT hash(key) AS id, 1 AS line FROM keys) s USING (id, line)
        WHEN MATCHED THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT BY NAME""",
        -sum(KEYS),
    ),
    "an upsert": (
        "INSERT INTO t SELECT hash(key), 0, 5, 5 FROM keys ON CONFLICT DO UPDATE SET n = n + excluded.n",
        5 * len(KEYS),
    ),
}


@pytest.mark.parametrize("case", STATEMENTS)
def test_a_write_by_key_reads_a_small_part_of_the_table(lake, case):
    statement, difference = STATEMENTS[case]
    ((before,),) = tuples(lake.table("v"))
    cost, _ = cost_of(lake, lambda: (lake.sql(statement, tables={"keys": pa.table({"key": KEYS})}), lake.refresh()))
    assert tuples(lake.table("v")) == tuples(lake.sql("SELECT sum(n) FROM t")) == [(before + difference,)]
    # Of a clustered row group, the ids are read too.
    share = 1.5 if "h" in lake.table("t").cluster_by else 10
    assert cost.bytes_read < sum(path.stat().st_size for path in parquet_files(lake.table("t"))) / share


def test_a_transaction_finds_its_own_keys(lake):
    with lake.transaction() as transaction:
        transaction.sql(f"INSERT INTO t VALUES (hash({KEYS[0]}), 7, -1, 0)")
        transaction.sql(f"UPDATE t SET id = 1 WHERE id = hash({KEYS[0]}) AND line = 0")
        transaction.sql(f"DELETE FROM t WHERE id = hash({KEYS[0]}) AND line = 1")
        found = transaction.sql(f"SELECT id = 1, line, n FROM t WHERE id IN (1, hash({KEYS[0]}))")
    assert tuples(found) == [(False, 7, -1), (True, 0, KEYS[0])]


def test_the_changes_of_a_merge_of_whole_rows_read_no_data_file(lake):
    before = lake.table("t")
    rows = lake.sql(f"SELECT id, line, -n AS n, h FROM t WHERE id IN ({LISTED})").to_arrow()
    lake.commit(before.merge_rows(rows, ["id", "line"]))
    for path in parquet_files(before):
        path.unlink()
    changes = lake.table("t").changes_since(before).to_arrow()
    assert sorted(changes["n"].to_pylist()) == sorted(2 * [*KEYS, *(-key for key in KEYS)])
