"""The error of an expression that throws names the expression and the row."""

import pytest

import lakelet as ll
from harness.scripts.sharding import with_runner

NOT_INTEGER = '"two" is not an INTEGER'
ROW = "in the row of loans with id = 31"


@pytest.fixture
def loans(lake):
    """Two rows of `loans` are about to be bad, and 7 is the one that filters and joins drop."""
    lake.sql("""CREATE TABLE loans (id INT PRIMARY KEY, member INT, kind TEXT, days TEXT);
        INSERT INTO loans SELECT range, range % 5, 'book', range::TEXT FROM range(100) WHERE range NOT IN (7, 31);
        CREATE TABLE members (member INT PRIMARY KEY, name TEXT, quota TEXT);
        INSERT INTO members SELECT range, 'm' || range, '9' FROM range(5)""")
    return lake


def failure(action, *arguments, **options):
    with pytest.raises(ll.InvalidInputError) as caught:
        action(*arguments, **options)
    assert type(caught.value) is ll.InvalidInputError
    return caught.value


def fail_view(lake, query, write, manner="first build"):
    """Gives the error of the view `v` after a write, without the name of the view."""
    options = {"refresh": "full"} if manner == "recomputed" else {}
    if manner == "first build":
        lake.sql(write)
        error = failure(lake.create_view, "v", query)
    else:
        lake.create_view("v", query, **options)
        lake.sql(write)
        error = failure(lake.refresh)
    assert str(error).startswith("view v: ")
    return str(error).removeprefix("view v: "), error.hint


MANNERS = pytest.mark.parametrize("manner", ["first build", "incremental", "recomputed"])
ONE_BAD_ROW = "INSERT INTO loans VALUES (31, 1, 'book', 'two')"
TWO_BAD_ROWS = "INSERT INTO loans VALUES (7, 99, 'gift', 'two'), (31, 1, 'book', 'two')"


@MANNERS
@pytest.mark.parametrize(
    ("query", "label"),
    [
        ("SELECT id, days::INT AS days FROM loans", "column days"),
        ("SELECT id FROM loans WHERE days::INT > 3", "condition (CAST(days AS INTEGER) > 3)"),
        ("SELECT id FROM (SELECT id, days::INT AS n FROM loans) WHERE n > 3", "column n"),
        ("SELECT name FROM loans JOIN members m ON days::INT = m.member", "join condition CAST(days AS INTEGER)"),
        ("SELECT days::INT AS n, count(*) FROM loans GROUP BY ALL", "column n"),
        ("SELECT count(*) FROM loans GROUP BY days::INT", "group key CAST(days AS INTEGER)"),
        ("SELECT kind, sum(days::INT) + 1 AS total FROM loans GROUP BY kind", "column total"),
        ("SELECT count(*) FILTER (days::INT > 3) AS long FROM loans", "column long"),
        ("SELECT id, sum(days::INT) OVER (ORDER BY id) AS running FROM loans", "column running"),
        ("SELECT id, rank() OVER (ORDER BY days::INT) AS place FROM loans", "column place"),
        ("WITH l AS (SELECT trim(days) AS d FROM loans) SELECT d::INT AS n FROM l", "column n"),
        ("WITH l AS (FROM loans) SELECT b.days::INT AS n FROM l a JOIN l b ON a.id = b.id + 1", "column n"),
        ("SELECT name FROM members WHERE member IN (SELECT days::INT AS n FROM loans)", "column n"),
        ("SELECT (SELECT max(days::INT) FROM loans l WHERE l.member = m.member) AS most FROM members m", "column most"),
        ("SELECT (SELECT count(*) FROM members WHERE member < days::INT) AS n FROM loans", None),
        ("SELECT days::INT + quota::INT AS n FROM members JOIN loans USING (member)", "column n"),
        ("SELECT days::INT AS n FROM members FULL JOIN loans USING (member)", "column n"),
        ("SELECT d::INT AS n FROM (SELECT quota AS d FROM members UNION ALL SELECT days FROM loans)", "column n"),
        ("SELECT d::INT AS n FROM (SELECT days AS d FROM loans UNION SELECT quota FROM members)", "column n"),
        ("SELECT 1 AS n UNION ALL SELECT days::INT FROM loans", "column n"),
        ("SELECT days::INT AS n FROM (SELECT DISTINCT days FROM loans)", "column n"),
        ("SELECT days::INT AS n FROM (FROM loans ORDER BY days DESC LIMIT 3)", "column n"),
        ("SELECT part::INT AS n FROM loans, unnest(string_split(days, ',')) u(part)", "column n"),
        ("SELECT (value ->> '$')::INT AS n FROM loans, json_each(json_array(days))", "column n"),
        ("SELECT days::INT AS n FROM loans l ASOF JOIN members m ON l.id >= m.member", "column n"),
        ("SELECT id FROM loans WHERE now() > DATE '2000-01-01' + days::INT", None),
    ],
)
def test_the_expression_and_the_row_are_named(loans, manner, query, label):
    message, hint = fail_view(loans, query, ONE_BAD_ROW, manner)
    assert message.endswith(f"{label or ''}: {NOT_INTEGER}, {ROW}")
    assert hint == "fix the value, or use try_cast"


@MANNERS
@pytest.mark.parametrize(
    "query",
    [
        "SELECT days::INT FROM loans WHERE kind = 'book'",
        "FROM (SELECT kind, days::INT FROM loans) WHERE kind LIKE '%ook'",
        "SELECT id FROM loans WHERE kind LIKE 'b%' AND days::INT > 3",
        "SELECT id FROM loans WHERE kind = 'gift' OR days::INT > 3",
        "SELECT CASE WHEN kind = 'book' THEN days::INT END FROM loans",
        "SELECT days::INT FROM loans JOIN members USING (member)",
        "SELECT days::INT FROM loans SEMI JOIN members USING (member)",
        "SELECT days::INT FROM (FROM loans QUALIFY row_number() OVER (PARTITION BY days ORDER BY id DESC) = 1)",
    ],
)
def test_a_row_that_never_reaches_the_expression_is_not_named(loans, manner, query):
    assert fail_view(loans, query, TWO_BAD_ROWS, manner)[0].endswith(f"{NOT_INTEGER}, {ROW}")


@MANNERS
@pytest.mark.parametrize(
    ("expression", "value", "problem", "advice"),
    [
        ("days::BIGINT::TINYINT", "300", "300 does not fit a TINYINT", "try_cast"),
        ("days::INT * 1000", "2000000000", "Overflow in multiplication of INT32 (2000000000 * 1000)", "wider type"),
        ("strptime(days, '%y')", "two", 'Could not parse string "two" according to format specifier', "try_strptime"),
        ("json_extract(days, '$.a')", "{oops", "Malformed JSON", "try()"),
        ("if(days = 'two', error('no words'), 1)", "two", "no words", "condition"),
        ("list_transform([days], lambda d: d::INT)", "two", "Could not convert string 'two' to INT32", "try()"),
    ],
)
def test_each_kind_of_error_is_traced(loans, manner, expression, value, problem, advice):
    write = f"INSERT INTO loans VALUES (31, 1, 'book', '{value}')"
    message, hint = fail_view(loans, f"SELECT {expression} AS x FROM loans", write, manner)
    assert message.startswith(f"column x: {problem}")
    assert message.endswith(ROW)
    assert "\n" not in message
    assert advice in hint


@MANNERS
@pytest.mark.parametrize(
    ("query", "ending"),
    [
        (
            "SELECT if(days = 'two' AND name = 'm1', error('no'), 1) FROM loans JOIN members USING (member)",
            f"no, {ROW} and the row of members with member = 1",
        ),
        ("SELECT member, max(days)::INT AS n FROM loans GROUP BY member", "in the group with member = 1"),
        ("SELECT max(days)::INT AS n FROM loans", f"column n: {NOT_INTEGER}"),
        ("SELECT (lag(days) OVER (ORDER BY id))::INT FROM loans", "in the window of the row of loans with id = 32"),
        ("SELECT days::INT FROM (SELECT days FROM loans EXCEPT SELECT '1')", "in the row with days = 'two'"),
        (
            """WITH RECURSIVE r AS (SELECT 0 AS n, '0' AS d UNION ALL
                SELECT n + 1, (days::INT)::TEXT FROM r JOIN loans ON id = n + 20) FROM r""",
            ROW,
        ),
    ],
)
def test_other_origins_of_a_value_are_named(loans, manner, query, ending):
    assert fail_view(loans, query, ONE_BAD_ROW, manner)[0].endswith(ending)


def test_the_branch_that_was_taken_decides_the_row(loans):
    query = "SELECT if(id = 31, days::INT, quota::INT) FROM loans JOIN members USING (member) WHERE id = 31"
    assert fail_view(loans, query, ONE_BAD_ROW + "; UPDATE members SET quota = 'two'")[0].endswith(f"INTEGER, {ROW}")


def test_an_old_row_is_named_when_a_change_elsewhere_lets_it_through(loans):
    loans.sql("INSERT INTO loans VALUES (7, 98, 'gift', 'two'), (31, 99, 'book', 'two')")
    query = "SELECT days::INT FROM loans JOIN members USING (member)"
    assert fail_view(loans, query, "INSERT INTO members VALUES (99, 'new', '9')", "incremental")[0].endswith(ROW)


def test_the_changed_rows_alone_do_not_make_a_group(loans):
    loans.sql("INSERT INTO loans VALUES (200, 0, 'one', '1'), (201, 0, 'one', '1')")
    query = "SELECT kind, if(count(*) < 2, error('alone'), 1) FROM loans GROUP BY kind"
    write = "INSERT INTO loans VALUES (300, 0, 'one', '1'); DELETE FROM loans WHERE kind = 'book' AND id > 0"
    assert fail_view(loans, query, write, "incremental")[0].endswith("alone, in the group with kind = 'book'")


@MANNERS
@pytest.mark.parametrize(
    ("query", "start"),
    [
        ("SELECT id % 2 AS odd, sum(id) AS ids, sum(big) AS total FROM t GROUP BY odd", "column total: "),
        ("SELECT id % 2 AS odd, sum(id) AS ids, stddev(x) AS spread FROM t GROUP BY odd", "column spread: a variance"),
        ("SELECT id, (SELECT x FROM t u WHERE u.big = t.big) AS twin FROM t", "column twin: More than one row"),
        ("SELECT id, (SELECT x FROM t) AS only FROM t", "column only: More than one row"),
    ],
)
def test_an_error_of_many_rows_names_its_column(lake, manner, query, start):
    lake.sql(f"CREATE TABLE t (id INT PRIMARY KEY, big HUGEINT, x DOUBLE); INSERT INTO t VALUES (1, {2**126}, 1)")
    assert fail_view(lake, query, f"INSERT INTO t VALUES (3, {2**126}, 'inf')", manner)[0].startswith(start)


@MANNERS
@pytest.mark.parametrize("total", ["sum(big)", "sum(cents)", "stddev(x)"])
def test_a_total_that_is_out_of_range_names_its_group(lake, manner, total):
    large = f"{2**126}, {9 * 10**35}"
    lake.sql(f"""CREATE TABLE t (k INT, big HUGEINT, cents DECIMAL(38, 2), x DOUBLE);
        INSERT INTO t VALUES (0, {large}, 1), (0, 1, 1, 2), (1, {large}, 1), (2, {large}, 1)""")
    query = f"SELECT k, {total} AS total FROM t GROUP BY k"
    message = fail_view(lake, query, f"INSERT INTO t VALUES (1, {large}, 'inf')", manner)[0]
    assert message.startswith("column total: ")
    assert message.endswith("in the group with k = 1")


def test_a_constant_has_no_row(loans):
    assert fail_view(loans, "SELECT id, 'two'::INT AS n FROM loans", "SELECT 1")[0] == f"column n: {NOT_INTEGER}"


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_sharded_view_names_the_row(loans, elsewhere):
    lake = with_runner(loans) if elsewhere else loans
    query = "SELECT name, sum(days::INT) AS total FROM loans JOIN members USING (member) GROUP BY name"
    lake.create_view("v", query, shard_by="member", shards=3)
    lake.sql(TWO_BAD_ROWS)
    for full in (False, True):
        error = failure(lake.refresh, full=full)
        assert str(error) == f"view v: column total: {NOT_INTEGER}, {ROW}"
        assert error.hint == "fix the value, or use try_cast"


def test_a_search_that_would_never_end_gives_up_and_names_the_expression(lake):
    lake.sql("CREATE TABLE t (id INT, n TEXT); INSERT INTO t VALUES (1, 'two')")
    original = failure(lake.sql, "SELECT n::INT FROM t")
    lake.sql("CREATE TABLE u AS SELECT 0 AS k, range::TEXT AS n FROM range(300_000)")

    def fail_at_once(tasks):
        raise original

    query = (
        "SELECT k, max(upper(a.n)) AS last, sum((a.n || b.n)::BIGINT) AS total FROM u a JOIN u b USING (k) GROUP BY k"
    )
    error = failure(with_runner(lake, fail_at_once).create_view, "v", query, shard_by="k")
    assert str(error) == "view v: column total: Could not convert string 'two' to INT32"
    assert lake.views() == []


def test_the_search_after_a_small_change_reads_little_of_a_large_table(lake_uri):
    with ll.open(lake_uri) as lake:
        lake.sql("CREATE TABLE t AS SELECT range AS id, (hash(range) % 1_000_000_000)::TEXT AS n FROM range(300_000)")
        lake.create_view("v", "SELECT sum(n::INT) AS total FROM t")
        lake.sql("INSERT INTO t VALUES (-1, 'two')")
    with ll.open(lake_uri) as lake:
        assert str(failure(lake.refresh)).endswith("in the row of t with id = -1 and n = 'two'")
        searched = lake.store_counts().bytes_read
        lake.sql("SELECT max(n) FROM t").records()
        assert searched * 10 < lake.store_counts().bytes_read


def test_a_row_without_a_key_shows_a_bounded_part_of_its_values(lake):
    columns = ", ".join(f"{n} AS c{n}" for n in range(40))
    write = f"CREATE TABLE t AS SELECT repeat('é', 5000) AS note, NULL::DATE AS day, {columns}, 'two' AS days"
    assert fail_view(lake, "SELECT days::INT AS n FROM t", write)[0] == (
        f"column n: {NOT_INTEGER}, in the row of t with note = '{'é' * 30}...', day = NULL, c0 = 0, c1 = 1, "
        "days = 'two', c2 = 2, c3 = 3, c4 = 4 and 35 more"
    )


def test_a_key_of_several_columns_is_shown_whole(lake):
    write = "CREATE TABLE t (a INT, b TEXT, n TEXT, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 'it''s', 'two')"
    assert fail_view(lake, "SELECT n::INT FROM t", write)[0].endswith("in the row of t with a = 1 and b = 'it''s'")


def test_a_row_of_an_earlier_version_is_named(loans):
    loans.sql(ONE_BAD_ROW)
    query = f"SELECT days::INT FROM loans AT (VERSION => {loans.version})"
    assert fail_view(loans, query, "DELETE FROM loans")[0].endswith(ROW)


def test_a_column_of_bad_values_names_one_of_them(lake):
    write = "CREATE TABLE t (id INT PRIMARY KEY, n TEXT); INSERT INTO t SELECT range, 'n' || range FROM range(300_000)"
    message = fail_view(lake, "SELECT n::INT AS n FROM t", write)[0]
    number = message.rpartition(" ")[2]
    assert message == f'column n: "n{number}" is not an INTEGER, in the row of t with id = {number}'


def test_a_value_is_followed_through_views(loans):
    loans.sql(TWO_BAD_ROWS)
    loans.create_view("named", "SELECT name, days AS span FROM loans JOIN members USING (member)")
    loans.create_view("tidy", "SELECT upper(name) AS who, trim(span) AS span, now() > '2000-01-01' AS late FROM named")
    assert fail_view(loans, "SELECT span::INT AS n FROM tidy", "SELECT 1")[0] == (
        f"column n: {NOT_INTEGER}, in the row of tidy with who = 'M1', span = 'two' and late = true, "
        "from the row of loans with id = 31"
    )


def test_a_stale_view_is_not_followed_to_another_row(loans):
    loans.sql(ONE_BAD_ROW)
    loans.create_view("copy", "SELECT id, days FROM loans")
    message = fail_view(loans, "SELECT days::INT FROM copy", "UPDATE loans SET id = 7 WHERE id = 31")[0]
    assert message.endswith("in the row of copy with id = 31 and days = 'two'")


def test_a_failure_changes_nothing_and_the_fix_goes_through(loans):
    fail_view(loans, "SELECT sum(days::INT) AS total FROM loans WHERE id = 31", ONE_BAD_ROW, "incremental")
    version = loans.version
    failure(loans.refresh)
    assert loans.version == version
    loans.sql("UPDATE loans SET days = '2' WHERE id = 31")
    assert loans.refresh().views["v"].mode == "incremental"
    assert loans.sql("FROM v").records() == [{"total": 2}]


def test_a_project_names_the_model_and_the_file(project):
    project.write("lakelet.toml", '[sources.loans]\npath = "data/loans"\npk = ["id"]\ntypes = { days = "VARCHAR" }')
    project.write("data/loans/february.csv", "id,days\n30,4\n")
    project.write("data/loans/march.csv", "id,days\n31,two\n32,5\n")
    project.write("models/typed.sql", "SELECT id,\n  days::INTEGER AS days\nFROM loans")
    assert project.attempt().stderr.splitlines() == [
        f"error: models/typed.sql: column days: {NOT_INTEGER}, {ROW} (data/loans/march.csv)",
        "hint:  fix the value, or use try_cast",
    ]
    project.write("models/staged.sql", "SELECT days FROM loans")
    project.write("models/typed.sql", "SELECT days::INTEGER AS days FROM staged")
    project.fails("in the row of staged with days = 'two', from the row of loans with id = 31 (data/loans/march.csv)")
