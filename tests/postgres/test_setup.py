"""Each mistake in setting up a server says what mends it, passwords stay secret, and names stay names."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import pytest

import lakelet as ll
from scratch_postgres import ScratchDatabase, start_server

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')"


@contextmanager
def own_database(**settings):
    server = start_server(**settings)
    try:
        database = ScratchDatabase(server)
        yield database
        database.disconnect()
    finally:
        server.remove()


def restart(pg):
    pg.disconnect()
    pg.server.stop()
    pg.server.start()


def left_on_server(pg):
    return pg.slots(), pg.sql("SELECT pubname FROM pg_publication")


def refusal(lake, pg, connection, message, table="t", error=ll.InvalidInputError):
    """Checks that adding the source fails and leaves nothing behind, and gives the hint."""
    before = lake.version, left_on_server(pg), pg.published()
    with pytest.raises(error, match=message) as caught:
        lake.add_source("t", ll.PostgresSource(connection, table))
    assert (lake.version, left_on_server(pg), pg.published()) == before
    return caught.value.hint


def command_in(hint, after="run: "):
    return hint.split(after, 1)[1].split(";")[0]


def assert_works(lake, pg, connection, table="t"):
    lake.add_source("t", ll.PostgresSource(connection, table))
    pg.sql(f"UPDATE {table} SET v = v || '!' WHERE id = 1")
    assert lake.refresh().sources["t"].kind == "change_feed"
    pg.assert_same(lake, "FROM t", f"SELECT * FROM {table}")


@pytest.mark.parametrize(
    ("setting", "value"), [("wal_level", "replica"), ("max_wal_senders", 0), ("max_replication_slots", 0)]
)
def test_a_setting_of_the_server(lake, setting, value):
    with own_database(**{setting: value}) as pg:
        pg.sql(TABLE)
        hint = refusal(lake, pg, pg.connection, setting)
        assert "restart" in hint
        pg.sql(command_in(hint))
        restart(pg)
        assert_works(lake, pg, pg.connection)


def test_no_free_slot(lake):
    with own_database(max_replication_slots=1) as pg:
        pg.sql(f"{TABLE}; CREATE TABLE u (id int PRIMARY KEY)")
        pg.sql("SELECT pg_create_physical_replication_slot('unused')")
        assert "pg_drop_replication_slot" in refusal(lake, pg, pg.connection, "slots are in use")
        pg.sql("SELECT pg_drop_replication_slot('unused')")
        assert_works(lake, pg, pg.connection)

        # A later table needs a second slot for its snapshot.
        with pytest.raises(ll.InvalidInputError, match="slots are in use") as caught:
            lake.add_source("u", ll.PostgresSource(pg.connection, "u"))
        assert (len(pg.slots()), pg.published()) == (1, ["t"])
        pg.sql(command_in(caught.value.hint))
        restart(pg)
        lake.add_source("u", ll.PostgresSource(pg.connection, "u"))
        assert (len(pg.slots()), pg.published()) == (1, ["t", "u"])


class Reader:
    """A role with all that a source of `shop.t` needs. It reads the table as a member of its owner."""

    def __init__(self, pg):
        self.role, self.owner = f'"Reader-{pg.name}"', f"owner_{pg.name}"
        self.connection = pg.server.connection(pg.name, self.role.strip('"'))
        pg.sql(f"""
            CREATE ROLE {self.owner}; CREATE ROLE {self.role} LOGIN REPLICATION IN ROLE {self.owner};
            GRANT CREATE ON DATABASE {pg.name} TO {self.role};
            CREATE SCHEMA shop; GRANT USAGE ON SCHEMA shop TO {self.role};
            {TABLE}; ALTER TABLE t OWNER TO {self.owner}; ALTER TABLE t SET SCHEMA shop""")


@pytest.mark.parametrize(
    ("lack", "message", "after"),
    [
        ("ALTER ROLE {role} NOREPLICATION", "WAL sender", "run: "),
        ("REVOKE CREATE ON DATABASE {database} FROM {role}", "permission denied for database", "run: "),
        ("REVOKE {owner} FROM {role}", "must be owner of table t", "run: "),
        ("REVOKE SELECT ON shop.t FROM {owner}", "permission denied for table t", "run: "),
        ("REVOKE USAGE ON SCHEMA shop FROM {role}", "permission denied for schema shop", "run: "),
        ("ALTER TABLE shop.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY", "row-level security", "also: "),
    ],
    ids=["replication", "create", "ownership", "select", "usage", "row security"],
)
def test_a_missing_privilege(lake, pg, lack, message, after):
    reader = Reader(pg)
    pg.sql(lack.format(role=reader.role, owner=reader.owner, database=pg.name))
    pg.sql(command_in(refusal(lake, pg, reader.connection, message, "shop.t"), after))
    assert_works(lake, pg, reader.connection, "shop.t")
    lake.remove_source("t")
    assert left_on_server(pg) == ([], [])


def test_a_superuser_publishes_for_a_role_that_owns_nothing(lake, pg):
    reader = Reader(pg)
    pg.sql("CREATE TABLE shop.u (LIKE shop.t INCLUDING ALL); INSERT INTO shop.u TABLE shop.t")
    pg.sql(f"REVOKE {reader.owner} FROM {reader.role}; GRANT SELECT ON shop.t, shop.u TO {reader.role}")
    pg.sql(refusal(lake, pg, reader.connection, "must be owner", "shop.t").split("with: ", 1)[1])
    assert_works(lake, pg, reader.connection, "shop.t")

    second = ll.PostgresSource(reader.connection, "shop.u")
    with pytest.raises(ll.InvalidInputError, match="must be owner") as caught:
        lake.add_source("u", second)
    pg.sql(caught.value.hint.split("with: ", 1)[1])
    lake.refresh()
    lake.add_source("u", second)
    pg.assert_same(lake, "FROM u", "TABLE shop.u")
    lake.remove_source("t")
    assert pg.published() == ["shop.u"]
    lake.remove_source("u")
    assert left_on_server(pg) == ([], [])


ROWS = "INSERT INTO t VALUES (1, 'a'), (2, 'b')"


@pytest.mark.parametrize(
    "definition",
    [
        f"CREATE TABLE t (id int, v text); {ROWS}",
        f"CREATE TABLE t (id int UNIQUE NOT NULL, v text); {ROWS}",
        f"CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, v text); {ROWS}",
        f"{TABLE}; ALTER TABLE t REPLICA IDENTITY NOTHING",
        f"""CREATE TABLE t (id int, v text) PARTITION BY LIST (id); ALTER TABLE t REPLICA IDENTITY FULL;
            CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE rest PARTITION OF t DEFAULT; {ROWS}""",
    ],
    ids=["no key", "unique", "deferrable", "nothing", "partitions"],
)
def test_no_replica_identity(lake, pg, definition):
    pg.sql(definition)
    hint = refusal(lake, pg, pg.connection, "public.t has no replica identity")
    assert pg.sql("UPDATE t SET v = 'still' RETURNING v") == [("still",), ("still",)]
    pg.sql(re.fullmatch("run: (.*); or .*", hint)[1])
    assert_works(lake, pg, pg.connection)


def test_a_table_whose_virtual_column_would_make_its_updates_fail(lake, pg):
    pg.sql(f"{TABLE}; ALTER TABLE t ADD g int GENERATED ALWAYS AS (id + 1) VIRTUAL, REPLICA IDENTITY FULL")
    pg.sql(command_in(refusal(lake, pg, pg.connection, "virtual column g")))
    lake.add_source("t", ll.PostgresSource(pg.connection, "t"))
    pg.sql("UPDATE t SET v = 'still'")
    lake.refresh()
    pg.assert_same(lake, "FROM t", "SELECT id, v FROM t")


def test_an_unlogged_table(lake, pg):
    pg.sql(f"{TABLE}; ALTER TABLE t SET UNLOGGED")
    pg.sql(command_in(refusal(lake, pg, pg.connection, "public.t is unlogged")))
    assert_works(lake, pg, pg.connection)


@pytest.mark.parametrize(
    ("definition", "table", "error", "message", "hint"),
    [
        ("CREATE VIEW v AS TABLE t", "v", ll.InvalidInputError, "public.v is not a table", "view of the lake"),
        ("CREATE MATERIALIZED VIEW v AS TABLE t", "v", ll.InvalidInputError, "is not a table", "view of the lake"),
        ("CREATE TABLE child () INHERITS (t)", "t", ll.InvalidInputError, "inherit from public.t", "unite them"),
        ("CREATE TABLE bare ()", "bare", ll.InvalidInputError, "no column", "give it one"),
        ("SELECT", "missing", ll.NotFoundError, "no table named missing", "check the name"),
        ("SELECT", "missing.t", ll.NotFoundError, "no table named missing.t", "schema"),
        ("SELECT", "a.b.c", ll.InvalidInputError, "not the name of a table", "public.orders"),
        ("SELECT", "", ll.InvalidInputError, "not the name of a table", "public.orders"),
        ("SELECT", "t" * 64, ll.InvalidInputError, "cannot have the name", "63 bytes"),
    ],
)
def test_what_is_no_table_to_follow(lake, pg, definition, table, error, message, hint):
    pg.sql(f"{TABLE}; {definition}")
    assert hint in refusal(lake, pg, pg.connection, message, table, error)


def test_a_database_that_does_not_exist(lake, pg):
    assert "psql" in refusal(lake, pg, pg.server.connection("missing"), '"missing"', error=ll.StorageError)


# Both of its words are looked for, since a careless parser shows what follows the space or the @.
PASSWORD = "tangerine @/'walrus"
IN_A_STRING = "password='tangerine @/\\'walrus'"


def assert_secret(*texts):
    for text in texts:
        assert not re.search("tangerine|walrus", text if isinstance(text, str) else repr(text))


def assert_secret_in_files(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    assert files
    assert_secret(*(file.read_bytes().decode("latin-1") for file in files))


@pytest.fixture(scope="module")
def guarded_server():
    """It asks `ann` for a password, and takes `tess` only over TLS."""
    with own_database() as pg:
        folder = pg.server.data
        for name in ("server", "other"):
            request = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"]
            subject = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1", "-config", "/dev/null"]
            files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"]
            subprocess.run([pg.server.programs / "openssl", *request, *subject, *files], check=True)
        shutil.chown(folder / "server.key", folder.stat().st_uid)
        (folder / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\n"
            "host all ann 127.0.0.1/32 scram-sha-256\n"
            "hostssl all tess 127.0.0.1/32 trust\n"
        )
        pg.sql(f"CREATE ROLE ann LOGIN SUPERUSER PASSWORD $${PASSWORD}$$; CREATE ROLE tess LOGIN SUPERUSER")
        pg.sql("ALTER SYSTEM SET ssl = on")
        restart(pg)
        yield pg.server


@pytest.fixture
def guarded(guarded_server):
    database = ScratchDatabase(guarded_server)
    database.sql(TABLE)
    yield database
    database.drop()


def connection_with_password(pg, way, folder, monkeypatch):
    plain, port = pg.server.connection(pg.name, "ann"), pg.server.port
    file = folder / "secrets"
    file.touch(0o600)
    if way == "PGPASSWORD":
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
    elif way == "pgpass":
        file.write_text(f"127.0.0.1:{port}:*:ann:{PASSWORD}\n")
        monkeypatch.setenv("PGPASSFILE", str(file))
    elif way == "service":
        file.write_text("\n".join(["[shop]", *plain.split(), f"password={PASSWORD}\n"]))
        monkeypatch.setenv("PGSERVICEFILE", str(file))
    elif way == "variable":
        monkeypatch.setenv("SHOP_PASSWORD", PASSWORD.replace("'", "\\'"))
    return {
        "string": f"{plain} {IN_A_STRING}",
        "uri": f"postgresql://ann:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/{pg.name}",
        "uri parameter": f"postgresql://ann@127.0.0.1:{port}/{pg.name}?password={quote(PASSWORD, safe='')}",
        "service": "service=shop",
        "variable": plain + " password='${SHOP_PASSWORD}'",
    }.get(way, plain)


@pytest.mark.parametrize("way", ["string", "uri", "uri parameter", "PGPASSWORD", "pgpass", "service"])
def test_a_password_works_and_is_never_stored_or_shown(lake, guarded, tmp_path, monkeypatch, way):
    connection = connection_with_password(guarded, way, tmp_path, monkeypatch)
    assert_works(lake, guarded, connection)
    sink = ll.PostgresSink(connection, "out")
    lake.create_view("v", "FROM t")
    lake.add_sink("v", sink)
    report = lake.refresh()
    guarded.assert_same(lake, "FROM t", "TABLE out")
    assert_secret(ll.PostgresSource(connection, "t"), sink, vars(sink), sink.source(), sink.contract())
    assert_secret(report, str(report), lake.status(), lake.history(), lake.explain("v"))
    assert_secret(guarded.sql("TABLE lakelet_sinks"), guarded.sql("SELECT obj_description(oid) FROM pg_publication"))
    assert_secret_in_files(tmp_path / "lake")


@pytest.mark.parametrize("way", ["string", "variable", "pgpass"])
def test_a_password_in_a_project(project, guarded, tmp_path, monkeypatch, way):
    place = (
        f"format = \"postgres\"\nconnection = '''{connection_with_password(guarded, way, tmp_path, monkeypatch)} '''"
    )
    project.write("lakelet.toml", f'[sources.t]\n{place}\ntable = "t"\n[sinks.s]\nview = "v"\n{place}\ntable = "out"\n')
    project.write("models/v.sql", "FROM t")
    outcomes = [project.call("run", "--dry-run"), project.call("run")]
    guarded.sql("DELETE FROM t WHERE id = 1")
    status = project.call("status")
    commands = [["run", "--json"], ["status", "--json"], ["log"], ["test"], ["report", "--output", "-"]]
    outcomes += [status, *(project.call(*command) for command in commands)]
    assert [outcome.returncode for outcome in outcomes] == [0] * 8
    assert guarded.sql("TABLE out") == [(2, "b")]
    assert_secret(*(outcome.stdout + outcome.stderr for outcome in outcomes))
    assert_secret_in_files(project.folder / "lake")
    assert "its slot holds" in status.stdout


@pytest.mark.parametrize(
    "line", ['connection = "{0}" x', 'connection = "{0}', 'conection = "{0}"', 'connection = ["{0}"]']
)
def test_a_mistake_in_the_settings_does_not_show_the_password(project, pg, line):
    setting = line.format(f"{pg.connection} password=tangerine")
    project.write("lakelet.toml", f'[sources.t]\nformat = "postgres"\ntable = "t"\n{setting}\n')
    outcome = project.call("run")
    assert (outcome.returncode, "lakelet.toml" in outcome.stderr) == (1, True)
    assert_secret(outcome.stdout, outcome.stderr)


@pytest.mark.parametrize(
    ("connection", "hint"),
    [
        ("host=127.0.0.1 port={port} user=ann", "PGPASSWORD"),
        ("host=127.0.0.1 port={port} user=ann password=tangerine", "password"),
        ("host=127.0.0.1 port={port} user=ann password=tangerine walrus", "single quotes"),
        ("host=127.0.0.1 port={port} user=ann password='tangerine", "single quotes"),
        ("host=127.0.0.1 port={port} user=ann pasword=tangerine", "keywords"),
        ("postgresql://ann:tangerine%zzwalrus@127.0.0.1:{port}/postgres", "keywords"),
        ("postgresql://ann:tangerine@walrus@127.0.0.1:{port}/postgres?hostaddr=127.0.0.1", "%40"),
        ("postgresql://ann:tangerine/walrus@127.0.0.1:{port}/postgres?hostaddr=127.0.0.1", "%2F"),
    ],
)
def test_a_failure_to_connect_does_not_show_the_password(lake, guarded_server, connection, hint):
    connection = connection.format(port=guarded_server.port)
    for attempt in (
        lambda: lake.add_source("t", ll.PostgresSource(connection, "t")),
        lambda: ll.PostgresSink(connection, "out").contract(),
    ):
        with pytest.raises(ll.LakeletError) as caught:
            attempt()
        assert hint in caught.value.hint
        assert_secret(str(caught.value), caught.value.hint)


def test_a_lake_that_is_opened_again_asks_for_the_password(guarded, tmp_path, monkeypatch):
    with ll.open(tmp_path / "lake") as lake:
        assert_works(lake, guarded, connection_with_password(guarded, "string", tmp_path, monkeypatch))
    guarded.sql("DELETE FROM t WHERE id = 1")
    with ll.open(tmp_path / "lake") as lake:
        with pytest.raises(ll.StorageError, match="no password supplied") as caught:
            lake.refresh()
        assert "PGPASSWORD" in caught.value.hint
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        pulled = lake.refresh().sources["t"]
        assert (pulled.kind, pulled.deleted) == ("change_feed", 1)


def test_a_new_password_keeps_the_slot(lake, guarded):
    connection = guarded.server.connection(guarded.name, "tess")
    assert_works(lake, guarded, connection + " password=one")
    slots = guarded.slots()
    assert_works(lake, guarded, connection + " password=two")
    assert guarded.slots() == slots


def test_tls(lake, guarded):
    plain = guarded.server.connection(guarded.name, "tess")
    verified = f"{plain} sslmode=verify-full sslrootcert={guarded.server.data}"
    refusal(lake, guarded, f"{plain} sslmode=disable", "no encryption", error=ll.StorageError)
    refusal(lake, guarded, f"{verified}/other.crt", "certificate verify failed", error=ll.StorageError)
    assert_works(lake, guarded, f"{verified}/server.crt")
    lake.create_view("v", "FROM t")
    lake.add_sink("v", ll.PostgresSink(f"{verified}/server.crt", "out"))
    lake.refresh()
    guarded.assert_same(lake, "FROM t", "TABLE out")


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize(
    "name",
    [
        'a"b',
        "it's",
        "a.b",
        " two words ",
        "Mixed",
        "select",
        "x; DROP TABLE t; --",
        "größe 表",
        "a\\b{0}$1\n",
        "n" * 62,
    ],
)
def test_odd_names_stay_names(lake, pg, name):
    table, copy, key = f"{quoted(name)}.{quoted(name)}", f"{quoted(name + '2')}.{quoted(name + '2')}", quoted(name)
    pg.sql(f"{TABLE}; CREATE SCHEMA {key}; CREATE TABLE {table} ({key} text PRIMARY KEY, v int)")
    pg.sql(f"INSERT INTO {table} VALUES ($text${name}$text$, 1), ('other', 2)")
    lake.add_source("odd", ll.PostgresSource(pg.connection, table, columns=[name, "v"], types={name: "VARCHAR"}))
    lake.create_view("v", "FROM odd")
    lake.add_sink("v", ll.PostgresSink(pg.connection, copy, pk=[name], name="keyed"))
    lake.add_sink("v", ll.PostgresSink(pg.connection, f"public.{key}", name="bag"))
    lake.refresh()
    pg.sql(f"UPDATE {table} SET v = 3 WHERE v = 1; DELETE FROM {table} WHERE v = 2")
    assert lake.refresh().sources["odd"].kind == "change_feed"
    assert lake.sql("FROM v").records() == [{name: name, "v": 3}]
    assert pg.sql(f"SELECT {key}, v FROM {copy}") == pg.sql(f"SELECT {key}, v FROM public.{key}") == [(name, 3)]
    lake.drop("v")
    lake.remove_source("odd")
    assert (left_on_server(pg), pg.sql("SELECT count(*) FROM t")) == (([], []), [(2,)])


@pytest.mark.parametrize(
    ("name", "found"), [("Both", "lower"), ('"Both"', "upper"), ("PUBLIC.both", "lower"), ("Only Upper", "spaced")]
)
def test_a_name_without_quotes_is_folded_as_in_sql(lake, pg, name, found):
    for table, value in [("both", "lower"), ("Both", "upper"), ("Only Upper", "spaced")]:
        pg.sql(f"""CREATE TABLE "{table}" (v text PRIMARY KEY); INSERT INTO "{table}" VALUES ('{value}')""")
    lake.add_source("t", ll.PostgresSource(pg.connection, name))
    assert lake.sql("FROM t").records() == [{"v": found}]


def test_columns_that_differ_only_in_case_are_refused_until_one_is_left_out(lake, pg):
    pg.sql(f"""{TABLE}; ALTER TABLE t ADD "V" int""")
    assert "columns" in refusal(lake, pg, pg.connection, "V")
    lake.add_source("t", ll.PostgresSource(pg.connection, "t", columns=["id", "V"]))
    pg.sql('UPDATE t SET "V" = id')
    lake.refresh()
    pg.assert_same(lake, 'SELECT id, "V" FROM t')
