"""Objects in a commit that is finished from its receipt."""

import pytest

import lakelet as ll
from harness.tuples import tuples


def test_a_receipt_holds_plain_views_macros_types_and_comments(s3, proxy):
    with ll.open(s3.new_folder(), storage_options={"max_attempts": "1"}) as lake:
        lake.sql("CREATE TABLE t AS SELECT 1 AS n; CREATE VIEW old AS FROM t")
        proxy.answer = lambda request: (
            None if request.method == "PUT" and "/log/" in request.path else proxy.forward(request)
        )
        with pytest.raises(ll.AmbiguousCommitError) as raised:
            lake.sql("""BEGIN; DROP VIEW old; CREATE TYPE wide AS BIGINT; CREATE MACRO f(x) AS x::wide + 1;
                        CREATE VIEW p (m) AS SELECT f(n) FROM t; COMMENT ON VIEW p IS 'kept'; COMMIT""")
        proxy.answer = proxy.forward
        lake.sql("INSERT INTO t VALUES (2)")
        lake.recover_write(raised.value.receipt)
        assert tuples(lake.sql("SELECT m, view_name, comment FROM p, duckdb_views")) == [
            (2, "p", "kept"),
            (3, "p", "kept"),
        ]
