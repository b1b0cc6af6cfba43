import json


def test_diff_counts_or_shows_rows(lakelet, lake):
    assert lakelet("diff", lake, "--against", "main").stdout == "no differences\n"
    lakelet("sql", lake, "UPDATE t SET id = 2 WHERE id = 1; ALTER TABLE t ADD more INT")
    diff = ["diff", lake, "--against", "1"]
    assert "columns only here: more" in lakelet(*diff).stdout
    assert lakelet(*diff, "--format", "csv").stdout.splitlines()[1] == "t,table,changed,1,1,columns only here: more"
    [listed] = json.loads(lakelet(*diff, "--json").stdout)
    assert (listed["only_here"], listed["columns_only_here"]) == (1, ["more"])
    assert json.loads(lakelet(*diff, "--format", "jsonl").stdout) == listed
    shown = lakelet(*diff, "t", "--format", "csv")
    assert (shown.stdout, shown.stderr) == ("id,name,_side\n1,one,there\n2,one,here\n", "columns only here: more\n")
    assert "no branch or tag named 1x" in lakelet("diff", lake, "--against", "1x", status=1).stderr


def test_rollback_says_what_it_did(lakelet, lake):
    lakelet("sql", lake, "BEGIN; DELETE FROM t; CREATE TABLE u (n INT); COMMIT")
    assert lakelet("rollback", lake, "--to", "1").stdout.splitlines() == [
        "t: restored",
        "u: dropped",
        "rolled back to version 1, as version 3",
    ]
    assert lakelet("rollback", lake, "--to", "1").stdout.startswith("nothing to roll back")
    report = json.loads(lakelet("rollback", lake, "--to", "2", "--allow-drop", "--json").stdout)
    assert (report["version"], report["target"], report["restored"]) == (4, 2, ["t", "u"])
