"""init, and the commands that inspect and keep a lake."""

import json

import pytest

import lakelet as ll


@pytest.fixture
def listing(lakelet):
    return lambda *arguments, **options: json.loads(lakelet(*arguments, "--json", **options).stdout)


def test_init_gives_a_project_that_runs_and_overwrites_nothing(lakelet, listing, tmp_path):
    lakelet("init", "new/shop")
    assert "`lakelet run`" in lakelet("status", "new/shop", status=1).stderr
    lakelet("run", "new/shop")
    assert listing("sql", "new/shop", "FROM revenue WHERE region = 'north'")[0]["total"] == 37.25
    (tmp_path / "new/shop/lakelet.toml").write_text("# mine")
    assert "already there" in lakelet("init", "new/shop", status=1).stderr
    assert (tmp_path / "new/shop/lakelet.toml").read_text() == "# mine"


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "log",
        "changes t",
        "explain v",
        "verify",
        "check",
        "report",
        "maintain",
        "gc",
        "branch",
        "branch b",
        "tag",
        "restore t --version 1",
    ],
)
def test_only_run_load_and_sql_start_a_lake(lakelet, tmp_path, command):
    name, *arguments = command.split()
    assert "there is no lake at typo" in lakelet(name, "typo", *arguments, status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_status_shows_what_is_stale(lakelet, listing, lake):
    lakelet("sql", lake, "CREATE MATERIALIZED VIEW b AS FROM t; CREATE MATERIALIZED VIEW a AS FROM b; DELETE FROM t")
    lines = [line.split() for line in lakelet("status", lake).stdout.splitlines()]
    assert [line[:3] + line[6:] for line in lines[2:5]] == [
        ["t", "table", "0"],
        ["b", "view", "2", "stale:", "behind", "t"],
        ["a", "view", "2", "stale:", "an", "input", "is"],
    ]
    parts = {part["name"]: part for part in listing("status", lake)["parts"]}
    assert (parts["a"]["stale"], parts["a"]["behind"], parts["a"]["inputs"]) == (True, [], ["b"])
    assert listing("explain", lake, "b")["inputs"] == {"t": 1}
    assert listing("verify", lake)["ok"]


@pytest.mark.parametrize(
    ("mode", "written", "removed", "reason"),
    [
        ("union", {"2.csv": 7, "3.csv": 77, "4.csv": 4}, ["1.csv"], "1 new file, 2 edited files, 1 removed file"),
        ("latest", {"2.csv": 7, "4.csv": 4}, ["1.csv"], "1 new file"),
        ("latest", {"3.csv": 7}, [], "1 edited file"),
        ("latest", {}, ["3.csv"], "its newest file was removed"),
        ("latest", {}, ["1.csv", "2.csv", "3.csv"], "1 removed file"),
    ],
)
def test_a_stale_source_says_what_became_of_its_files(listing, tmp_path, mode, written, removed, reason):
    folder = tmp_path / "files"
    folder.mkdir()
    for number in (1, 2, 3):
        (folder / f"{number}.csv").write_text(f"n\n{number}\n")
    with ll.open(tmp_path / "lake") as lake:
        lake.add_source("t", ll.FileSource(folder, mode=mode))
    for name, number in written.items():
        (folder / name).write_text(f"n\n{number}\n")
    for name in removed:
        (folder / name).unlink()
    assert [part["reason"] for part in listing("status", "lake")["parts"]] == [reason]


def test_status_looks_at_files_and_adds_up_the_bytes(lakelet, listing, tmp_path):
    def statuses():
        return [line.split(maxsplit=6)[-1] for line in lakelet("status", "shop").stdout.splitlines()[2:4]]

    lakelet("init", "shop")
    lakelet("run", "shop")
    assert statuses() == ["up to date", "up to date"]
    (tmp_path / "shop/data/orders/more.csv").write_text("id\n")
    assert statuses() == ["stale: 1 new file", "stale: an input is"]
    (tmp_path / "shop/data").rename(tmp_path / "shop/away")
    assert statuses()[1] == "unknown: it depends on orders"

    sizes = [file.stat().st_size for file in (tmp_path / "shop/lake").rglob("*") if file.is_file()]
    storage = listing("status", "shop")["storage"]
    assert (storage.pop("total_bytes"), storage.pop("objects")) == (sum(sizes), len(sizes))
    assert sum(storage.values()) == sum(sizes)
    assert lakelet("status", "shop").stdout.endswith(f"in {len(sizes)} objects)\n")


def test_log(lakelet, listing, lake):
    lakelet("sql", lake, "CREATE TABLE u (n INT); INSERT INTO t VALUES (3, 'x')")
    assert [commit["version"] for commit in listing("log", lake)] == [3, 2, 1]
    assert [(one["version"], one["operation"]) for one in listing("log", lake, "T", "-n", "1")] == [(3, "insert")]
    assert lakelet("log", lake).stdout.splitlines()[-1] == "(3 commits)"
    assert "nothing" in lakelet("log", lake, "nothing", status=1).stderr


def test_changes_and_restore(lakelet, listing, lake):
    lakelet("sql", lake, "UPDATE t SET name = 'uno' WHERE id = 1; DELETE FROM t WHERE id = 200")

    def changes(*options):
        return sorted((row["_change_kind"], row["id"]) for row in listing("changes", lake, "t", *options))

    assert listing("maintain", lake)["t"] != []
    assert changes() == [("delete", 200)]
    assert changes("--until", "2") == [("update_after", 1), ("update_before", 1)]
    assert len(changes("--since", "1")) == 3
    assert "2 rows" in lakelet("restore", lake, "t", "--version", "1").stdout
    assert changes("--since", "1") == []


def test_branches_and_tags(lakelet, listing, lake):
    lakelet("tag", lake, "first")
    lakelet("branch", lake, "trial")
    lakelet("sql", lake, "DELETE FROM t", "--branch", "trial")
    assert listing("branch", lake) == [{"name": "main", "version": 1}, {"name": "trial", "version": 4}]
    lakelet("branch", lake, "trial", "--merge")
    assert listing("sql", lake, "FROM t") == []
    assert len(listing("sql", lake, "FROM t", "--branch", "first")) == 2
    lakelet("branch", lake, "trial", "--drop")
    lakelet("tag", lake, "first", "--drop")
    assert (len(listing("branch", lake)), listing("tag", lake)) == (1, [])


def test_commands_work_on_the_branch_that_they_are_given(lakelet, listing, lake, tmp_path):
    on_trial = ["--branch", "trial"]
    (tmp_path / "a.csv").write_text("id\n3\n")
    lakelet("branch", lake, "trial")
    lakelet("load", lake, "only_there", "a.csv", *on_trial)
    lakelet("sql", lake, "CREATE MATERIALIZED VIEW v AS FROM only_there", *on_trial)
    for command in ["log only_there", "changes only_there", "explain v", "verify v", "maintain only_there"]:
        name, argument = command.split()
        lakelet(name, lake, argument, *on_trial)
        assert argument in lakelet(name, lake, argument, status=1).stderr
    lakelet("restore", lake, "only_there", "--version", "3", *on_trial)
    lakelet("tag", lake, "tried", *on_trial)
    assert listing("sql", lake, "FROM v", "--branch", "tried") == [{"id": 3}]
    assert "only_there" in lakelet("status", lake, *on_trial).stdout
    lakelet("report", lake, *on_trial)
    assert "only_there" in (tmp_path / "lakelet-report.html").read_text()


def test_gc_forgets_versions_only_when_told(lakelet, listing, lake):
    lakelet("sql", lake, "CREATE TABLE big AS FROM range(2000000); DROP TABLE big; DELETE FROM t")
    assert listing("gc", lake, "--grace-period", "0")["data"] == 0
    assert listing("gc", lake, "--older-than", "0")["expired"] > 0
    counted = listing("gc", lake, "--grace-period", "0", "--dry-run")["data"]
    assert listing("gc", lake, "--grace-period", "0")["data"] == counted > 0
    assert listing("check", lake) == {"ok": True, "problems": []}


def test_check_finds_an_old_damaged_checkpoint_and_repairs_it(lakelet, listing, lake):
    with ll.open(lake) as opened:
        for number in range(130):
            opened.append("t", [{"id": number}])
    oldest = min((lake / "checkpoints").iterdir())
    oldest.write_bytes(oldest.read_bytes()[:-1])
    assert oldest.name in listing("check", lake, status=1)["problems"][0]
    assert "rebuilt" in lakelet("check", lake, "--repair").stderr
    assert lakelet("check", lake).stdout == "no problems\n"


@pytest.mark.parametrize(
    ("query", "line", "mark"),
    [
        ("-- größe\nSELECT 'größe',\n\t'é', amont\nFROM orders", 3, "amont"),
        ("-- größe größe größe\nSELECT 'é' FORM orders\n", 2, "orders"),
        ("SELECT *\nFROM ordres", 2, "ordres"),
        ("SELECT\n  summ(amount) FROM orders", 2, "summ"),
    ],
)
def test_an_sql_error_points_into_the_models_file(lakelet, tmp_path, query, line, mark):
    lakelet("init", "shop")
    (tmp_path / "shop/models/bad.sql").write_text(query)
    error = lakelet("run", "shop", status=1).stderr
    assert error.startswith(f"error: models/bad.sql, line {line}: ")
    *_, shown, caret, _ = error.splitlines()
    assert shown[caret.index("^") :].startswith(mark)
