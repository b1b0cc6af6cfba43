"""Compares rows of Arrow tables by their exact values: NULL equals NULL and NaN equals NaN, but -0.0 is not 0.0."""

from collections import Counter
from collections.abc import Hashable, Iterable

import pyarrow as pa


def row_keys(rows: pa.Table | pa.RecordBatch) -> list[Hashable]:
    """Gives a key for each row. Keys can be compared only between rows of the same types."""
    arrays = [column.chunks if isinstance(column, pa.ChunkedArray) else [column] for column in rows.columns]
    return list(zip(*([key for chunk in chunks for key in _keys(chunk)] for chunks in arrays), strict=True))


def take_out(rows: pa.Table, copies: Counter[Hashable]) -> pa.Table:
    """Gives `rows` without so many copies of each key. What it finds, it subtracts from `copies`."""
    return rows.filter(pa.array(kept_after(row_keys(rows), copies), pa.bool_()))


def kept_after(keys: Iterable[Hashable], copies: Counter[Hashable]) -> list[bool]:
    """Says which of the keys stay once `copies` of each have been taken out. It uses up `copies`."""
    kept = []
    for key in keys:
        kept.append(copies[key] == 0)
        if not kept[-1]:
            copies[key] -= 1
    return kept


def net(inserts: pa.Table, deletes: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Gives both without the rows that cancel."""
    if inserts.num_rows == 0 or deletes.num_rows == 0:
        return inserts, deletes
    both = pa.concat_tables([inserts, deletes], promote_options="permissive")
    inserts, deletes = both.slice(0, inserts.num_rows), both.slice(inserts.num_rows)
    shared = Counter(row_keys(inserts)) & Counter(row_keys(deletes))
    return take_out(inserts, shared.copy()), take_out(deletes, shared)


def _keys(array: pa.Array) -> list[Hashable]:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _keys(array.storage)
    if pa.types.is_dictionary(kind):
        return _keys(array.dictionary_decode())
    if pa.types.is_floating(kind):
        return [None if value is None else value.hex() for value in array.cast(pa.float64()).to_pylist()]
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        return list(array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist())
    if pa.types.is_struct(kind):
        members = zip(*map(_keys, array.flatten()), strict=True)
        return [row if valid else None for row, valid in zip(members, array.is_valid().to_pylist(), strict=True)]
    if pa.types.is_map(kind):
        return _keys(array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_union(kind):
        return [(value.type_code, repr(value.as_py())) for value in array]
    if pa.types.is_nested(kind):
        items = iter(_keys(array.flatten()))
        lengths = array.value_lengths().to_pylist()
        return [None if length is None else tuple(next(items) for _ in range(length)) for length in lengths]
    return list(array.to_pylist())
