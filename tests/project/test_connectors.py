"""Sources, checks and sinks in lakelet.toml."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

import lakelet as ll
from scratch_project import PYTHON_COMMAND

SINK = '[sinks.out]\nview = "counts"\n'


@pytest.fixture
def project(project):
    project.write("data/a.csv", "id,v,seen\n1,a,2030-01-01\n2,b,2030-01-05\n")
    project.write("models/counts.sql", "SELECT v, count(*) AS n FROM t GROUP BY v")
    return project


def actions(report):
    return {write["sink"]: write["action"] for write in report["writes"]}


def test_from_a_delta_table_to_delta_and_parquet(project):
    write_deltalake(project.folder / "in", pa.table({"id": [1, 2], "v": ["a", "b"]}))
    sinks = f'{SINK}format = "delta"\npath = "out/d"\n'
    sinks += '[sinks.file]\nview = "counts"\nformat = "parquet"\npath = "out/p.parquet"'
    project.configure(f'checks = [{{ range = "id", low = 0 }}]\n{sinks}', "in")
    assert actions(project.run()) == {"out": "overwrite", "file": "overwrite"}
    write_deltalake(project.folder / "in", pa.table({"id": [3], "v": ["a"]}), mode="append")
    report = project.run()
    source = report["sources"]["t"]
    assert (source["start"], source["end"], source["proved"]) == (0, 1, ["Range(id, low=0)"])
    assert actions(report)["out"] == "change"
    for stored in (
        DeltaTable(project.folder / "out/d").to_pyarrow_table(),
        pq.read_table(project.folder / "out/p.parquet"),
    ):
        assert stored.sort_by("v").to_pylist() == [{"v": "a", "n": 2}, {"v": "b", "n": 1}]
    version = project.version
    assert (set(actions(project.run()).values()), project.version) == ({"already committed"}, version)
    project.configure("", "in")
    assert project.run()["writes"] == []


def test_iceberg_on_both_sides(project):
    folder = project.folder
    catalog = SqlCatalog("own", uri=f"sqlite:///{folder}/catalog.db", warehouse=str(folder / "warehouse"))
    catalog.create_namespace("shop")
    rows = pa.table({"v": ["a", "b"]})
    table = catalog.create_table("shop.orders", rows.schema)
    table.append(rows)
    place = 'format = "iceberg"\ncatalog = { name = "own", uri = "sqlite:///catalog.db", warehouse = "warehouse" }\n'
    project.write("lakelet.toml", f'[sources.t]\n{place}table = "shop.orders"\n{SINK}{place}table = "shop.counts"')
    project.fails('no source of the kind "iceberg"', "Python")
    project.command = PYTHON_COMMAND
    project.run()
    table.append(rows.slice(1))
    assert actions(project.run()) == {"out": "change"}
    assert catalog.load_table("shop.counts").scan().to_arrow().sort_by("v")["n"].to_pylist() == [1, 2]


def test_another_lake_is_a_source(project):
    with ll.open(project.folder / "other") as other:
        other.create_table("orders", [{"v": "z"}])
    project.configure('format = "lake"\ntable = "orders"', "other")
    project.run()
    assert project.rows("FROM counts") == [("z", 1)]


def test_a_failing_sink_leaves_the_commit_and_fails_the_command(project):
    project.write("out.parquet", [{"theirs": 1}])
    project.configure(f'{SINK}format = "parquet"\npath = "out.parquet"')
    outcome = project.attempt()
    assert (outcome.returncode, "take_over" in outcome.stderr) == (1, True)
    assert json.loads(outcome.stdout)["version"] == project.version == 1
    project.configure(f'{SINK}format = "parquet"\npath = "out.parquet"\ntake_over = true')
    assert actions(project.run()) == {"out": "overwrite"}


@pytest.mark.parametrize("promise", ['"exact"', "1e-12"])
def test_a_sink_takes_an_app_id_and_a_promise(project, promise):
    project.configure(f'{SINK}format = "parquet"\npath = "out.parquet"\napp_id = "nightly"\nreproducible = {promise}')
    project.run()
    assert ll.ParquetSink(project.folder / "out.parquet").contract().app_id == "nightly"
    project.write("models/counts.sql", "SELECT random() AS luck")
    project.fails("random()")


def test_a_copy_of_a_project_does_not_write_the_originals_sink(project, tmp_path):
    project.write("models/counts.sql", "SELECT 1 AS n")
    project.configure(f'{SINK}format = "parquet"\npath = "out.parquet"')
    project.run()
    original, project.folder = project.folder, shutil.copytree(project.folder, tmp_path / "copy")
    project.write("models/counts.sql", "SELECT 2 AS n")
    with project.open() as lake, pytest.raises(ll.InvalidInputError, match="the lake has moved"):
        lake.refresh("counts")
    project.run()
    assert [pq.read_table(folder / "out.parquet")["n"][0].as_py() for folder in (original, project.folder)] == [1, 2]


def test_a_trial_branch_does_not_write_the_projects_sinks(project):
    project.run()
    with project.open() as lake:
        lake.create_branch("trial")
    project.configure(f'{SINK}format = "parquet"\npath = "out.parquet"')
    assert project.run("--branch", "trial")["writes"] == []
    assert not (project.folder / "out.parquet").exists()


def test_a_view_takes_an_arrival_bound(project):
    project.write("models/counts.sql", "SELECT seen, count(*) AS n FROM t GROUP BY seen")
    project.configure('[views.counts]\narrives_within = ["t.seen", "2 days"]')
    project.run()
    project.write("data/b.csv", "id,v,seen\n3,c,2030-01-02\n")
    project.fails("2030-01-02")
    project.run("--full")


@pytest.mark.parametrize(
    ("settings", "phrases"),
    [
        ('checks = [{ range = "seen", high = 2030-01-03 }]', ["Range(seen, high=2030-01-03)", "id = 2"]),
        ('checks = [{ range = "id", low = 1.5 }]', ["id = 1"]),
        ('checks = [{ range = "id", low = "many" }]', ["the check Range(id", "many"]),
        ('checks = [{ range = "id" }]', ["line 3", "the check range is incomplete"]),
        ('checks = [{ notnull = "id" }]', ["did you mean not_null?"]),
        ('checks = ["id"]', ["a list of tables"]),
        ('format = "delta"\ndelimiter = ";"', ["line 4", "no setting delimiter"]),
        ('format = "delta"', ["source t", "data"]),
        (f'{SINK}path = "x"', ["line 3", "format is missing"]),
        (f'{SINK}format = "csv"\npath = "x"', ["line 5", "format cannot be"]),
        (f'{SINK}format = "delta"\npth = "x"', ["did you mean path?"]),
        (f'{SINK}format = "delta"\npath = "x"\nreproducible = true', ["reproducible cannot be"]),
        ('[sinks.out]\nview = "count"\nformat = "delta"\npath = "x"', ["line 3", "did you mean counts?"]),
        ('[sinks.out]\nview = "a.b.c"\nformat = "delta"\npath = "x"', ["line 3", "a.b.c"]),
        ('[views.counts]\narrives_within = ["t.seen", "1 month"]', ["line 4", "a delay of weeks or less"]),
        ('[views.counts]\narrives_within = ["t.seen", "99999999999999999999 days"]', ["line 4", "a delay of weeks"]),
    ],
)
def test_wrong_settings_and_failed_checks_are_named(project, settings, phrases):
    project.configure(settings)
    project.fails(*phrases)


def test_environment_variables_fill_in_settings_and_a_secret_among_them_is_not_stored(project, monkeypatch):
    SqlCatalog("own", uri=f"sqlite:///{project.folder}/catalog.db", warehouse="warehouse").create_namespace("shop")
    project.command = PYTHON_COMMAND
    project.write('odd "${X}/a.csv', "v\nq\n")
    catalog = '{ name = "own", uri = "sqlite:///catalog.db", warehouse = "warehouse", anything = "${TOKEN}" }'
    sink = f'{SINK}format = "iceberg"\ncatalog = {catalog}\ntable = "shop.counts"'
    project.write("lakelet.toml", f'lake = "${{NAME}}"\n[sources.t]\npath = "${{FOLDER}}$${{X}}"\n{sink}')
    monkeypatch.setenv("NAME", "lake")
    monkeypatch.setenv("FOLDER", 'odd "')
    project.fails("lakelet.toml, line 7: the environment variable TOKEN is not set")

    monkeypatch.setenv("TOKEN", "hunter2-hunter2")
    outcome = project.attempt()
    assert actions(json.loads(outcome.stdout)) == {"out": "overwrite"}
    assert not any(b"hunter2" in file.read_bytes() for file in project.folder.rglob("*") if file.is_file())
    monkeypatch.delenv("TOKEN")
    assert project.call("sql", "FROM counts", "--format", "csv").stdout == "v,n\nq,1\n"

    project.configure(path="${unclosed")
    project.fails("lakelet.toml, line 2", "$${")
