"""Walks the arrays within a nested Arrow array."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc


def all_parts(array: pa.Array) -> Iterator[pa.Array]:
    """Gives the array, and then each array within it, at any depth. It does not go into a union."""
    yield array
    kind = array.type
    if pa.types.is_struct(kind):
        for number, field in enumerate(kind):
            # PyArrow aborts if it has to give a union the NULLs of its struct.
            is_union = pa.types.is_union(field.type)
            yield from all_parts(array.field(number) if is_union else pc.struct_field(array, [number]))
    elif pa.types.is_map(kind):
        yield from all_parts(array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    elif pa.types.is_nested(kind) and not pa.types.is_union(kind):
        yield from all_parts(array.flatten())
