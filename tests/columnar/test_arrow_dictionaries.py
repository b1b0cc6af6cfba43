"""A dictionary inside a list, an array or a struct gives its values, with each NULL in its place."""

import pyarrow as pa
import pytest

import lakelet as ll

ITEMS = [None if i % 7 == 0 else ["a", "", "more than twelve bytes"][i % 3] for i in range(9000)]
NESTINGS = {
    "list": lambda items: pa.ListArray.from_arrays(list(range(0, len(items) + 1, 3)), items),
    "array": lambda items: pa.FixedSizeListArray.from_arrays(items, 3),
    "struct": lambda items: pa.StructArray.from_arrays([items], ["item"]),
}


@pytest.mark.parametrize("nesting", NESTINGS)
@pytest.mark.parametrize("text", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_values_and_nulls(lake, nesting, text):
    encoded = pa.array(ITEMS).dictionary_encode()
    items = pa.DictionaryArray.from_arrays(encoded.indices.cast(pa.int8()), encoded.dictionary.cast(text))
    column = NESTINGS[nesting](items)[5:]
    assert lake.create_table("t", pa.table({"x": column})).to_arrow()["x"].to_pylist() == column.to_pylist()


def test_other_values_are_refused(lake):
    with pytest.raises(ll.UnsupportedError, match="nested dictionary"):
        lake.create_table("t", pa.table({"x": NESTINGS["array"](pa.array([1, 2, 1]).dictionary_encode())}))
