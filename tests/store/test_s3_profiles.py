"""A profile means the same however it is named and whatever uses it, and nothing signs in its place."""

import multiprocessing
import os
import signal
import sys
import threading

import pytest
from pyiceberg.catalog.sql import SqlCatalog

import lakelet as ll
from harness.s3.identity import MockSts, machine_role, signer_of
from harness.s3.server import s3_server
from harness.s3.stalls import PATIENCE_SECONDS, press_ctrl_c
from harness.tuples import tuples

ROLE = "arn:aws:iam::000000000000:role/writer"


@pytest.fixture
def machine(s3, monkeypatch):
    endpoint = machine_role(s3)
    monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", endpoint.endpoint)
    yield endpoint
    endpoint.close()


@pytest.fixture(autouse=True)
def sts(s3, proxy, machine, monkeypatch, tmp_path):
    """The variables hold no keys, the machine has a role, and the shared files have the profiles below."""
    mock = MockSts(s3, tmp_path)
    for name, value in mock.variables().items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    (tmp_path / "process.py").write_text(f"""
import json
print("ran", file=open({str(tmp_path / "runs")!r}, "a"))
print(json.dumps({{"Version": 1, "AccessKeyId": {s3.key!r}, "SecretAccessKey": {s3.secret!r}}}))""")
    (tmp_path / "credentials").write_text(f"""
[keys]
aws_access_key_id = {s3.key}
aws_secret_access_key = {s3.secret}
[base]
aws_access_key_id = base
aws_secret_access_key = hunter2
[half]
aws_access_key_id = half
""")
    (tmp_path / "config").write_text(f"""
[profile process]
credential_process = {sys.executable} {tmp_path / "process.py"}
[profile failing]
credential_process = false
[profile role]
role_arn = {ROLE}
source_profile = base
external_id = shop
[profile chained]
role_arn = {ROLE}2
source_profile = role
[profile orphan]
role_arn = {ROLE}
source_profile = absent
[profile bare]
region = us-east-1
""")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    yield mock
    mock.close()


def use_lake(folder, profile, _tmp_path):
    with ll.open(folder, storage_options={"profile": profile} if profile else {}) as lake:
        lake.sql("CREATE TABLE t AS SELECT 42 AS n")
        return tuples(lake.sql("FROM t"))


def send_and_pull(lake, sink, make_source):
    lake.sql("CREATE MATERIALIZED VIEW v AS SELECT 42 AS n")
    lake.add_sink("v", sink)
    lake.refresh()
    lake.add_source("back", make_source())
    return tuples(lake.sql("FROM back"))


def use_delta(folder, profile, tmp_path):
    with ll.open(tmp_path / "lake", storage_options={"profile": profile} if profile else {}) as lake:
        return send_and_pull(lake, ll.DeltaSink(folder), lambda: ll.DeltaSource(folder))


def use_iceberg(folder, profile, tmp_path):
    reach = {"s3.endpoint": os.environ["AWS_ENDPOINT_URL"], "s3.region": "us-east-1"}
    reach |= {"s3.profile-name": profile} if profile else {}
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/catalog", warehouse=folder, **reach)
    catalog.create_namespace("db")

    def make_source():
        """The test's own reading goes past the proxy."""
        server = s3_server()
        direct = {"s3.endpoint": server.endpoint, "s3.access-key-id": server.key, "s3.secret-access-key": server.secret}
        table = SqlCatalog("c", **(catalog.properties | direct)).load_table("db.v")
        table.catalog = catalog
        return ll.IcebergSource(table)

    with ll.open(tmp_path / "lake") as lake:
        return send_and_pull(lake, ll.IcebergSink(catalog, "db.v"), make_source)


@pytest.fixture(params=["option", "variable"])
def as_profile(request, s3, monkeypatch, tmp_path):
    def run(profile, use=use_lake):
        if request.param == "variable":
            monkeypatch.setenv("AWS_PROFILE", profile)
        return use(s3.new_folder(), profile if request.param == "option" else None, tmp_path)

    return run


def signers(proxy):
    return {signer_of(request.headers) for request in proxy.requests}


def test_keys(as_profile, s3, proxy):
    assert as_profile("keys") == [(42,)]
    assert signers(proxy) == {s3.key}


def test_a_process_runs_once(as_profile, s3, proxy, tmp_path):
    assert as_profile("process") == [(42,)]
    assert (signers(proxy), (tmp_path / "runs").read_text()) == ({s3.key}, "ran\n")


@pytest.mark.parametrize("use", [use_lake, use_delta, use_iceberg])
def test_a_role(as_profile, sts, proxy, use):
    assert as_profile("role", use) == [(42,)]
    assert signers(proxy) == {sts.credentials["AccessKeyId"]}
    assert {(signer, fields["RoleArn"], fields["ExternalId"]) for signer, fields in sts.calls} == {
        ("base", ROLE, "shop")
    }


def test_each_role_of_a_chain_is_assumed_once(as_profile, sts):
    assert as_profile("chained") == [(42,)]
    expected = [("base", ROLE), (sts.credentials["AccessKeyId"], f"{ROLE}2")]
    assert [(signer, fields["RoleArn"]) for signer, fields in sts.calls] == expected


def test_a_forked_child_assumes_a_role_too(s3):
    use_lake(s3.new_folder(), "role", None)
    child = multiprocessing.get_context("fork").Process(target=use_lake, args=[s3.new_folder(), "role", None])
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.parametrize("use", [use_lake, use_delta, use_iceberg])
def test_a_mistyped_profile_is_named_and_the_machine_does_not_stand_in(as_profile, machine, proxy, use):
    with pytest.raises(ll.StorageError, match="the profile rloe gave no credentials: it is in neither"):
        as_profile("rloe", use)
    assert machine.requests == proxy.requests == []


@pytest.mark.parametrize(
    ("profile", "phrase"),
    [
        ("half", "lacks one of its two keys"),
        ("failing", "credential_process failed"),
        ("role", "could not be assumed"),
        ("orphan", "could not be assumed"),
        ("bare", "has no keys"),
    ],
)
def test_nor_for_a_profile_that_gives_nothing(as_profile, machine, sts, proxy, profile, phrase):
    sts.before_answer = lambda: False
    with pytest.raises(ll.StorageError, match=f"the profile {profile} gave no credentials: .*{phrase}") as refusal:
        as_profile(profile)
    assert machine.requests == proxy.requests == []
    assert "hunter2" not in str(refusal.value)


def test_the_machine_signs_only_if_the_default_profile_names_no_one(s3, machine, tmp_path):
    (tmp_path / "config").write_text("[default]\ncredential_process = false\n")
    with pytest.raises(ll.StorageError, match="the profile default gave no credentials"):
        use_lake(s3.new_folder(), None, None)
    assert machine.requests == []
    (tmp_path / "config").write_text("[default]\nregion = us-east-1\n")
    assert use_lake(s3.new_folder(), None, None) == [(42,)]
    assert machine.requests != []


def test_options_go_before_variables_and_keys_before_profiles(s3, sts, proxy, monkeypatch):
    def signer(**options):
        proxy.requests.clear()
        ll.open(s3.new_folder(), storage_options=options).close()
        return signers(proxy)

    monkeypatch.setenv("AWS_PROFILE", "role")
    assert signer(profile="keys") == {s3.key}
    for name, value in s3.variables().items():
        if "KEY" in name:
            monkeypatch.setenv(name, value)
    assert signer() == {s3.key}
    assert signer(profile="role") == {sts.credentials["AccessKeyId"]}
    assert signer(profile="role", access_key_id=s3.key, secret_access_key=s3.secret) == {s3.key}
    monkeypatch.setenv("AWS_PROFILE", "rloe")
    with pytest.raises(ll.StorageError, match="the profile rloe"):
        signer()


def test_an_endpoint_that_the_sdk_cannot_use_for_sts_is_named(s3, sts, proxy, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", proxy.endpoint)
    with pytest.raises(ll.StorageError, match="Set AWS_ENDPOINT_URL_STS to that host's name alone"):
        use_lake(s3.new_folder(), "role", None)
    assert sts.calls == proxy.requests == []


def test_ctrl_c_ends_the_wait_for_credentials(s3, sts):
    ended, outcomes = threading.Event(), []
    sts.before_answer = lambda: press_ctrl_c() or outcomes.append(ended.wait(PATIENCE_SECONDS))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ll.open(s3.new_folder(), storage_options={"profile": "role", "timeout_seconds": "1000"})
        assert outcomes == []
    finally:
        ended.set()
        signal.signal(signal.SIGINT, before)
