"""PostgreSQL on loopback, which the first test that needs it starts, and a new database there for each test."""

import atexit
import functools
import os
import sys
import uuid
from collections import Counter
from pathlib import Path

import psycopg

sys.path.append(str(Path(__file__).resolve().parents[1] / "bench"))
from postgres_server import PostgresServer

# Without autovacuum, the log moves only when a test writes.
SETTINGS = {"wal_level": "logical", "autovacuum": "off", "fsync": "off", "shared_buffers": "32MB"}


def keep_libpq_at_home():
    """Whatever a test leaves out of a connection, libpq finds none of the user's servers or passwords."""
    for name in [name for name in os.environ if name.startswith("PG")]:
        del os.environ[name]
    os.environ.update(PGHOST="/nonexistent", PGPASSFILE="/nonexistent", PGSERVICEFILE="/nonexistent")
    os.environ.update(PGGSSENCMODE="disable")


def start_server(**settings):
    """Starts a server for a test that restarts it or needs other settings. The test must `remove` it."""
    return PostgresServer(**SETTINGS | settings)


@functools.cache
def shared_server():
    server = start_server()
    atexit.register(server.remove)
    return server


class ScratchDatabase:
    def __init__(self, server):
        self.server = server
        self.name = f"db_{uuid.uuid4().hex[:12]}"
        self.connection = server.connection(self.name)
        with psycopg.connect(server.connection(), autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {self.name}")
        self._session = None

    def connect(self):
        """Another client than ours, in which each statement commits by itself."""
        return psycopg.connect(self.connection, autocommit=True)

    def sql(self, text, parameters=None):
        """Runs one statement, or several as one transaction, and gives the rows of the first."""
        if self._session is None or self._session.closed:
            self._session = self.connect()
        answer = self._session.execute(text, parameters)
        return answer.fetchall() if answer.description else None

    def disconnect(self):
        if self._session is not None:
            self._session.close()

    def slots(self):
        return [
            name for (name,) in self.sql("SELECT slot_name FROM pg_replication_slots WHERE database = %s", [self.name])
        ]

    def published(self):
        return sorted(name for (name,) in self.sql("SELECT prrelid::regclass::text FROM pg_publication_rel"))

    def assert_same(self, lake, query, on_server=None):
        """Compares the lake's answer with the server's, as bags."""
        rows = Counter(tuple(record.values()) for record in lake.sql(query).records())
        assert rows == Counter(self.sql(on_server or query))

    def drop(self):
        self.disconnect()
        with psycopg.connect(self.server.connection(), autocommit=True) as admin:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s", [self.name]
            )
            admin.execute(f"DROP DATABASE {self.name} WITH (FORCE)")
