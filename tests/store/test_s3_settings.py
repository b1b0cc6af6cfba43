"""Addresses, options and credentials."""

import pickle

import pytest

import lakelet as ll
from harness.s3.server import BUCKET, s3_server
from harness.tuples import tuples


def write_and_read(uri, **options):
    with ll.open(uri, **options) as lake:
        lake.sql("CREATE TABLE t AS SELECT 42 AS n")
    with ll.open(uri, create=False, **options) as lake:
        return tuples(lake.sql("FROM t"))


def test_options_alone_reach_the_server_and_stay_out_of_splits():
    server = s3_server()
    uri = server.new_folder()
    assert write_and_read(uri, storage_options=server.options()) == [(42,)]
    with ll.open(uri, storage_options=server.options()) as lake:
        (split,) = lake.table("t").scan().splits()
    assert server.secret.encode() not in pickle.dumps(split)
    assert tuples(ll.read(split, storage_options=server.options())) == [(42,)]


def test_the_options_may_be_spelt_as_variables_are():
    server = s3_server()
    assert write_and_read(server.new_folder(), storage_options=server.variables()) == [(42,)]


@pytest.mark.parametrize("name", ["a b", "año+1", "50%25&x=?#", "deep/er/"])
def test_any_name_is_a_prefix(s3, name):
    folder = s3.new_folder()
    assert write_and_read(f"{folder}/{name}") == [(42,)]
    assert all(key.startswith(f"{folder}/{name.rstrip('/')}/") for key in s3.objects(folder))
    with ll.open(f"{folder}/{name}") as lake:
        lake.sql("INSERT INTO t FROM range(300000)")
        assert lake.check() == []


def test_a_missing_lake_or_bucket(s3):
    with pytest.raises(ll.NotFoundError, match="there is no lake"):
        ll.open(s3.new_folder(), create=False)
    with pytest.raises(ll.NotFoundError, match="there is no bucket absent"):
        ll.open("s3://absent/lake")


def test_a_wrong_secret_is_no_empty_lake(s3):
    with pytest.raises(ll.StorageError, match="403") as refusal:
        ll.open(s3.new_folder(), storage_options=s3.options() | {"secret_access_key": "hunter2"})
    assert "credentials" in refusal.value.hint
    assert "hunter2" not in str(refusal.value)


def test_no_server():
    with pytest.raises(ll.StorageError, match=r"cannot .* s3://tests/lake.* at http://127.0.0.1"):
        ll.open(f"s3://{BUCKET}/lake", storage_options={"max_attempts": "2", "anonymous": "true"})


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"endpont": "x"}, "no storage option"),
        ({"endpoint_url": "localhost:9000"}, "plain address"),
        ({"endpoint_url": "http://me:hunter2@127.0.0.1"}, "plain address"),
        ({"allow_http": "false"}, "allow_http is false"),
        ({"secret_access_key": "hunter2"}, "part of a credential"),
        ({"access_key_id": "a", "secret_access_key": "hunter2\n"}, "line break"),
        ({"region": "a", "aws_region": "b"}, "mean the same"),
        ({"max_attempts": "0"}, "max_attempts cannot be"),
        ({"cache_size": "10"}, "cache_size cannot be"),
        ({"upload_part_size": "1MiB"}, "upload_part_size cannot be"),
        ({"anonymous": "maybe"}, "anonymous cannot be"),
    ],
)
def test_bad_options_are_refused_for_any_lake(options, phrase, tmp_path):
    for uri in (f"s3://{BUCKET}/lake", tmp_path):
        with pytest.raises(ll.InvalidInputError, match=phrase) as refusal:
            ll.open(uri, storage_options=options)
        assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("bucket", ["shop--use1-az4--x-s3", "shop--use1-az4--xa-s3"])
def test_a_directory_bucket_is_refused_by_name(proxy, bucket, tmp_path):
    uri = f"s3://{bucket}/a"
    with ll.open(tmp_path / "lake") as lake:
        lake.sql("CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
        for use in (
            lambda: ll.open(uri),
            lambda: lake.add_source("files", ll.FileSource(uri)),
            lambda: lake.add_source("delta", ll.DeltaSource(uri)),
            lambda: lake.add_sink("v", ll.DeltaSink(uri)),
            lambda: lake.add_sink("v", ll.ParquetSink(uri)),
        ):
            with pytest.raises(ll.UnsupportedError, match=f"{bucket} is a directory bucket"):
                use()
    assert proxy.requests == []


@pytest.mark.parametrize("uri", ["s3://", "s3://me:hunter2@tests/x", "s3://tests/a/../b", "s3://tests//a", "gs://b/x"])
def test_bad_addresses(uri):
    with pytest.raises((ll.InvalidInputError, ll.UnsupportedError)) as refusal:
        ll.open(uri)
    assert "hunter2" not in str(refusal.value)
