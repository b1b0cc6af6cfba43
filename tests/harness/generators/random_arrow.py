"""Random nested Arrow data in every layout, with the Python values that it stands for."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from itertools import accumulate, pairwise

import pyarrow as pa


def _text(random):
    return random.choice(["", "é", "a", "more than twelve bytes "]) + str(random.randrange(1000)) * random.randrange(2)


def _moment(random, zone=None):
    return datetime(2000, 1, 1, tzinfo=zone) + timedelta(seconds=random.randrange(-(10**9), 10**9))


SCALARS = [
    (pa.bool_(), lambda random: random.random() < 0.5),
    (pa.int8(), lambda random: random.randrange(-128, 128)),
    (pa.int32(), lambda random: random.randrange(-(2**31), 2**31)),
    (pa.int64(), lambda random: random.randrange(-(2**63), 2**63)),
    (pa.uint64(), lambda random: random.randrange(2**64)),
    (pa.float32(), lambda random: random.randrange(-999, 999) / 8),
    (pa.float64(), lambda random: random.random()),
    (pa.decimal32(4, 1), lambda random: Decimal(random.randrange(-9999, 9999)) / 10),
    (pa.decimal128(20, 2), lambda random: Decimal(random.randrange(-(10**19), 10**19)) / 100),
    (pa.decimal256(40, 2), lambda random: Decimal(random.randrange(-(10**25), 10**25)) / 100),
    (pa.string(), _text),
    (pa.large_string(), _text),
    (pa.string_view(), _text),
    (pa.binary(), lambda random: random.randbytes(random.randrange(20))),
    (pa.binary_view(), lambda random: random.randbytes(random.randrange(20))),
    (pa.binary(3), lambda random: random.randbytes(3)),
    (pa.date32(), lambda random: date.fromordinal(random.randrange(700_000, 800_000))),
    (pa.date64(), lambda random: date.fromordinal(random.randrange(700_000, 800_000))),
    (pa.time32("ms"), lambda random: time(random.randrange(24), 1, 2, 3000)),
    (pa.time64("us"), lambda random: time(random.randrange(24), 1, 2, 3)),
    (pa.timestamp("ms"), _moment),
    (pa.timestamp("us"), _moment),
    (pa.timestamp("ms", "UTC"), lambda random: _moment(random, timezone.utc)),
    (pa.timestamp("ns", "Asia/Tokyo"), lambda random: _moment(random, timezone.utc)),
]
PLAIN_LAYOUTS = ["struct", "list", "large list", "map", "array"]
LAYOUTS = [*PLAIN_LAYOUTS, "list view", "large list view", "dictionary", "runs", "sparse union", "dense union"]


@dataclass
class Column:
    array: pa.Array
    values: list


class RandomArrow:
    """Every array, at every depth, is a slice of a longer one."""

    def __init__(self, random, layouts=LAYOUTS, scalars=SCALARS):
        self.random = random
        self.layouts = layouts
        self.scalars = scalars

    def table(self, rows):
        """Gives a table in random chunks, whose column `id` numbers the rows, and its records."""
        columns = {f"c{number}": self.column(rows, self.random.randrange(4)) for number in range(3)}
        columns["id"] = Column(pa.array(range(rows)), list(range(rows)))
        table = pa.table({name: self._chunked(column.array) for name, column in columns.items()})
        return table, [{name: column.values[row] for name, column in columns.items()} for row in range(rows)]

    def column(self, rows, depth):
        before, after = self.random.choice([0, 1, 9]), self.random.choice([0, 3])
        layout = self.random.choice(self.layouts) if depth else "scalar"
        whole = getattr(self, "_" + layout.replace(" ", "_"))(before + rows + after, depth - 1)
        return Column(whole.array.slice(before, rows), whole.values[before : before + rows])

    def _chunked(self, array):
        cuts = [0, *sorted(self.random.randrange(len(array) + 1) for _ in range(self.random.randrange(3))), len(array)]
        return pa.chunked_array([array[start:end] for start, end in pairwise(cuts)], array.type)

    def _nulls(self, rows):
        share = self.random.choice([0, 0.2])
        return [self.random.random() < share for _ in range(rows)]

    def _masked(self, build, values):
        nulls = self._nulls(len(values))
        values = [None if is_null else value for value, is_null in zip(values, nulls, strict=True)]
        return Column(build(mask=pa.array(nulls, pa.bool_())), values)

    def _scalar(self, rows, _depth):
        kind, make = self.random.choice(self.scalars)
        values = [None if is_null else make(self.random) for is_null in self._nulls(rows)]
        return Column(pa.array(values, kind), values)

    def _struct(self, rows, depth):
        members = {name: self.column(rows, self.random.randrange(depth + 1)) for name in "ab"}
        arrays = [member.array for member in members.values()]
        values = [{name: member.values[row] for name, member in members.items()} for row in range(rows)]
        return self._masked(lambda mask: pa.StructArray.from_arrays(arrays, list(members), mask=mask), values)

    def _spans(self, rows, depth):
        offsets = list(accumulate((self.random.randrange(4) for _ in range(rows)), initial=self.random.randrange(3)))
        return offsets, self.column(offsets[-1], depth)

    def _list(self, rows, depth, kind=pa.ListArray):
        offsets, items = self._spans(rows, depth)
        values = [items.values[offsets[row] : offsets[row + 1]] for row in range(rows)]
        return self._masked(lambda mask: kind.from_arrays(offsets, items.array, mask=mask), values)

    def _large_list(self, rows, depth):
        return self._list(rows, depth, pa.LargeListArray)

    def _map(self, rows, depth):
        offsets, items = self._spans(rows, depth)
        keys = [f"k{number}" for number in range(offsets[-1])]
        values = [{keys[at]: items.values[at] for at in range(offsets[row], offsets[row + 1])} for row in range(rows)]
        arrays = pa.array(offsets, pa.int32()), pa.array(keys, pa.string()), items.array
        return self._masked(lambda mask: pa.MapArray.from_arrays(*arrays, mask=mask), values)

    def _array(self, rows, depth):
        items = self.column(2 * rows, depth)
        values = [items.values[2 * row : 2 * row + 2] for row in range(rows)]
        return self._masked(lambda mask: pa.FixedSizeListArray.from_arrays(items.array, 2, mask=mask), values)

    def _list_view(self, rows, depth, kind=pa.ListViewArray, width="int32"):
        items = self.column(rows + 3, depth)
        starts = [self.random.randrange(rows + 1) for _ in range(rows)]
        sizes = [self.random.randrange(4) for _ in range(rows)]
        values = [items.values[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        arrays = pa.array(starts, width), pa.array(sizes, width), items.array
        return self._masked(lambda mask: kind.from_arrays(*arrays, mask=mask), values)

    def _large_list_view(self, rows, depth):
        return self._list_view(rows, depth, pa.LargeListViewArray, "int64")

    def _dictionary(self, rows, depth):
        words = self.column(7, depth)
        indexes = [None if is_null else self.random.randrange(7) for is_null in self._nulls(rows)]
        encoded = pa.array(indexes, self.random.choice(["int8", "uint16", "int32", "int64"]))
        values = [None if index is None else words.values[index] for index in indexes]
        return Column(pa.DictionaryArray.from_arrays(encoded, words.array), values)

    def _runs(self, rows, depth):
        ends = sorted({*(self.random.randrange(1, rows + 2) for _ in range(rows // 3)), rows + 1})
        runs = self.column(len(ends), depth)
        lengths = [end - start for start, end in zip([0, *ends], ends, strict=False)]
        values = [value for value, length in zip(runs.values, lengths, strict=True) for _ in range(length)]
        kind = pa.run_end_encoded(pa.int32(), runs.array.type)
        array = pa.Array.from_buffers(kind, rows, [None], children=[pa.array(ends, pa.int32()), runs.array])
        return Column(array, values[:rows])

    def _sparse_union(self, rows, depth):
        members = [self.column(rows, depth), self.column(rows, 0)]
        tags = [self.random.randrange(2) for _ in range(rows)]
        codes = pa.array([(5, 2)[tag] for tag in tags], pa.int8())
        array = pa.UnionArray.from_sparse(codes, [member.array for member in members], ["a", "b"], [5, 2])
        return Column(array, [members[tag].values[row] for row, tag in enumerate(tags)])

    def _dense_union(self, rows, depth):
        tags = [self.random.randrange(2) for _ in range(rows)]
        members = [self.column(tags.count(0), depth), self.column(tags.count(1), 0)]
        offsets = [
            ones if tag else row - ones
            for row, (tag, ones) in enumerate(zip(tags, accumulate(tags, initial=0), strict=False))
        ]
        arrays = pa.array(tags, pa.int8()), pa.array(offsets, pa.int32()), [member.array for member in members]
        values = [members[tag].values[offset] for tag, offset in zip(tags, offsets, strict=True)]
        return Column(pa.UnionArray.from_dense(*arrays, ["a", "b"]), values)
