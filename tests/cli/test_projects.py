import json

import pytest


@pytest.fixture
def project(tmp_path):
    files = {
        "lakelet.toml": '[sources.orders]\npath = "orders"\n',
        "orders/monday.csv": "region,amount\nnorth,30\nsouth,12\n",
        "models/revenue.sql": "SELECT region, sum(amount) AS total FROM orders GROUP BY region",
        "models/stamped.sql": "SELECT count(*) AS n, year(now()) AS year FROM orders",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_run_builds_the_project_in_this_folder(lakelet, project):
    assert "revenue: " in lakelet("run").stdout
    rows = lakelet("sql", project, "FROM revenue ORDER BY region", "--format", "csv").stdout
    assert rows == "region,total\nnorth,30\nsouth,12\n"


def test_run_reports_as_json(lakelet, project):
    lakelet("run", project)
    (project / "orders/tuesday.csv").write_text("region,amount\neast,1\n")
    report = json.loads(lakelet("run", project, "--json").stdout)
    assert {"version", "sources", "views", "writes"} <= set(report)
    assert (report["views"]["revenue"]["mode"], report["views"]["revenue"]["inserted"]) == ("incremental", 1)
    assert json.loads(lakelet("run", project, "--json", "--full").stdout)["views"]["revenue"]["mode"] == "full"


def test_run_selects_models_and_sets_the_time(lakelet, project):
    report = json.loads(lakelet("run", project, "--select", "stamped", "--at", "2013-06-01", "--json").stdout)
    assert list(report["views"]) == ["stamped"]
    assert lakelet("sql", project, "SELECT year FROM stamped", "--format", "csv").stdout == "year\n2013\n"


def test_a_column_that_depends_on_the_time_is_named_in_every_output(lakelet, project):
    (project / "models/loaded.sql").write_text("SELECT *, current_timestamp AS loaded_at FROM orders")
    words = "the column loaded_at depends on the time"
    assert f"note: {words}" in lakelet("run").stdout
    assert words in json.loads(lakelet("run", "--json").stdout)["views"]["loaded"]["notices"][0]
    assert f"note: {words}" in lakelet("explain", project, "loaded").stdout
    assert words in json.loads(lakelet("explain", project, "loaded", "--json").stdout)["notices"][0]
    lakelet("report", project)
    assert words in (project / "lakelet-report.html").read_text()


def test_a_bad_model_fails_the_run_by_name(lakelet, project):
    (project / "models/broken.sql").write_text("SELECT nothing_here FROM orders")
    outcome = lakelet("run", project, status=1)
    assert "broken.sql" in outcome.stderr
    assert outcome.stdout == ""


def test_explain_and_verify_take_a_project_or_its_lake(lakelet, project):
    lakelet("run", project)
    assert "orders" in lakelet("explain", project, "revenue").stdout
    assert lakelet("explain", project / "lake", "revenue").stdout == lakelet("explain", project, "revenue").stdout
    assert "revenue" in lakelet("verify", project, "revenue").stdout
    assert "missing" in lakelet("verify", project, "missing", status=1).stderr
