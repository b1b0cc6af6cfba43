"""TEMP objects commit after the lake does, so an error from them says that the lake's commit stands."""

import os
import threading

import pytest

import lakelet as ll


def test_a_clash_over_a_temp_table_names_the_version_that_stands(lake, tmp_path):
    lake.sql("CREATE TEMP TABLE seen (n INT PRIMARY KEY); CREATE TABLE t (n INT)")
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)

    def clash():
        # Opening the pipe waits for the transaction to read it, which is after its own insert.
        with pipe.open("w") as rows:
            lake.sql("INSERT INTO seen VALUES (1)")
            rows.write("7\n")

    other = threading.Thread(target=clash)
    other.start()
    with pytest.raises(ll.LakeletError, match="version 2 was committed, but its changes to TEMP objects were not"):
        lake.sql(f"""BEGIN; INSERT INTO seen VALUES (1);
                     INSERT INTO t FROM read_csv('{pipe}', columns = {{n: INT}}, auto_detect = false); COMMIT""")
    other.join()
    assert lake.sql("FROM t").records() == [{"n": 7}]
