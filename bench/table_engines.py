"""Lakelet and its peers behind one interface, each set up as its own manual advises.

Each imports its library only when it is made, since the peers live in an environment of their own.
"""

from functools import partial
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa


class Unable(Exception):
    """The engine has no way to do that."""


class Engine(Protocol):
    """One table in a folder, with the columns id, value and label. `keyed` is for one that will get upserts."""

    def __init__(self, folder: Path) -> None: ...
    def create(self, rows: pa.Table, keyed: bool) -> None: ...
    def append(self, rows: pa.Table) -> None: ...
    def open_and_count(self) -> int: ...
    def upsert(self, rows: pa.Table) -> None: ...

    def last_changes(self) -> pa.Table:
        """Gives the engine's own account of what the last upsert changed."""


class Lakelet:
    def __init__(self, folder: Path) -> None:
        import lakelet

        self._open = partial(lakelet.open, folder)
        self._lake = self._open()

    def create(self, rows: pa.Table, keyed: bool) -> None:
        self._lake.create_table("t", rows, pk="id" if keyed else None)

    def append(self, rows: pa.Table) -> None:
        self._lake.append("t", rows)

    def open_and_count(self) -> int:
        return self._open().table("t").row_count()

    def upsert(self, rows: pa.Table) -> None:
        self._before = self._lake.table("t")
        self._lake.commit(self._before.merge_rows(rows, "id"))

    def last_changes(self) -> pa.Table:
        return self._lake.table("t").changes_since(self._before).to_arrow()


class Delta:
    def __init__(self, folder: Path) -> None:
        import deltalake

        self._delta = deltalake
        self._path = str(folder)

    def create(self, rows: pa.Table, keyed: bool) -> None:
        settings = {"delta.enableChangeDataFeed": "true"} if keyed else None
        self._delta.write_deltalake(self._path, rows, configuration=settings)
        self._table = self._delta.DeltaTable(self._path)

    def append(self, rows: pa.Table) -> None:
        self._delta.write_deltalake(self._table, rows, mode="append")

    def open_and_count(self) -> int:
        return int(self._delta.DeltaTable(self._path).count())

    def upsert(self, rows: pa.Table) -> None:
        merge = self._table.merge(rows, "t.id = s.id", source_alias="s", target_alias="t")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def last_changes(self) -> pa.Table:
        return pa.table(self._table.load_cdf(starting_version=self._table.version()))


class Iceberg:
    def __init__(self, folder: Path) -> None:
        from pyiceberg.catalog.sql import SqlCatalog

        self._catalog = partial(SqlCatalog, "bench", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())

    def create(self, rows: pa.Table, keyed: bool) -> None:
        catalog = self._catalog()
        catalog.create_namespace("bench")
        self._table = catalog.create_table("bench.t", rows.schema, properties={"commit.manifest-merge.enabled": "true"})
        self._table.append(rows)

    def append(self, rows: pa.Table) -> None:
        self._table.append(rows)

    def open_and_count(self) -> int:
        return int(self._catalog().load_table("bench.t").current_snapshot().summary["total-records"])

    def upsert(self, rows: pa.Table) -> None:
        self._table.upsert(rows, join_cols=["id"])

    def last_changes(self) -> pa.Table:
        raise Unable("it has no reader of changed rows")


class Lance:
    def __init__(self, folder: Path) -> None:
        import lance

        self._lance = lance
        self._path = str(folder)

    def create(self, rows: pa.Table, keyed: bool) -> None:
        self._dataset = self._lance.write_dataset(rows, self._path, enable_stable_row_ids=keyed)
        if keyed:
            self._dataset.create_scalar_index("id", "BTREE")

    def append(self, rows: pa.Table) -> None:
        self._dataset.insert(rows)

    def open_and_count(self) -> int:
        return int(self._lance.dataset(self._path).count_rows())

    def upsert(self, rows: pa.Table) -> None:
        self._before = self._dataset.version
        self._dataset.merge_insert("id").when_matched_update_all().when_not_matched_insert_all().execute(rows)

    def last_changes(self) -> pa.Table:
        return self._dataset.delta(compared_against=self._before).get_updated_rows().read_all()


class Datashard:
    def __init__(self, folder: Path) -> None:
        import datashard

        self._datashard: Any = datashard
        self._path = str(folder)

    def create(self, rows: pa.Table, keyed: bool) -> None:
        if keyed:
            raise Unable("it has no upsert")
        types = {"id": "long", "value": "double", "label": "string"}
        fields = [
            {"id": number, "name": name, "type": types[name], "required": False} for number, name in enumerate(types, 1)
        ]
        self._table = self._datashard.create_table(self._path, self._datashard.Schema(schema_id=1, fields=fields))
        self.append(rows)

    def append(self, rows: pa.Table) -> None:
        self._table.append_arrow(rows)

    def open_and_count(self) -> int:
        return int(self._datashard.load_table(self._path).row_count())

    def upsert(self, rows: pa.Table) -> None:
        raise Unable("it has no upsert")

    def last_changes(self) -> pa.Table:
        raise Unable("it has no upsert")


ENGINES: dict[str, type[Engine]] = {
    "lakelet": Lakelet,
    "deltalake": Delta,
    "pyiceberg": Iceberg,
    "pylance": Lance,
    "datashard": Datashard,
}


def new_values(changes: pa.Table) -> pa.Table:
    """Leaves out the old values of updated rows, which some engines give as well."""
    import pyarrow.compute as pc

    # PyArrow cannot filter a column of string views.
    fields = [field.with_type(pa.string()) if field.type == pa.string_view() else field for field in changes.schema]
    changes = changes.cast(pa.schema(fields))
    for column, value in {"_change_kind": "update_after", "_change_type": "update_postimage"}.items():
        if column in changes.column_names:
            return changes.filter(pc.field(column) == value)
    return changes
