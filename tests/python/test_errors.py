import pickle
from pathlib import Path

import pytest

import lakelet as ll

BASES = {
    ll.InvalidInputError: [ValueError],
    ll.DeltaError: [ll.InvalidInputError],
    ll.CheckError: [ll.InvalidInputError],
    ll.LateRowError: [ll.InvalidInputError],
    ll.LimitError: [ll.InvalidInputError],
    ll.MissingSourceAsset: [ll.NotFoundError, FileNotFoundError],
    ll.ConcurrentWriteError: [ll.ConflictError],
    ll.AmbiguousCommitError: [],
    ll.StorageError: [OSError],
    ll.CorruptDataError: [],
    ll.GarbageCollectionAborted: [],
    ll.UnsupportedError: [],
}


@pytest.mark.parametrize(("error_class", "bases"), BASES.items())
def test_errors_have_their_bases_and_cross_processes(error_class, bases):
    error = pickle.loads(pickle.dumps(error_class("what went wrong", "what to do")))
    assert all(isinstance(error, base) for base in [error_class, ll.LakeletError, *bases])
    assert (str(error), error.hint) == ("what went wrong", "what to do")


def test_the_engines_errors_keep_their_class_and_hint(shop):
    with pytest.raises(ll.NotFoundError, match="ordres") as missing:
        shop.table("ordres")
    with pytest.raises(ll.InvalidInputError, match="SELEC") as invalid:
        shop.sql("SELEC 1")
    assert missing.value.hint
    assert invalid.value.hint


@pytest.mark.parametrize(
    "read",
    [ll.Scan.to_arrow, ll.Scan.records, lambda scan: list(scan.iter_batches())],
    ids=["arrow", "dicts", "batches"],
)
def test_damage_found_during_a_scan_is_a_corrupt_data_error(lake, read):
    lake.sql("CREATE TABLE t AS SELECT hash(range) AS n FROM range(500000)")
    largest = max((file for file in Path(lake.uri).rglob("*") if file.is_file()), key=lambda file: file.stat().st_size)
    content = bytearray(largest.read_bytes())
    content[len(content) // 2] ^= 0xFF
    largest.chmod(0o644)
    largest.write_bytes(content)

    with ll.open(lake.uri) as reopened:
        scan = reopened.table("t").scan()
        with pytest.raises(ll.CorruptDataError, match=largest.name) as damage:
            read(scan)
    assert damage.value.hint
    assert not str(damage.value).startswith("CorruptDataError")
