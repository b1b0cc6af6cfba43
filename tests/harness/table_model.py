"""A table as plain Python values, and random writes that are made both to it and to the real one."""

import copy
import itertools
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq

import lakelet as ll

GROUPS = ["north", "south", "a longer name than statistics keep", None]


@dataclass(frozen=True)
class Column:
    """`number` tells it from another that has had its name."""

    number: int
    name: str
    type: str


@dataclass
class Row:
    """`values` are by column number. `row_id` is None until the row has been committed."""

    values: dict
    row_id: int | None = None


@dataclass
class TableModel:
    """`rows` are by the column id, which is unique whether or not it is the key."""

    columns: list
    rows: dict = field(default_factory=dict)

    def column(self, name):
        return next(column for column in self.columns if column.name == name)

    def record(self, row, columns=None):
        """A column that this version lacks is NULL, also one that it had before."""
        present = {column.number for column in self.columns}
        return {
            column.name: row.values.get(column.number) if column.number in present else None
            for column in columns or self.columns
        }

    def records(self):
        return [self.record(row) | {"_row_id": row.row_id} for _, row in sorted(self.rows.items())]

    def set(self, key, record):
        row = self.rows.setdefault(key, Row({}))
        row.values.update({self.column(name).number: value for name, value in record.items()})

    def changes_since(self, earlier, columns):
        """By row id, with the old half of an update first."""
        old, new = ({row.row_id: side.record(row, columns) for row in side.rows.values()} for side in (earlier, self))
        changes = []
        for row_id in sorted(old.keys() | new.keys()):
            is_update = row_id in old and row_id in new
            halves = [
                (old, "update_before" if is_update else "delete"),
                (new, "update_after" if is_update else "insert"),
            ]
            if old.get(row_id) != new.get(row_id):
                changes += [
                    side[row_id] | {"_row_id": row_id, "_change_kind": kind} for side, kind in halves if row_id in side
                ]
        return changes


def first_model():
    names = {"id": "BIGINT", "g": "VARCHAR", "n": "INTEGER", "doc": "BLOB_REFERENCE"}
    return TableModel([Column(number, *pair) for number, pair in enumerate(names.items())])


class Drafts:
    """Gives a chain of drafts the calls of a transaction."""

    def __init__(self, table):
        self.current = table

    def table(self, _name):
        return self.current

    def __getattr__(self, method):
        def call(_name, *arguments, **options):
            result = getattr(self.current, method)(*arguments, **options)
            self.current = getattr(result, "table", result)
            return result

        return call


class RandomWrites:
    """Each write takes a transaction or Drafts, and the model to change alike."""

    def __init__(self, random, folder):
        self.random = random
        self.folder = folder
        self.payloads = {}
        # Holding them protects them until they are stored.
        self.new_blobs = []
        self._numbers = itertools.count(10)
        self._keys = itertools.count()

    def apply(self, target, model):
        """Gives the changed copy of the model."""
        common = [self.append] * 4 + [self.delete_rows, self.patch_rows, self.merge_rows] * 2
        common += [self.overwrite, self.append_files, self.add_columns, self.alter_schema, self.alter_schema]
        own = [self.writer, self.column_writer, self.delete_files] if isinstance(target, Drafts) else [self.sql] * 5
        model = copy.deepcopy(model)
        self.random.choice(common + own)(target, model)
        return model

    def new_rows(self, target, model, names=None):
        names = names or [
            "id",
            *(column.name for column in model.columns if column.name != "id" and self.random.random() < 0.8),
        ]
        keys = [next(self._keys) for _ in range(self.random.choice([1, 2, 5, 30]))]
        self.random.shuffle(keys)
        return [self._values(target, key, names) for key in keys]

    def _values(self, target, key, names):
        return {name: key if name == "id" else self._value(target, name) for name in names}

    def _value(self, target, name):
        if name == "g":
            return self.random.choice(GROUPS)
        if name != "doc":
            return self.random.choice([None, *range(-3, 9)])
        if self.random.random() < 0.9:
            return None
        payload = self.random.randbytes(self.random.randrange(20))
        blob = target.table("t").write_blob("text/plain", 20, payload)
        self.payloads[blob["blob_key"]] = payload
        self.new_blobs.append(blob)
        return dict(blob)

    def _filter(self, model):
        """Gives it, and the keys of the rows that pass."""
        group, limit, step = self.random.choice(GROUPS[:-1]), self.random.randrange(-3, 9), self.random.randrange(2, 9)
        filter, passes = self.random.choice(
            [
                ({"g": group}, lambda row: row["g"] == group),
                (
                    {"n": ("<", limit), "g": ("not_in", [group])},
                    lambda row: None not in (row["n"], row["g"]) and row["n"] < limit and row["g"] != group,
                ),
                ({"n": ("is_null", True)}, lambda row: row["n"] is None),
                (f"id % {step} = 1", lambda row: row["id"] % step == 1),
            ]
        )
        return filter, [key for key, row in model.rows.items() if passes(model.record(row))]

    def check_filter(self, table, model):
        filter, keys = self._filter(model)
        assert sorted(row["id"] for row in table.scan(["id"], filter).records()) == sorted(keys), filter

    def _some_keys(self, model):
        return self.random.sample(sorted(model.rows), min(len(model.rows), self.random.choice([1, 3, 50])))

    def _row_ids(self, target):
        return {row["id"]: row["_row_id"] for row in target.table("t").scan(["id"], row_ids=True).records()}

    def _free_name(self, model):
        return self.random.choice(
            sorted({"a", "b", "c", "d", "e", f"x{next(self._numbers)}"} - {column.name for column in model.columns})
        )

    def _add_column(self, model, sql_type="INTEGER"):
        model.columns.append(Column(next(self._numbers), self._free_name(model), sql_type))
        return model.columns[-1]

    def append(self, target, model):
        rows = self.new_rows(target, model)
        target.append("t", rows)
        for row in rows:
            model.set(row["id"], row)

    def overwrite(self, target, model):
        filter, keys = self._filter(model) if self.random.random() < 0.7 else (None, list(model.rows))
        rows = self.new_rows(target, model)
        target.overwrite("t", rows, filter)
        for key in keys:
            del model.rows[key]
        for row in rows:
            model.set(row["id"], row)

    def append_files(self, target, model):
        group = self.random.choice(GROUPS)
        rows = [row | {"g": group} for row in self.new_rows(target, model, ["n", "id"])]
        path = self.folder / f"{next(self._numbers)}.parquet"
        schema = pa.schema({"n": pa.int16(), "g": pa.string(), "id": pa.int64()})
        pq.write_table(pa.Table.from_pylist(rows, schema), path, row_group_size=7)
        target.append_files("t", [path])
        for row in rows:
            model.set(row["id"], row)

    def delete_files(self, target, model):
        table = target.table("t")
        if table.version is None or not table.files():
            return
        path, split = self.random.choice(list(zip(table.files(), table.scan(["id"]).splits(), strict=True)))
        for row in ll.read(split).records():
            del model.rows[row["id"]]
        target.delete_files("t", [path])

    def delete_rows(self, target, model):
        filter, keys = self._filter(model)
        assert target.delete_rows("t", filter).deleted == len(keys)
        for key in keys:
            del model.rows[key]

    def patch_rows(self, target, model):
        filter, keys = self._filter(model)
        n, group = model.column("n"), self.random.choice(GROUPS[:-1])
        moves = self.random.random() < 0.4
        expressions = {"n": f"CAST(id % 7 AS {n.type})"} | ({"g": f"'{group}'", "doc": "NULL"} if moves else {})
        assert target.patch_rows("t", filter, expressions).updated == len(keys)
        for key in keys:
            model.set(key, {"n": key % 7} | ({"g": group, "doc": None} if moves else {}))

    def merge_rows(self, target, model):
        rows = self.new_rows(target, model)
        rows += [self._values(target, key, list(rows[0])) for key in self._some_keys(model)]
        matched = self.random.choice(["update", "update", "delete", "ignore"])
        unmatched = self.random.choice(["insert", "insert", "ignore"])
        others = "delete" if self.random.random() < 0.1 else "keep"
        counts = target.merge_rows(
            "t", rows, "id", when_matched=matched, when_not_matched=unmatched, when_not_matched_by_source=others
        )
        before = {key: model.record(row) for key, row in model.rows.items()}
        for row in rows:
            action = matched if row["id"] in before else unmatched
            if action == "delete":
                del model.rows[row["id"]]
            elif action != "ignore":
                model.set(row["id"], row)
        for key in before.keys() - {row["id"] for row in rows} if others == "delete" else ():
            del model.rows[key]
        updated = [key for key, row in model.rows.items() if key in before and before[key] != model.record(row)]
        expected = (len(model.rows.keys() - before), len(updated), len(before.keys() - model.rows))
        assert (counts.inserted, counts.updated, counts.deleted) == expected

    def writer(self, target, model):
        row_ids, keys = self._row_ids(target), self._some_keys(model)
        rows = self.new_rows(target, model)
        patches = {key: self._values(target, key, ["n", "doc"]) for key in keys[::2]}
        writer = target.current.writer()
        writer.append(rows[:1])
        writer.append(rows[1:])
        writer.patch([values | {"_row_id": row_ids[key]} for key, values in patches.items()])
        writer.delete([row_ids[key] for key in keys[::3]])
        target.current = writer.finish()
        for key, values in [*((row["id"], row) for row in rows), *patches.items()]:
            model.set(key, values)
        for key in keys[::3]:
            del model.rows[key]

    def column_writer(self, target, model):
        row_ids = self._row_ids(target)
        column = self._add_column(model) if self.random.random() < 0.7 else model.column("n")
        writer = target.current.column_writer({column.name: column.type})
        for key in self._some_keys(model):
            model.set(key, {column.name: key % 5})
            writer.write([{"_row_id": row_ids[key], column.name: key % 5}])
        target.current = writer.finish()

    def add_columns(self, target, model):
        column = self._add_column(model)
        target.add_columns("t", {column.name: "CAST(n * 2 AS INTEGER)"})
        for key, row in model.rows.items():
            n = model.record(row)["n"]
            model.set(key, {column.name: None if n is None else n * 2})

    def alter_schema(self, target, model):
        target.alter_schema("t", [self._schema_change(model) for _ in range(self.random.choice([1, 2]))])

    def _schema_change(self, model):
        extra = [column for column in model.columns if column.number >= 10]
        kind = self.random.choice(
            ["add", "move", "widen", "rename", "drop", "drop"] if extra else ["add", "move", "widen"]
        )
        if kind == "add":
            return ll.AddColumn(self._add_column(model).name, pa.int32())
        column = self.random.choice({"move": model.columns, "widen": [model.column("n"), *extra]}.get(kind, extra))
        place, name = model.columns.index(column), self._free_name(model)
        del model.columns[place]
        if kind == "move":
            place = self.random.randrange(len(model.columns) + 1)
            model.columns.insert(place, column)
            return ll.MoveColumn(column.name, after=model.columns[place - 1].name if place else None)
        if kind == "widen":
            model.columns.insert(place, Column(column.number, column.name, "BIGINT"))
            return ll.WidenColumn(column.name, "BIGINT")
        if kind == "rename":
            model.columns.insert(place, Column(column.number, name, column.type))
            return ll.RenameColumn(column.name, name)
        return ll.DropColumn(column.name)

    def sql(self, target, model):
        rows = self.new_rows(target, model, ["id", "n"])
        rows += [self._values(target, key, ["id", "n"]) for key in self._some_keys(model)]
        if target.table("t").pk and self.random.random() < 0.5:
            target.sql(
                "INSERT INTO t (id, n) SELECT id, n FROM s ON CONFLICT DO UPDATE SET n = excluded.n", tables={"s": rows}
            )
            deleted = []
        else:
            actions = "WHEN MATCHED AND s.n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = s.n"
            actions += " WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, s.n)"
            target.sql(f"MERGE INTO t USING s ON t.id = s.id {actions}", tables={"s": rows})
            deleted = [row["id"] for row in rows if row["n"] == 0 and row["id"] in model.rows]
        for row in rows:
            model.set(row["id"], row)
        for key in deleted:
            del model.rows[key]
        if self.random.random() < 0.3:
            column = self._add_column(model)
            target.sql(f"ALTER TABLE t ADD COLUMN {column.name} INTEGER DEFAULT 4")
            target.sql(f"ALTER TABLE t ALTER {column.name} DROP DEFAULT")
            for key in model.rows:
                model.set(key, {column.name: 4})
