"""What a lake remembers of an Iceberg catalog, and what an error shows of it."""

import traceback

import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.catalog.sql import SqlCatalog

import lakelet as ll
from lakelet import _core
from lakelet.iceberg import sink_from_settings, source_from_settings
from scratch_iceberg import SCHEMA, open_catalog, rows

SECRET = "correct-horse"


def settings_of(catalog):
    return _core.to_sink(ll.IcebergSink(catalog, "shop.orders")).settings()


def test_plain_settings_open_the_table_again_from_anywhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalog = SqlCatalog("scratch", uri="sqlite:///catalog.db", warehouse=f"file://{tmp_path}/tables")
    catalog.create_namespace("shop")
    table = catalog.create_table("shop.orders", SCHEMA)
    table.append(rows((1, "a", 1.5)))
    kind, values = settings_of(catalog)
    location = ll.IcebergSink(catalog, "shop.orders").location
    assert (kind, values) == _core.to_source(ll.IcebergSource(table)).settings()
    monkeypatch.chdir("/")
    assert len(source_from_settings(values).changes(None).snapshot) == 1
    again = sink_from_settings(values, None, None, 0.0, False)
    assert (again.location, again.reproducible) == (location, ll.equivalent())
    assert _core.to_sink(again).settings() == ("iceberg", values)


@pytest.mark.parametrize(
    "properties",
    [
        {"s3.secret-access-key": SECRET},
        {"s3.endpoint": f"http://me:{SECRET}@127.0.0.1:1"},
        {"s3.endpoint": f"http://127.0.0.1:1/?signature={SECRET}"},
        {"py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO"},
    ],
)
def test_a_catalog_that_needs_more_is_not_remembered(tmp_path, properties):
    assert settings_of(open_catalog(tmp_path, **properties)) is None


def test_a_catalog_in_memory_or_of_ones_own_is_not_remembered(tmp_path):
    class Own(SqlCatalog):
        pass

    assert settings_of(load_catalog("scratch", type="in-memory", warehouse=str(tmp_path))) is None
    assert settings_of(Own("scratch", uri=f"sqlite:///{tmp_path}/catalog.db")) is None


def test_credentials_stay_in_pyicebergs_configuration(tmp_path, monkeypatch):
    configured = {"uri": f"sqlite:///{tmp_path}/catalog.db", "s3.secret-access-key": SECRET}
    monkeypatch.setenv("PYICEBERG_CATALOG__SCRATCH__URI", configured["uri"])
    monkeypatch.setenv("PYICEBERG_CATALOG__SCRATCH__S3__SECRET_ACCESS_KEY", SECRET)
    _, values = settings_of(SqlCatalog("scratch", **configured))
    assert values == {"catalog": "scratch", "table": "shop.orders", "catalog.type": "sql"}
    with pytest.raises(ll.InvalidInputError, match=r"has credentials for the catalog scratch, and another s3\.end"):
        source_from_settings(values | {"catalog.s3.endpoint": "http://127.0.0.1:1"})


@pytest.mark.parametrize("key", ["py-catalog-impl", "py-io-impl", "s3.retry-strategy-impl"])
def test_settings_run_no_code(key):
    with pytest.raises(ll.InvalidInputError, match="runs code"):
        source_from_settings({"catalog": "scratch", "table": "shop.orders", f"catalog.{key}": "os.abort"})


def test_no_error_shows_a_credential(tmp_path, monkeypatch):
    catalog = open_catalog(tmp_path, credential=f"me:{SECRET}")

    def refuse(identifier):
        raise ConnectionError(f"{SECRET} was refused at https://me:pass" + "word@127.0.0.1/v1?token=other" + "secret")

    monkeypatch.setattr(catalog, "load_table", refuse)
    with pytest.raises(ll.StorageError) as caught:
        ll.IcebergSink(catalog, "shop.orders").contract()
    assert str(caught.value).endswith("ConnectionError: *** was refused at https://127.0.0.1/v1")
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    values = {"catalog": "scratch", "table": "shop.orders", "catalog.uri": f"nothing://me:{SECRET}@127.0.0.1/db"}
    sink = sink_from_settings(values, None, None, None, False)
    with pytest.raises(ll.StorageError, match="Could not infer the catalog type") as caught:
        sink.contract()
    assert SECRET not in f"{caught.value} {sink!r} {sink.location}"


def test_a_passphrase_is_hidden_and_a_signing_name_is_not(tmp_path, monkeypatch):
    catalog = open_catalog(tmp_path, **{"ssl.passphrase": SECRET, "rest.signing-name": "shop"})

    def refuse(identifier):
        raise ConnectionError(f"{SECRET} is wrong")

    monkeypatch.setattr(catalog, "load_table", refuse)
    with pytest.raises(ll.StorageError, match=r"table shop\.orders: ConnectionError: \*\*\* is wrong"):
        ll.IcebergSink(catalog, "shop.orders").contract()


def test_arguments_are_checked(tmp_path):
    for make, message in [
        (lambda: ll.IcebergSource("shop.orders"), "table is a str"),
        (lambda: ll.IcebergSink("scratch", "shop.orders"), "catalog is a str"),
        (lambda: ll.IcebergSink(open_catalog(tmp_path), "orders"), "does not name an Iceberg table"),
        (lambda: source_from_settings({"catalog": "scratch"}), "needs a catalog and a table"),
    ]:
        with pytest.raises(ll.InvalidInputError, match=message):
            make()
