"""A random history of two long tables under windows, ranks, order statistics and joins of intervals."""

import itertools
import random
from contextlib import closing
from datetime import date, timedelta

from harness.generators.random_expressions import LITERALS, Expression, literal, sparing_zeros
from harness.generators.random_ordered_queries import ORDERED_CONSTRUCTS
from harness.generators.random_queries import CONSTRUCTS, QueryMaker, Relation
from harness.scripts.mirror import Mirror
from harness.scripts.script import Script, Step

# Each turns a position into a value of its family, and keeps the order.
_SCALES = {
    "INTEGER": str,
    "DOUBLE": lambda position: f"{position / 4}::DOUBLE",
    "DECIMAL(9,2)": lambda position: f"{position / 4:.2f}",
    "DATE": lambda position: f"DATE '{date(2024, 1, 1) + timedelta(days=position)}'",
    "VARCHAR": lambda position: f"'p{position + 50_000:05}'",
}
# One construct in ten is of another kind, so that the ordered ones also feed other operators and are fed by them.
_OTHERS_SHARE = sum(ORDERED_CONSTRUCTS.values()) / sum(CONSTRUCTS.values()) / 9
_CONSTRUCTS = ORDERED_CONSTRUCTS | {construct: weight * _OTHERS_SHARE for construct, weight in CONSTRUCTS.items()}
# A view starts with at most so many rows for each row of a table, since comparing them takes most of the time.
_MOST_FAN_OUT = 5


def ordered_script(seed, rounds, *, views, rows):
    """Each round changes both tables, which keep about `rows` rows each, and refreshes all views."""
    rng = random.Random(seed)
    time_family = rng.choices(list(_SCALES), [4, 2, 1, 3, 1])[0]
    tables = [_Table(rng, name, time_family, rows) for name in ("t0", "t1")]
    creations, fillings = [table.create() for table in tables], [table.fill() for table in tables]
    with closing(Mirror()) as sample:
        sample.run(";".join(creations + fillings))
        maker = QueryMaker(rng, [table.relation for table in tables], _CONSTRUCTS, most_joined=2)
        definitions = [_create_view(maker, sample, f"v{number}", rows) for number in range(views)]
    # The views in the second half are first built from rows, and the others get theirs as a change.
    half = rng.choice([0, 0, views // 2])
    steps = [*creations, *definitions[:half], *fillings, *definitions[half:]]
    for _ in range(rounds):
        steps += [table.change() for table in tables for _ in range(rng.choice([1, 1, 1, 2, 3]))]
        steps += [".reopen", ".refresh"] if rng.random() < 0.05 else [".refresh"]
    return Script(f"seed {seed}", [Step(text) for text in steps])


def _create_view(maker, sample, name, rows):
    while True:
        query = maker.query(maker.rng.choices([1, 2], [5, 1])[0])
        if 0 < int(sample.run(f"SELECT count(*) FROM {query.text}")[0]) <= _MOST_FAN_OUT * rows:
            return f"CREATE MATERIALIZED VIEW {name} WITH (refresh = 'incremental') AS {query.text[1:-1]}"


class _Table:
    """Has a column for each role of `random_windows.Rows`. It tracks its rows' positions, to aim changes at them."""

    def __init__(self, rng, name, time_family, rows):
        self._rng, self._name, self._rows, self._time_family = rng, name, rows, time_family
        self._ids = itertools.count(1)
        self._positions = {}
        # A short span makes many ties, and a long one makes gaps.
        self._span = max(3, int(rows * rng.choice([0.1, 0.5, 1, 1, 3])))
        self._null_share = rng.choice([0.05, 0.15, 0.15, 0.8])
        self._families = {"n": "INTEGER", "g": "INTEGER", "t": time_family, "u": time_family}
        self._families |= dict(zip("xyz", rng.sample(list(LITERALS), 3), strict=True))
        self._families |= {"note": "INTEGER", "id": "INTEGER"}
        self.relation = Relation(name, [Expression(*column) for column in self._families.items()])

    def create(self):
        columns = ", ".join(f"{name} {family}" for name, family in self._families.items())
        return f"CREATE TABLE {self._name} ({columns}{self._rng.choice(['', ' PRIMARY KEY'])})"

    def fill(self):
        count = max(self._rows - len(self._positions), self._rows // 3)
        return self._insert([self._rng.randrange(self._span) for _ in range(count)])

    def change(self):
        if len(self._positions) < self._rows / 3:
            return self.fill()
        if len(self._positions) > self._rows * 1.4:
            return self._delete_many()
        changes = {
            self._insert_few: 10,
            self._delete_few: 6,
            self._update_values: 6,
            self._move: 3,
            self._update_notes: 3,
            self.fill: 0.7,
            self._delete_many: 0.7,
            self._update_many: 0.7,
            self._empty_partition: 0.3,
        }
        return self._rng.choices(list(changes), changes.values())[0]()

    def _time(self, position):
        if self._rng.random() < 0.04:
            return literal(self._rng, "DOUBLE") if self._time_family == "DOUBLE" else "NULL"
        return _SCALES[self._time_family](position)

    def _end(self, position):
        """Most intervals are short. A few are open, very long, empty or reversed."""
        length = self._rng.choices([1, 2, 5, 0, -3, self._span, None], [8, 6, 3, 2, 1, 0.5, 1])[0]
        return "NULL" if length is None else self._time(position + length)

    def _value(self, column):
        rng, family = self._rng, self._families[column]
        if column == "g":
            return rng.choices(["0", "1", "2", "NULL"], [12, 4, 1, 1])[0]
        if rng.random() < (0.1 if column == "n" else self._null_share):
            return "NULL"
        # An infinity or a NaN hides every other value of a sum, so they are rare.
        is_common = family not in _SCALES or rng.random() < (0.03 if family == "DOUBLE" else 0.5)
        return rng.choice(LITERALS[family]) if is_common else _SCALES[family](rng.randint(-20, 40))

    def _insert(self, positions):
        rows, values = [], None
        for position in positions:
            if not values or self._rng.random() < 0.9:
                place, times = position, [self._time(position), self._end(position)]
                values = [*map(self._value, "ng"), *times, *map(self._value, "xyz"), "0"]
            self._positions[row := next(self._ids)] = place
            rows.append(f"({', '.join(values)}, {row})")
        return f"INSERT INTO {self._name} VALUES {', '.join(rows)}"

    def _new_position(self):
        first, last, step = min(self._positions.values()), max(self._positions.values()), self._rng.choice([0, 1, 1, 4])
        return self._rng.choice([first - step, last + step, last + step, *[self._rng.randint(first, last)] * 2])

    def _few_ids(self):
        """They lie at the start or the end of the order, side by side in its middle, or scattered."""
        rng, ids = self._rng, sorted(self._positions, key=self._positions.get)
        count = min(rng.choice([1, 1, 2, 4]), len(ids))
        return rng.choice([ids[:count], ids[-count:], ids[rng.randrange(len(ids)) :][:count], rng.sample(ids, count)])

    def _many_ids(self):
        rng, ids = self._rng, sorted(self._positions, key=self._positions.get)
        count = rng.choices([len(ids) // 4 + 1, len(ids) // 2 + 1, len(ids)], [4, 4, 1])[0]
        return rng.choice([ids[rng.randint(0, len(ids) - count) :][:count], rng.sample(ids, count)])

    def _insert_few(self):
        return self._insert([self._new_position() for _ in range(self._rng.choice([1, 1, 2, 4]))])

    def _delete(self, ids):
        for row in ids:
            del self._positions[row]
        return f"DELETE FROM {self._name} WHERE id IN {ids}"

    def _delete_few(self):
        return self._delete(self._few_ids())

    def _delete_many(self):
        return self._delete(self._many_ids())

    def _empty_partition(self):
        """Later changes may aim at its rows, and then they change nothing."""
        return f"DELETE FROM {self._name} WHERE g IS NOT DISTINCT FROM {self._value('g')}"

    def _update(self, ids, values):
        assignments = [
            f"{name} = {sparing_zeros(name, value) if self._families[name] == 'DOUBLE' else value}"
            for name, value in values.items()
        ]
        return f"UPDATE {self._name} SET {', '.join(assignments)} WHERE id IN {ids}"

    def _update_values(self):
        columns = self._rng.sample("ngxyz", self._rng.choice([1, 2, 4]))
        return self._update(self._few_ids(), {column: self._value(column) for column in columns})

    def _update_many(self):
        column = self._rng.choice("ngxyz")
        return self._update(self._many_ids(), {column: self._value(column)})

    def _update_notes(self):
        return self._update(self._few_ids() if self._rng.random() < 0.8 else self._many_ids(), {"note": "note + 1"})

    def _move(self):
        ids, position = self._few_ids(), self._new_position()
        if self._rng.random() < 0.3:
            return self._update(ids, {"u": self._end(self._positions[ids[0]])})
        self._positions |= dict.fromkeys(ids, position)
        return self._update(ids, {"t": self._time(position), "u": self._end(position)})
