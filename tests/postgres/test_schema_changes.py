"""A source follows what is altered on the server, also where the log shows no changed row."""

import pytest

import lakelet as ll

LOG = "change_feed"
COPY = "snapshot_diff"


def follow(lake, pg, definition, **options):
    pg.sql(definition)
    lake.add_source("t", ll.PostgresSource(pg.connection, "t", **options))


def plain_table(key="PRIMARY KEY"):
    return f"""
        CREATE TABLE t (id int {key}, a int, b int, s varchar(5));
        ALTER TABLE t REPLICA IDENTITY {"DEFAULT" if key else "FULL"};
        INSERT INTO t VALUES (1, 10, 100, 'x'), (2, 20, NULL, 'y'), (3, NULL, 300, NULL)"""


def pull(lake, pg, *changes, on_server="SELECT * FROM t", full=False):
    """Commits each change, refreshes, and checks the table's columns and rows."""
    for change in changes:
        pg.sql(change)
    pulled = lake.refresh(full=full).sources["t"]
    with pg.connect() as client:
        names = [column.name for column in client.execute(on_server).description]
    assert [record["column_name"] for record in lake.sql("DESCRIBE FROM t").records()] == names
    pg.assert_same(lake, "FROM t", on_server)
    assert (pulled.fallback is None) == (pulled.kind == LOG)
    return pulled


def assert_follows_the_log(lake, pg, on_server="SELECT * FROM t"):
    changes = ["UPDATE t SET id = id + 4 WHERE id = 1", "DELETE FROM t WHERE id = 2", "INSERT INTO t (id) VALUES (9)"]
    assert pull(lake, pg, *changes, on_server=on_server).kind == LOG


def alter(*steps):
    return "; ".join(f"ALTER TABLE t {step}" for step in steps)


# Each change, how the rows must then arrive (None if either way will do), and the notices.
COLUMN_CHANGES = {
    "added": (alter("ADD c int"), LOG, ["column c is new"]),
    "added and filled": (alter("ADD c int") + "; UPDATE t SET c = id WHERE id < 3", LOG, ["column c is new"]),
    "a default for later rows": (alter("ADD c int", "ALTER c SET DEFAULT 4"), None, ["column c is new"]),
    "constant default": (alter("ADD c text DEFAULT 'old'"), COPY, ["column c is new"]),
    "default dropped again": (alter("ADD c int DEFAULT 4", "ALTER c DROP DEFAULT"), COPY, ["column c is new"]),
    "volatile default": (alter("ADD c float8 DEFAULT random()"), COPY, ["column c is new"]),
    "identity": (alter("ADD c int GENERATED ALWAYS AS IDENTITY"), COPY, ["column c is new"]),
    "domain default": ("CREATE DOMAIN d AS int DEFAULT 7; " + alter("ADD c d"), COPY, ["column c is new"]),
    "checked domain default": (
        "CREATE DOMAIN d AS int DEFAULT 7 CHECK (VALUE > 0); " + alter("ADD c d"),
        COPY,
        ["column c is new"],
    ),
    "generated": (alter("ADD c int GENERATED ALWAYS AS (a + 1) STORED"), COPY, ["column c is new"]),
    "added and rewritten": (alter("ADD c int", "ALTER c TYPE int USING id"), COPY, ["column c is new"]),
    "dropped": (alter("DROP b"), LOG, ["column b is gone"]),
    "one dropped and one added": (alter("DROP b", "ADD c int"), None, ["column c is new", "column b is gone"]),
    "renamed": (alter("RENAME b TO c"), COPY, ["column c is new", "column b is gone"]),
    "swapped": (alter("RENAME a TO c", "RENAME b TO a", "RENAME c TO b"), COPY, []),
    "swapped for a while": (
        f"{alter('RENAME a TO c', 'RENAME b TO a', 'RENAME c TO b')}; UPDATE t SET a = 5; "
        + alter("RENAME a TO c", "RENAME b TO a", "RENAME c TO b"),
        None,
        [],
    ),
    "dropped and added again": (alter("DROP b", "ADD b int"), COPY, []),
    "added and dropped again": (f"{alter('ADD c int')}; UPDATE t SET c = 1, a = 2; {alter('DROP c')}", None, []),
    "added twice": (
        f"{alter('ADD c int')}; UPDATE t SET c = 1; {alter('DROP c', 'ADD c int')}",
        None,
        ["column c is new"],
    ),
    "widened": (alter("ALTER a TYPE bigint"), None, ["column a went from INTEGER to BIGINT"]),
    "widened id": (alter("ALTER id TYPE bigint"), None, ["column id went from INTEGER to BIGINT"]),
    "longer text": (alter("ALTER s TYPE text"), None, []),
    "retyped": (alter("ALTER a TYPE text USING a || '!'"), COPY, ["column a went from INTEGER to VARCHAR"]),
    "rewritten": (alter("ALTER a TYPE int USING a * 2"), COPY, []),
    "retyped and back": (alter("ALTER a TYPE bool USING a > 10", "ALTER a TYPE int USING a::int"), COPY, []),
    "vacuum full": ("VACUUM FULL t", LOG, []),
    "index and comment": ("CREATE INDEX ON t (a); COMMENT ON COLUMN t.a IS 'a'; ANALYZE t", LOG, []),
}


ALSO_KEYLESS = ["added", "added and filled", "constant default", "dropped", "one dropped and one added", "swapped"]
ALSO_KEYLESS += ["added and dropped again", "widened", "rewritten"]


@pytest.mark.parametrize(
    ("name", "key"), [(name, "PRIMARY KEY") for name in COLUMN_CHANGES] + [(name, "") for name in ALSO_KEYLESS]
)
def test_a_change_of_columns_between_changes_of_rows(lake, pg, name, key):
    change, kind, notices = COLUMN_CHANGES[name]
    follow(lake, pg, plain_table(key))
    lake.create_view("v", "SELECT s, count(*) AS n FROM t GROUP BY s")
    before = "UPDATE t SET a = 11 WHERE id = 1; INSERT INTO t VALUES (4, 40, 400, 'x')"
    pulled = pull(lake, pg, before, change, "UPDATE t SET s = 'z' WHERE id = 4; INSERT INTO t (id) VALUES (6)")
    assert (pulled.kind, pulled.notices) == (kind or pulled.kind, notices)
    assert_follows_the_log(lake, pg)
    pg.assert_same(lake, "FROM v", "SELECT s, count(*) FROM t GROUP BY s")


@pytest.mark.parametrize(
    "name", ["added", "constant default", "dropped", "swapped", "dropped and added again", "widened", "rewritten"]
)
def test_a_change_of_columns_alone_reaches_a_view(lake, pg, name):
    follow(lake, pg, plain_table())
    query = "SELECT sum(a) AS a FROM t" if name == "dropped" else "SELECT sum(a) AS a, sum(b) AS b FROM t"
    lake.create_view("v", query)
    pull(lake, pg, COLUMN_CHANGES[name][0])
    pg.assert_same(lake, "FROM v", query)
    version = lake.version
    assert (pull(lake, pg).kind, lake.version) == (LOG, version)


@pytest.mark.parametrize("name", ["added", "constant default", "widened"])
def test_a_view_that_does_not_read_the_column_is_not_rebuilt(lake, pg, name):
    follow(lake, pg, plain_table())
    lake.create_view("v", "SELECT sum(b) AS b FROM t")
    pg.sql(COLUMN_CHANGES[name][0] + "; UPDATE t SET b = 1 WHERE id = 1")
    assert lake.refresh().views["v"].mode == "incremental"
    assert lake.sql("FROM v").records() == [{"b": 301}]


@pytest.mark.parametrize("change", ["DROP b", "RENAME b TO c", "ALTER b TYPE text"])
def test_losing_a_column_that_a_view_reads_fails_until_the_view_changes(lake, pg, change):
    follow(lake, pg, plain_table())
    lake.create_view("v", "SELECT id, b FROM t")
    pg.sql(f"UPDATE t SET a = 0; {alter(change)}")
    version = lake.version
    for _ in range(2):
        with pytest.raises(ll.InvalidInputError, match=r"column b .*the view v reads it") as caught:
            lake.refresh()
    assert "change that view" in caught.value.hint
    assert (lake.version, len(pg.slots()), pg.published()) == (version, 1, ["t"])
    lake.create_view("v", "SELECT id, a FROM t", replace=True)
    pull(lake, pg)
    assert_follows_the_log(lake, pg)
    pg.assert_same(lake, "FROM v", "SELECT id, a FROM t")


def test_a_full_refresh_accepts_a_new_type(lake, pg):
    follow(lake, pg, plain_table())
    lake.create_view("v", "SELECT id, b FROM t")
    pull(lake, pg, alter("ALTER b TYPE text USING b || '!'"), full=True)
    assert_follows_the_log(lake, pg)
    pg.assert_same(lake, "FROM v", "SELECT id, b FROM t")


def test_a_source_with_columns_ignores_the_others(lake, pg):
    follow(lake, pg, plain_table(), columns=["id", "a"])
    change = alter("ADD c int DEFAULT 1", "DROP s", "ALTER b TYPE text") + "; UPDATE t SET a = 1"
    pulled = pull(lake, pg, change, on_server="SELECT id, a FROM t")
    assert (pulled.kind, pulled.notices) == (LOG, [])
    pg.sql(alter("DROP a"))
    with pytest.raises(ll.InvalidInputError, match="columns names a"):
        lake.refresh()


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ("ALTER TYPE mood ADD VALUE 'new' BEFORE 'sad'", COPY),
        ("ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'", COPY),
        ("ALTER TYPE mood RENAME TO temper", LOG),
        ("ALTER TYPE inner_mood RENAME VALUE 'calm' TO 'still'", COPY),
        ("ALTER TYPE pair ADD ATTRIBUTE more int", COPY),
        ("ALTER TYPE pair DROP ATTRIBUTE n", COPY),
    ],
)
def test_a_change_of_a_type_reaches_old_rows(lake, pg, change, kind):
    definition = """
        CREATE TYPE mood AS ENUM ('sad'); CREATE TYPE inner_mood AS ENUM ('calm');
        CREATE DOMAIN inner_moods AS inner_mood[]; CREATE TYPE pair AS (n int, moods inner_moods);
        CREATE TABLE t (id int PRIMARY KEY, m mood, p pair);
        INSERT INTO t SELECT i, 'sad', '(1,{calm})' FROM generate_series(1, 3) i"""
    follow(lake, pg, definition)
    on_server = "SELECT id, m::text, p::text FROM t"
    assert pull(lake, pg, change, on_server=on_server).kind == kind
    assert_follows_the_log(lake, pg, on_server)


def test_a_label_that_came_and_was_renamed_between_two_pulls(lake, pg):
    follow(lake, pg, "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (id int PRIMARY KEY, m mood)")
    adding, renaming = "ALTER TYPE mood ADD VALUE 'hapy'", "ALTER TYPE mood RENAME VALUE 'hapy' TO 'happy'"
    pull(lake, pg, adding, "INSERT INTO t VALUES (1, 'hapy')", renaming)


@pytest.mark.parametrize(
    ("key", "changes", "new_key"),
    [
        ("PRIMARY KEY", [alter("DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (u, id)")], ("u", "id")),
        ("PRIMARY KEY", [alter("DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL"), "INSERT INTO t TABLE t"], ()),
        ("", [alter("ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT")], ("id",)),
        ("PRIMARY KEY", [alter("REPLICA IDENTITY FULL")], ("id",)),
        ("PRIMARY KEY", ["CREATE UNIQUE INDEX by_u ON t (u)", alter("REPLICA IDENTITY USING INDEX by_u")], ("u",)),
        ("PRIMARY KEY", ["REINDEX TABLE CONCURRENTLY t"], ("id",)),
        ("PRIMARY KEY", [alter("RENAME id TO k", "RENAME u TO id")], ("k",)),
        (
            "PRIMARY KEY",
            [
                "CREATE UNIQUE INDEX by_u ON t (u)",
                alter("REPLICA IDENTITY USING INDEX by_u"),
                "UPDATE t SET id = 7 WHERE id = 3",
                alter("REPLICA IDENTITY DEFAULT"),
            ],
            ("id",),
        ),
        (
            "PRIMARY KEY",
            [
                alter("DROP CONSTRAINT t_pkey, REPLICA IDENTITY FULL"),
                "INSERT INTO t VALUES (3, 99); DELETE FROM t WHERE u = 99",
                alter("ADD PRIMARY KEY (id), REPLICA IDENTITY DEFAULT"),
            ],
            ("id",),
        ),
        (
            "PRIMARY KEY",
            [alter("DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id) DEFERRABLE, REPLICA IDENTITY FULL")],
            ("id",),
        ),
    ],
    ids=["other", "none", "first", "full", "index", "reindex", "renamed", "index a while", "none a while", "deferred"],
)
def test_a_change_of_key_or_replica_identity(lake, pg, key, changes, new_key):
    definition = f"""
        CREATE TABLE t (id int {key}, u serial); ALTER TABLE t REPLICA IDENTITY {"DEFAULT" if key else "FULL"};
        INSERT INTO t VALUES (1), (2), (3)"""
    follow(lake, pg, definition)
    lake.create_view("v", "SELECT sum(id) AS n FROM t")
    pull(lake, pg, "UPDATE t SET u = -u WHERE id = 3", *changes, "UPDATE t SET id = 0 WHERE id = 2")
    assert tuple(lake.table("t").pk or ()) == new_key
    assert pull(lake, pg, "UPDATE t SET id = 8 WHERE id = 1", "DELETE FROM t WHERE id = 0").kind == LOG
    pg.assert_same(lake, "FROM v", "SELECT sum(id) FROM t")


def test_a_table_that_loses_its_replica_identity_is_refused_until_it_has_one(lake, pg):
    follow(lake, pg, plain_table())
    pg.sql(alter("DROP CONSTRAINT t_pkey") + "; INSERT INTO t TABLE t")
    with pytest.raises(ll.InvalidInputError, match="no replica identity") as caught:
        lake.refresh()
    assert "ALTER TABLE public.t REPLICA IDENTITY FULL" in caught.value.hint
    pull(lake, pg, alter("REPLICA IDENTITY FULL"))
    assert_follows_the_log(lake, pg)


@pytest.mark.parametrize("removal", ["DROP TABLE t", "ALTER TABLE t RENAME TO earlier"])
def test_another_table_takes_the_name(lake, pg, removal):
    follow(lake, pg, plain_table())
    pg.sql(f"UPDATE t SET a = 0; {removal}")
    with pytest.raises(ll.NotFoundError, match="no table named t"):
        lake.refresh()
    pulled = pull(lake, pg, "CREATE TABLE t (id int PRIMARY KEY, z text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    assert (pulled.fallback, pg.published(), len(pg.slots())) == ("it is another table than before", ["t"], 1)
    assert_follows_the_log(lake, pg)


def test_a_renamed_table_is_followed_under_its_new_name(lake, pg):
    follow(lake, pg, plain_table())
    pull(lake, pg, alter("RENAME TO away"), "UPDATE away SET a = 1", "ALTER TABLE away RENAME TO t")
    pg.sql(alter("RENAME TO away") + "; UPDATE away SET a = 2")
    lake.add_source("t", ll.PostgresSource(pg.connection, "away"))
    pull(lake, pg, on_server="SELECT * FROM away")
    assert pull(lake, pg, "DELETE FROM away WHERE id = 1", on_server="SELECT * FROM away").kind == LOG


def test_rows_that_were_written_while_a_table_was_unpublished(lake, pg):
    follow(lake, pg, plain_table())
    publication = f"ALTER PUBLICATION {pg.slots()[0]}"
    pull(lake, pg, f"{publication} DROP TABLE t", "UPDATE t SET a = 0", f"{publication} ADD TABLE t")
    assert_follows_the_log(lake, pg)


PARTITIONED = """
    CREATE TABLE t (id int PRIMARY KEY, a int) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE mid PARTITION OF t FOR VALUES FROM (10) TO (20) PARTITION BY RANGE (id);
    CREATE TABLE deep PARTITION OF mid FOR VALUES FROM (10) TO (20);
    CREATE TABLE loose (id int PRIMARY KEY, a int);
    INSERT INTO t VALUES (1, 1), (2, 2), (11, 11); INSERT INTO loose VALUES (21, 21)"""
CREATE = "CREATE TABLE high PARTITION OF t FOR VALUES FROM (20) TO (30)"
FILL = "INSERT INTO t VALUES (22, 22)"
ATTACH = "ALTER TABLE t ATTACH PARTITION loose FOR VALUES FROM (20) TO (30)"
PARTITION_CHANGES = {
    "created empty": [CREATE],
    "created and filled": [CREATE, FILL],
    "attached": [ATTACH],
    "detached": [alter("DETACH PARTITION mid"), "UPDATE mid SET a = 0"],
    "detached concurrently": [alter("DETACH PARTITION mid CONCURRENTLY")],
    "dropped": ["DROP TABLE deep"],
    "truncated": ["TRUNCATE deep"],
    "all truncated": ["TRUNCATE t", "INSERT INTO t VALUES (1, 5)"],
    "created and dropped": [CREATE, FILL, "DROP TABLE high"],
    "created and truncated": [CREATE, FILL, "TRUNCATE high"],
    "a row passes through one that is dropped": [
        *[CREATE, "UPDATE t SET id = 22 WHERE id = 11", FILL.replace("22", "23")],
        *["UPDATE t SET id = 12 WHERE id = 23", "DROP TABLE high"],
    ],
    "attached and detached": [ATTACH, "UPDATE t SET a = -a", alter("DETACH PARTITION loose")],
    "changed while detached": [
        *[alter("DETACH PARTITION mid"), "UPDATE mid SET a = 0"],
        alter("ATTACH PARTITION mid FOR VALUES FROM (10) TO (20)"),
    ],
    "vacuum full": ["VACUUM FULL t"],
    "column added": [alter("ADD c int")],
    "column added with a default": [alter("ADD c int DEFAULT 3")],
    "column rewritten": [alter("ALTER a TYPE int USING a + 1")],
}


@pytest.mark.parametrize("name", PARTITION_CHANGES)
def test_a_change_of_partitions(lake, pg, name):
    follow(lake, pg, PARTITIONED)
    pull(lake, pg, "UPDATE t SET a = a + 1", *PARTITION_CHANGES[name], "UPDATE t SET a = a * 2 WHERE id <> 21")
    assert_follows_the_log(lake, pg)


def test_a_partition_that_is_made_ahead_of_its_rows_costs_no_copy(lake, pg):
    follow(lake, pg, PARTITIONED)
    assert [pull(lake, pg, change).kind for change in (CREATE, FILL)] == [LOG, LOG]


def test_a_stored_generated_column_arrives_and_follows_its_expression(lake, pg):
    follow(lake, pg, plain_table() + "; " + alter("ADD g int GENERATED ALWAYS AS (id * 2) STORED"))
    assert_follows_the_log(lake, pg)
    pull(lake, pg, alter("ALTER g SET EXPRESSION AS (id * 3)"))
    pull(lake, pg, alter("ALTER g DROP EXPRESSION"), "UPDATE t SET g = 0 WHERE id = 3")


@pytest.mark.parametrize("when", ["at first", "later"])
def test_a_virtual_column_is_left_out_with_a_notice(lake, pg, when):
    adding = alter("ADD g int GENERATED ALWAYS AS (id * 2) VIRTUAL")
    follow(lake, pg, plain_table() + "; " + (adding if when == "at first" else ""))
    on_server = "SELECT id, a, b, s FROM t"
    pull(lake, pg, adding if when == "later" else "SELECT", on_server=on_server)
    assert_follows_the_log(lake, pg, on_server)
    assert "generated column g is left out" in pull(lake, pg, on_server=on_server, full=True).notices[0]
    with pytest.raises(ll.InvalidInputError, match="log lacks the generated column g"):
        lake.add_source("other", ll.PostgresSource(pg.connection, "t", columns=["id", "g"]))
