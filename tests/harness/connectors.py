"""A user's own source and sink, as small as they can be."""

from collections import Counter

import lakelet as ll

COLUMNS = {"id": "INTEGER", "v": "VARCHAR"}


class Feed(ll.VersionedSource):
    """Each entry of `log` is one version's inserts and deletes. `next_batch` is given once, in place of its own."""

    def __init__(self, *rows, table_id="feed"):
        self.table_id = table_id
        self.log = [(list(rows), [])]
        self.asked = []
        self.next_batch = None

    def commit(self, inserts=(), deletes=()):
        self.log.append((list(inserts), list(deletes)))

    def changes(self, since):
        self.asked.append(since)
        if self.next_batch is not None:
            batch, self.next_batch = self.next_batch, None
            return batch
        if since is not None and since >= len(self.log):
            return ll.SourceBatch.unchanged(len(self.log))
        inserts, deletes = ([row for entry in self.log[since:] for row in entry[side]] for side in (0, 1))
        return ll.SourceBatch.from_changes(
            since, len(self.log), inserts=inserts, deletes=deletes, trusted="its log", schema=COLUMNS
        )


def tuples(table):
    return Counter(tuple(row.values()) for row in table.to_pylist())


class Store:
    """What outlives a sink object."""

    def __init__(self):
        self.rows = Counter()
        self.contract = None


class Forgetful(ll.Sink):
    """It cannot read its contract back. `before` and `after` are called around its commit."""

    def __init__(self, store, name="kept", **options):
        super().__init__(name, **options)
        self.store = store
        self.before = self.after = lambda: None

    def write(self, change):
        self.before()
        self.check(change)
        rows = Counter() if change.replace else Counter(self.store.rows)
        rows.update(tuples(change.inserts))
        rows.subtract(tuples(change.deletes))
        assert min(rows.values(), default=0) >= 0
        assert +rows == tuples(change.table)
        self.store.rows, self.store.contract = +rows, change.contract.to_json()
        self.after()

    def check(self, change):
        pass


class Durable(Forgetful):
    keeps_retired = True

    def contract(self, version=None):
        return self.store.contract and ll.Contract.from_json(self.store.contract)

    def check(self, change):
        if self.contract() != change.expected:
            raise ll.ConcurrentWriteError("another writer got there first")
