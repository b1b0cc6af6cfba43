"""Random transactions and schema changes for a PostgreSQL database.

Every transaction leaves the balances of `accounts` and `wallets` adding up to TOTAL. Each session settles what it adds
or removes with a reserve account of its own, which has a negative id, so that sessions seldom wait for each other.
"""

import contextlib
import random
import threading

import psycopg
from psycopg import errors

TOTAL = 1_000_000
SESSIONS = 4
TABLES = ("accounts", "wallets", "tallies", "events", "notes")
PARTITIONS = range(5)
PARTITION_KEYS = 20
KEYS = 40
# One thread drives several sessions, so a statement that needs another's lock must give up.
LOCK_TIMEOUT = "SET lock_timeout = '30ms'"
COLLISIONS = (errors.LockNotAvailable, errors.UniqueViolation, errors.DeadlockDetected)
# A row may have no partition, and a column or a label may have gone since the statement was made.
MISFITS = (errors.CheckViolation, errors.UndefinedColumn, errors.InvalidTextRepresentation, errors.SerializationFailure)

RESERVES = f"INSERT INTO accounts (id, balance) SELECT -i, 0 FROM generate_series(1, {SESSIONS}) i"
BALANCING = f"""UPDATE accounts SET balance = balance + {TOTAL} - (SELECT sum(balance) FROM accounts)
    - (SELECT coalesce(sum(balance), 0) FROM wallets) WHERE id = -1"""
SCHEMA = f"""
    CREATE TYPE mood AS ENUM ('calm', 'glad');
    CREATE FUNCTION large(seed int) RETURNS text IMMUTABLE
        RETURN (SELECT string_agg(md5(seed || '/' || i), '') FROM generate_series(1, 100) i);
    CREATE TABLE accounts (id int PRIMARY KEY, balance bigint NOT NULL, n int, mood mood, doc text, memo text);
    CREATE TABLE wallets (n int, region text, balance bigint NOT NULL, id int, doc text, memo text,
                          PRIMARY KEY (id, region));
    CREATE TABLE tallies (id int, n int, doc text, memo text);
    ALTER TABLE tallies REPLICA IDENTITY FULL;
    CREATE TABLE events (id int PRIMARY KEY, n int, doc text, memo text) PARTITION BY RANGE (id);
    CREATE TABLE events_0 PARTITION OF events FOR VALUES FROM (0) TO ({PARTITION_KEYS});
    CREATE TABLE events_1 (memo text, doc text, n int, id int NOT NULL);
    ALTER TABLE events ATTACH PARTITION events_1 FOR VALUES FROM ({PARTITION_KEYS}) TO ({2 * PARTITION_KEYS});
    CREATE TABLE notes (id int PRIMARY KEY, n int, mood mood, doc text, memo text);
    ALTER TABLE notes REPLICA IDENTITY FULL;
    {RESERVES};
    INSERT INTO accounts SELECT i, i, i % 3, 'calm', large(i) FROM generate_series(0, {KEYS - 1}, 2) i;
    INSERT INTO wallets SELECT i % 3, 'north', i, i, large(-i) FROM generate_series(0, {KEYS - 1}, 3) i;
    INSERT INTO tallies SELECT i % 4, nullif(i % 2, 0) FROM generate_series(1, 20) i;
    INSERT INTO events SELECT i, i % 3, large(i) FROM generate_series(0, {KEYS - 1}, 3) i;
    INSERT INTO notes SELECT i, i % 3, 'glad', large(i) FROM generate_series(0, {KEYS - 1}, 4) i;
    {BALANCING}"""


def first_column(connection, query):
    return [row[0] for row in connection.execute(query)]


def added_columns(connection, table):
    return first_column(
        connection,
        f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attname ~ '^added_' ORDER BY 1",
    )


def labels(connection):
    return first_column(connection, "SELECT enumlabel FROM pg_enum ORDER BY enumsortorder")


class RandomSession:
    """Each `step` begins a transaction, adds to it or ends it, so that the steps of several sessions interleave."""

    def __init__(self, pg, chance, number):
        self.chance = chance
        self.reserve = -1 - number
        self.connection = pg.connect()
        self.connection.execute(LOCK_TIMEOUT)
        self.is_open = False
        self.has_savepoint = False

    def step(self):
        draw = self.chance.random()
        if not self.is_open:
            self.connection.execute("BEGIN")
            self.is_open, self.has_savepoint = True, False
        if draw < 0.15:
            self.end("COMMIT")
        elif draw < 0.18:
            self.end("ROLLBACK")
        elif draw < 0.25:
            self.connection.execute("SAVEPOINT here")
            self.has_savepoint = True
        elif draw < 0.3 and self.has_savepoint:
            self.connection.execute("ROLLBACK TO here")
        else:
            self.write()

    def end(self, how="COMMIT"):
        if self.is_open:
            self.connection.execute(how)
        self.is_open = False

    def write(self):
        table = self.chance.choice(TABLES)
        kinds = [self.insert, self.insert, self.update, self.update, self.delete, self.move, self.swap, self.transfer]
        self.connection.execute("SAVEPOINT attempt")
        try:
            self.connection.execute(self.chance.choice(kinds)(table) + "; RELEASE attempt")
        except COLLISIONS + MISFITS:
            self.connection.execute("ROLLBACK TO attempt; RELEASE attempt")

    def key(self, table):
        count = {"tallies": 6, "events": self.chance.choice([KEYS, len(PARTITIONS) * PARTITION_KEYS])}.get(table, KEYS)
        return self.chance.randrange(count)

    def some_rows(self, table):
        if table == "tallies" and self.chance.random() < 0.6:
            return f"ctid = (SELECT min(ctid) FROM tallies WHERE id = {self.key(table)})"
        low = self.key(table)
        return f"id BETWEEN {low} AND {low + self.chance.choice([0, 1, 4])}"

    def values(self, table):
        """Gives a value for each column but the key and the balance."""
        pick = self.chance.choice
        texts = ["NULL", "''", "E'tab\\t \\\\N ''é'''", f"large({pick(range(3))})", f"large({pick(range(999))})"]
        values = {"n": pick(["NULL", "0", "1", "2"]), "doc": pick(texts), "memo": pick(texts)}
        if table in ("accounts", "notes"):
            values["mood"] = f"'{pick(labels(self.connection))}'"
        return values | {column: pick(["NULL", "5", "6"]) for column in added_columns(self.connection, table)}

    def settled(self, table, statement, sign):
        if table not in ("accounts", "wallets"):
            return statement
        return f"""WITH changed AS ({statement} RETURNING balance)
            UPDATE accounts SET balance = balance {sign} (SELECT coalesce(sum(balance), 0) FROM changed)
            WHERE id = {self.reserve}"""

    def insert(self, table):
        values = self.values(table) | {"id": "i"}
        if table in ("accounts", "wallets"):
            values["balance"] = f"i + {self.chance.randrange(100)}"
        if table == "wallets":
            values["region"] = self.chance.choice(["'north'", "'south'", "''"])
        low = self.key(table)
        keys = f"generate_series({low}, {low + self.chance.choice([0, 2, 6])}) i"
        if table == "tallies":
            keys = f"(SELECT nullif({low}, 5) FROM generate_series(0, {self.chance.randrange(3)})) copies(i)"
        rows = f"SELECT {', '.join(values.values())} FROM {keys} ON CONFLICT DO NOTHING"
        return self.settled(table, f"INSERT INTO {table} ({', '.join(values)}) {rows}", "-")

    def update(self, table):
        column, value = self.chance.choice(list(self.values(table).items()))
        return f"UPDATE {table} SET {column} = {value} WHERE {self.some_rows(table)}"

    def delete(self, table):
        return self.settled(table, f"DELETE FROM {table} WHERE {self.some_rows(table)}", "+")

    def existing_key(self, table):
        keys = first_column(self.connection, f"SELECT DISTINCT id FROM {table} WHERE id >= 0 ORDER BY id")
        return self.chance.choice(keys or [0])

    def move(self, table):
        change = "region = 'south'" if table == "wallets" and self.chance.random() < 0.5 else f"id = {self.key(table)}"
        return f"UPDATE {table} SET {change} WHERE id = {self.existing_key(table)}"

    def swap(self, table):
        one, other, spare = self.existing_key(table), self.existing_key(table), self.key(table)
        moves = [(one, spare), (other, one), (spare, other)]
        return "; ".join(f"UPDATE {table} SET id = {new} WHERE id = {old}" for old, new in moves)

    def transfer(self, _):
        amount = self.chance.randrange(1, 50)
        return f"""WITH paid AS (UPDATE wallets SET balance = balance + {amount} WHERE {self.some_rows("wallets")}
                                 RETURNING 1)
            UPDATE accounts SET balance = balance - {amount} * (SELECT count(*) FROM paid) WHERE id = {self.reserve}"""


@contextlib.contextmanager
def interleaved_sessions(pg, chance, steps):
    """Takes that many steps. The transactions that are open then stay so during the block, and commit after it."""
    sessions = [RandomSession(pg, chance, number) for number in range(SESSIONS - 1)]
    try:
        for _ in range(steps):
            chance.choice(sessions).step()
        yield
        for session in chance.sample(sessions, len(sessions)):
            session.end()
    finally:
        for session in sessions:
            session.connection.close()


@contextlib.contextmanager
def writing_in_background(pg, seed):
    """A thread writes during the block, and connects again whenever the server has gone."""
    stopping, failures, chance = threading.Event(), [], random.Random(seed)

    def write_until_stopped():
        while not stopping.is_set():
            try:
                session = RandomSession(pg, chance, SESSIONS - 1)
                with session.connection:
                    while not stopping.wait(0.001):
                        session.step()
                    session.end()
            except psycopg.OperationalError:
                stopping.wait(0.02)
            except Exception as error:
                failures.append(error)
                return

    thread = threading.Thread(target=write_until_stopped)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()
    assert failures == []


class RandomAlterations:
    """Truncates and schema changes. Each method gives a statement, the tables that it touches, and its kind."""

    def __init__(self, pg, chance):
        self.pg = pg
        self.chance = chance
        self.count = 0

    def make_one(self):
        """Gives the statement with its tables and kind, or None if it did not get its locks."""
        self.count += 1
        kinds = [self.truncate, self.add_column, self.alter_column, self.change_label, self.change_partition]
        with self.pg.connect() as connection:
            connection.execute("SET lock_timeout = '300ms'")
            [kind] = self.chance.choices(kinds, [3, 4, 4, 1, 3])
            alteration = kind(connection, self.chance.choice(TABLES))
            try:
                connection.execute(alteration[0])
            except COLLISIONS:
                return None
        return alteration

    def truncate(self, _, table):
        statement = f"TRUNCATE {table}"
        if table in ("accounts", "wallets"):
            reserves = RESERVES if table == "accounts" else ""
            statement = f"LOCK accounts, wallets; {statement}; {reserves}; {BALANCING}"
        return statement, [table], "truncate"

    def add_column(self, _, table):
        default = self.chance.choice(["", "", "DEFAULT 7", "DEFAULT (random() * 100)::int"])
        statement = f"ALTER TABLE {table} ADD added_{self.count} int {default}"
        return statement, [table], "fill" if default else "add"

    def alter_column(self, connection, table):
        added = added_columns(connection, table)
        if added and self.chance.random() < 0.7:
            return f"ALTER TABLE {table} DROP {self.chance.choice(added)}", [table], "drop"
        column = self.chance.choice(["n", *added])
        change = self.chance.choice(["bigint", f"bigint USING coalesce({column} + 1, 0) % 3"])
        return f"ALTER TABLE {table} ALTER {column} TYPE {change}", [table], "retype"

    def change_label(self, connection, _):
        if self.chance.random() < 0.5:
            return f"ALTER TYPE mood ADD VALUE 'mood {self.count}' BEFORE 'calm'", ["accounts", "notes"], "label"
        label = self.chance.choice([label for label in labels(connection) if label != "calm"])
        return f"ALTER TYPE mood RENAME VALUE '{label}' TO 'mood {self.count}'", ["accounts", "notes"], "label"

    def change_partition(self, connection, _):
        number = self.chance.choice(PARTITIONS)
        name, low = f"events_{number}", number * PARTITION_KEYS
        bounds = f"FOR VALUES FROM ({low}) TO ({low + PARTITION_KEYS})"
        if first_column(connection, f"SELECT relispartition FROM pg_class WHERE relname = '{name}'") == [True]:
            choices = [f"TRUNCATE {name}", f"DROP TABLE {name}", f"ALTER TABLE events DETACH PARTITION {name}"]
            choices.append(
                f"{choices[-1]}; UPDATE {name} SET n = 2; ALTER TABLE events ATTACH PARTITION {name} {bounds}"
            )
        else:
            choices = [
                f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} PARTITION OF events {bounds}",
                f"""DROP TABLE IF EXISTS {name}; CREATE TABLE {name} (LIKE events);
                    INSERT INTO {name} (id, n, doc) VALUES ({low}, 1, large(1)), ({low + 1}, 2, NULL);
                    ALTER TABLE events ATTACH PARTITION {name} {bounds}""",
            ]
        return self.chance.choice(choices), ["events"], "partition"
