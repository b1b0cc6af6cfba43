"""Short ways to run a step, and to look at what it gave."""

from collections import Counter
from datetime import datetime, timedelta, timezone


def day(number):
    return datetime(2030, 1, 1, tzinfo=timezone.utc) + timedelta(days=number)


def rows(*pairs):
    return [{"id": key, "v": value} for key, value in pairs]


def bag(result):
    return Counter(tuple(record.values()) for record in result.records())


def table_of(lake, name="t"):
    return sorted(bag(lake.table(name).scan()).elements(), key=repr)


def weights(delta):
    """Fails unless the zset is consolidated."""
    records = [tuple(record.values()) for record in delta.zset.records()]
    found = {record[:-1]: record[-1] for record in records}
    assert len(found) == len(records)
    assert all(found.values())
    return found


def write(lake, number, method, data, name="t", step="producer", **options):
    with lake.run(step, f=day(number)) as run:
        return getattr(run, method)(name, data, **options)


def read(lake, number, name="t", step="consumer", **options):
    with lake.run(step, f=day(number), **options) as run:
        return run.read_delta(name)
