import pytest

import lakelet as ll

WIDE_ROWS = "SELECT range AS id, md5(range::VARCHAR) AS name FROM range(1500000)"


@pytest.fixture
def lake(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with ll.open(tmp_path / "lake", memory_limit="40MB", threads=1) as opened:
        yield opened


def test_work_that_fits_in_memory_needs_no_temporary_folder(lake):
    lake.sql("CREATE TABLE t AS FROM range(3); CREATE MATERIALIZED VIEW v AS SELECT max(range) AS n FROM t")
    assert lake.sql("FROM v").records() == [{"n": 2}]


@pytest.mark.parametrize("statement", [WIDE_ROWS, f"CREATE MATERIALIZED VIEW v AS {WIDE_ROWS}"], ids=["query", "view"])
def test_work_that_spills_names_the_folder(lake, statement):
    with pytest.raises(ll.StorageError, match="absent") as caught:
        lake.sql(statement)
    assert "TMPDIR" in caught.value.hint
    assert lake.views() == []
