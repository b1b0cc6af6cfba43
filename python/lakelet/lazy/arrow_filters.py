"""Finds the columns of a PyArrow expression, and its tests of single columns.

An expression shows its parts only in its pickle, which is an Arrow file. The schema's metadata lists the nodes in
prefix order, and the one row holds the constants.
"""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from lakelet.lazy.pushdown import MIRRORED, ColumnTest, either

_COMPARISONS = {
    "equal": "==",
    "not_equal": "!=",
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
}


@dataclass(frozen=True)
class _Call:
    function: str
    arguments: list[_Node]
    options: pa.StructScalar | None = None


# Text is a column's name.
_Node: TypeAlias = "_Call | str | pa.Scalar"


def read_expression(expression: pc.Expression) -> tuple[list[str], list[ColumnTest]] | None:
    """Gives the columns that it reads, and tests that hold wherever it is true. None if its form is not known."""
    try:
        _, (pickled,) = expression.__reduce__()
        file = pa.ipc.open_file(pickled)
        entries = _metadata(file.schema)
        tree = _node(next(entries), entries, file.get_batch(0))
        return _columns(tree), _tests(tree)
    except (pa.ArrowException, ValueError, StopIteration, RecursionError):
        return None


def _metadata(schema: pa.Schema) -> Iterator[tuple[str, str]]:
    """PyArrow's own dict drops the keys that repeat, so this reads the layout of the Arrow C data interface."""
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    capsule = schema.__arrow_c_schema__()
    exported = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_schema")
    _format, _name, position = (ctypes.c_size_t * 3).from_address(exported)
    texts = []
    count = ctypes.c_int32.from_address(position).value if position else 0
    for _ in range(2 * count):
        size = ctypes.c_int32.from_address(position + 4).value
        texts.append(ctypes.string_at(position + 8, size).decode())
        position += 4 + size
    return zip(texts[::2], texts[1::2], strict=True)


def _node(entry: tuple[str, str], rest: Iterator[tuple[str, str]], constants: pa.RecordBatch) -> _Node:
    kind, text = entry
    if kind == "field_ref":
        return text
    if kind == "literal":
        return constants.column(int(text))[0]
    if kind == "nested_field_ref":
        path = [_node(next(rest), rest, constants) for _ in range(int(text))]
        return _Call("struct_field", path[:1])
    if kind != "call":
        raise ValueError(f"an expression has a node of the kind {kind}")
    arguments, options = [], None
    while (entry := next(rest))[0] != "end":
        if entry[0] == "options":
            options = constants.column(int(entry[1]))[0]
        else:
            arguments.append(_node(entry, rest, constants))
    return _Call(text, arguments, options)


def _columns(node: _Node) -> list[str]:
    if isinstance(node, _Call):
        return [name for argument in node.arguments for name in _columns(argument)]
    return [node] if isinstance(node, str) else []


def _tests(node: _Node) -> list[ColumnTest]:
    match node:
        case str(name):
            return [ColumnTest(name, "==", (pa.scalar(True),))]
        case _Call("and" | "and_kleene", [left, right]):
            return _tests(left) + _tests(right)
        case _Call("if_else", [left, right, pa.Scalar(is_valid=False)]):
            return _tests(left) + _tests(right)
        case _Call("or" | "or_kleene", [left, right]):
            return either(_tests(left), _tests(right))
        case _Call(function, [str(name), pa.Scalar() as value]) if function in _COMPARISONS:
            return [ColumnTest(name, _COMPARISONS[function], (value,))]
        case _Call(function, [pa.Scalar() as value, str(name)]) if function in _COMPARISONS:
            return [ColumnTest(name, MIRRORED[_COMPARISONS[function]], (value,))]
        case _Call("is_in", [str(name)], pa.StructScalar() as options):
            return [ColumnTest(name, "in", tuple(options["value_set"].values))]
        case _Call("is_null", [str(name)], options) if options is None or not options["nan_is_null"].as_py():
            return [ColumnTest(name, "is_null")]
        case _Call("is_valid", [str(name)]) | _Call("invert", [_Call("is_null", [str(name)])]):
            return [ColumnTest(name, "is_not_null")]
    return []
