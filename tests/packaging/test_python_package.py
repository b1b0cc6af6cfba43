import os
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path
from zipfile import ZipFile

import pytest

from harness.s3.server import s3_server
from scratch_dbt import dbt_variables

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLCHAIN = (CHECKOUT / "build/toolchain").resolve()

USE_ALL_THREE = """
import tempfile
with tempfile.TemporaryDirectory() as folder, lakelet.open(folder) as lake:
    lake.create_table("orders", duckdb.sql("SELECT 30.5::DOUBLE AS amount, now() AS at"))
    lake.create_view("revenue", "SELECT sum(amount) AS total FROM orders")
    lake.append("orders", pyarrow.table({"amount": [12.0]}))
    lake.refresh()
    revenue = lake.table("revenue").scan()
    assert duckdb.sql("SELECT total FROM revenue").fetchall() == [(42.5,)]
    assert "42.5" in str(pyarrow.table(revenue))
    for library, error in [(lake, lakelet.InvalidInputError), (duckdb, duckdb.ParserException)]:
        try:
            library.sql("SELEC 1")
        except error:
            continue
        raise AssertionError(library)
print(open("/proc/self/maps").read())
"""

USE_OTHER_TOOLS = """
import polars, lakelet
from harness.edge_values import create_large
from harness.examples import EXAMPLE, ROOT

names = {}
for _, text in EXAMPLE.findall((ROOT / "docs/connecting.md").read_text()):
    exec(text, names)
is_odd = polars.col("id").map_batches(lambda ids: ids % 2 == 1, polars.Boolean, is_elementwise=True)
assert sorted(names["frame"].filter(is_odd).collect()["id"]) == [1, 3]
create_large(lakelet.open("large"))
print(open("/proc/self/maps").read())
"""


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def install(folder, *packages, **options):
    """Makes a plain virtual environment that holds `packages` beside duckdb and pyarrow."""
    run(sys.executable, "-m", "venv", folder)
    pip = [folder / "bin/python", "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]
    run(*pip, "--constraint", CHECKOUT / "tools/pins/python.txt", "duckdb", *packages, **options)
    return folder


def check_it_works(environment, order=("lakelet", "duckdb", "pyarrow")):
    script = f"import {', '.join(order)}\n{USE_ALL_THREE}"
    loaded = run(environment / "bin/python", "-c", script, cwd=environment)
    assert "liblakelet.so" in loaded
    assert f"{CHECKOUT}/" not in loaded
    assert str(TOOLCHAIN) not in loaded


def check_the_command_works(environment):
    statements = "CREATE TABLE t AS SELECT 42 AS n; FROM t"
    assert run(environment / "bin/lakelet", "sql", environment / "lake", statements, "--format", "csv") == "n\n42\n"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--disable-pip-version-check", "--no-deps", "-w", folder, CHECKOUT)
    yield next(folder.glob("*.whl"))
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    yield install(folder, wheel)
    shutil.rmtree(folder)


@pytest.mark.parametrize("order", list(permutations(["lakelet", "duckdb", "pyarrow"])), ids="-".join)
def test_the_wheel_works_in_any_import_order(environment, order):
    check_it_works(environment, order)


def test_the_wheel_installs_the_command(environment):
    check_the_command_works(environment)


def test_the_db_api_needs_no_extra(environment):
    script = """
import lakelet
with lakelet.dbapi.connect("through_adbc") as connection:
    print(connection.execute("SELECT sum(?)", [42]).fetchall())
"""
    assert run(environment / "bin/python", "-c", script, cwd=environment) == "[(42,)]\n"


def test_the_wheel_reaches_s3_with_its_own_libraries(environment):
    script = f"""
import lakelet
with lakelet.open({s3_server().new_folder()!r}, storage_options={s3_server().options()!r}) as lake:
    assert lake.sql("CREATE TABLE t AS SELECT 42 AS n; FROM t").records() == [{{"n": 42}}]
print(open("/proc/self/maps").read())
"""
    loaded = run(environment / "bin/python", "-c", script, cwd=environment)
    assert "libaws-cpp-sdk-s3-lakelet.so" in loaded
    assert f"{CHECKOUT}/" not in loaded
    assert str(TOOLCHAIN) not in loaded


def test_without_pandas_only_to_pandas_fails(environment):
    script = """
import lakelet
result = lakelet.open("never_written").sql("FROM given", tables={"given": [{"n": 1}]})
try:
    result.to_pandas()
except lakelet.UnsupportedError as error:
    print(result.records(), error)
"""
    assert run(environment / "bin/python", "-c", script, cwd=environment) == "[{'n': 1}] pandas is not installed\n"


def test_the_wheels_libraries_look_for_others_only_inside_it(environment):
    (package,) = environment.glob("lib/python*/site-packages/lakelet")
    paths = {run(TOOLCHAIN / "bin/patchelf", "--print-rpath", library).strip() for library in package.rglob("*.so")}
    assert paths == {"$ORIGIN", "$ORIGIN/lib"}


def test_the_wheel_carries_its_types_and_notices(wheel):
    with ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {"lakelet/py.typed", "lakelet/_core.pyi"} <= set(names)
    assert {"dbt/adapters/lakelet/__init__.py", "dbt/include/lakelet/dbt_project.yml"} <= set(names)
    assert "dbt/__init__.py" not in names
    notices = {name.partition(".dist-info/licenses/")[2] for name in names}
    assert {"LICENSE", "THIRD_PARTY.md", "third_party/libduckdb/third_party/re2/LICENSE"} <= notices
    bundled = {"libduckdb", "icu", "croaring", "libstdc++", "libexpat", "libzlib", "libedit", "ncurses"}
    compiled_in = {"cli11", "fmt", "nlohmann_json", "tomlplusplus", "xxhash", "nanobind", "robin_map"}
    compiled_in |= {"libadbc-driver-manager", "nanoarrow"}
    for_s3 = {"keyutils", "krb5", "libcurl", "libnghttp2", "libpsl", "libssh2", "openssl", "s2n", "zstd"}
    for_postgres = {"cyrus-sasl", "libpq", "openldap"}
    components = {name.split("/")[1] for name in notices if name.startswith("third_party/")}
    assert "aws-sdk-cpp" in components
    others = {name for name in components if not name.startswith("aws-")}
    assert others == bundled | compiled_in | for_s3 | for_postgres


@pytest.mark.long
def test_pip_installs_the_checkout(tmp_path):
    environment = install(tmp_path, ".", cwd=CHECKOUT)
    check_it_works(environment)
    check_the_command_works(environment)


@pytest.mark.long
def test_pip_installs_from_git_on_a_new_machine_and_needs_no_toolchain_afterwards(tmp_path):
    variables = os.environ | {"LAKELET_CACHE_DIR": str(tmp_path / "cache")}
    environment = install(tmp_path / "environment", "--no-cache-dir", f"git+{CHECKOUT.as_uri()}", env=variables)
    shutil.rmtree(tmp_path / "cache")
    check_it_works(environment)
    check_the_command_works(environment)


@pytest.mark.long
def test_every_extra_works_beside_the_newest_duckdb(wheel, tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "environment")
    python = tmp_path / "environment/bin/python"
    extras = f"{wheel}[dbt,pandas,polars,sqlalchemy]"
    run(python, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile", extras, "duckdb")
    variables = {name: value for name, value in dbt_variables().items() if name != "PYTHONPATH"}
    with_harness = {"cwd": tmp_path, "env": variables | {"PYTHONPATH": str(CHECKOUT / "tests")}}

    loaded = run(python, "-c", USE_OTHER_TOOLS, **with_harness)
    assert "libadbc_driver_lakelet.so" in loaded
    assert f"{CHECKOUT}/" not in loaded
    release = run(python, CHECKOUT / "tests/lazy/duckdb_queries.py", "edges", "large", **with_harness).split()[-1]
    assert sys.version_info < (3, 11) or int(release.split(".")[0]) >= 2

    (tmp_path / "models").mkdir()
    (tmp_path / "models/order_count.sql").write_text("{{ config(materialized='table') }} SELECT count(*) n FROM orders")
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    (tmp_path / "profiles.yml").write_text("shop: {target: dev, outputs: {dev: {type: lakelet, path: sales}}}\n")
    run(python.with_name("dbt"), "run", "--no-version-check", cwd=tmp_path, env=variables)
    assert (
        run(python.with_name("lakelet"), "sql", tmp_path / "sales", "FROM order_count", "--format", "csv") == "n\n3\n"
    )
