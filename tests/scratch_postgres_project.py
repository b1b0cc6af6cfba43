"""A project whose sources and sinks are in one PostgreSQL database, and which compares itself with that database."""

import contextlib
import json
import os
import subprocess
from collections import Counter

import lakelet as ll
from scratch_postgres import ScratchDatabase, start_server
from scratch_project import ScratchProject

RUN_SECONDS = 120


@contextlib.contextmanager
def database_on_own_server(**settings):
    server = start_server(**settings)
    try:
        database = ScratchDatabase(server)
        yield database
        database.disconnect()
    finally:
        server.remove()


def copy_reasons(report):
    """Gives why each source was copied, leaving out those that came from the log."""
    for source in report["sources"].values():
        assert source["kind"] == ("change_feed" if source["fallback"] is None else "snapshot_diff")
    return {name: source["fallback"] for name, source in report["sources"].items() if source["fallback"]}


def assert_same_bags(name, found, expected):
    found, expected = Counter(found), Counter(expected)
    extra, missing = (
        [(*(value[:24] if isinstance(value, str) else value for value in row), f"x{n}") for row, n in rows.items()][:8]
        for rows in (found - expected, expected - found)
    )
    assert not extra and not missing, f"{name} has too many of {extra}, and lacks {missing}"


class PostgresProject(ScratchProject):
    """`sources` maps names to tables, `models` names to SQL that both engines take, and `sinks` views to their keys.

    A view's sink is the table `out.VIEW`. Call `save` after changing any of these.
    """

    def __init__(self, folder, pg, sources, models, sinks):
        super().__init__(folder)
        self.pg = pg
        self.sources, self.models, self.sinks = dict(sources), dict(models), dict(sinks)
        self.source_settings = {}
        self.save()

    def save(self):
        place = f'format = "postgres"\nconnection = "{self.pg.connection}"\n'
        sections = [
            f'[sources.{name}]\n{place}table = "{table}"\n{self.source_settings.get(name, "")}\n'
            for name, table in self.sources.items()
        ]
        for view, key in self.sinks.items():
            pk = f"pk = {json.dumps(key)}\n" if key else ""
            sections.append(f'[sinks.{view}_back]\nview = "{view}"\n{place}table = "out.{view}"\n{pk}')
        self.write("lakelet.toml", "\n".join(sections))
        for file in self.folder.glob("models/*.sql"):
            file.unlink()
        for name, query in self.models.items():
            self.write(f"models/{name}.sql", query)

    @contextlib.contextmanager
    def running(self, *options, tuning=""):
        """Starts a run, and kills it if it outlasts the block."""
        with subprocess.Popen(
            [self.command, "run", self.folder, "--json", *options],
            env=os.environ | {"LAKELET_TUNING": tuning},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def assert_lake_is_current(self, branch="main"):
        # The client prepares a query that it has often run, which then fails once the table has other columns.
        self.pg.disconnect()
        queries = {name: f"SELECT * FROM {table}" for name, table in self.sources.items()} | self.models
        with ll.open(self.folder / "lake", branch=branch) as lake:
            for name, query in queries.items():
                rows = [tuple(record.values()) for record in lake.sql(f"FROM {name}").records()]
                assert_same_bags(name, rows, self.pg.sql(query))

    def assert_current(self):
        """Checks the tables, the views and the sinks against the server's own answers."""
        self.assert_lake_is_current()
        for view in self.sinks:
            assert_same_bags(f"out.{view}", self.pg.sql(f"SELECT * FROM out.{view}"), self.pg.sql(self.models[view]))

    def values_in_history(self, view, column):
        """Gives, by version, the values that the column has had in each version that changed the view."""
        with self.open() as lake:
            versions = [commit.version for commit in lake.history() if view in commit.tables]
            query = f"SELECT {column} FROM {view} AT (VERSION => {{}})"
            return {version: [row[column] for row in lake.sql(query.format(version)).records()] for version in versions}


def report_of(process):
    """Waits for a run that must succeed."""
    output, errors = process.communicate(timeout=RUN_SECONDS)
    assert process.returncode == 0, errors
    return json.loads(output)
