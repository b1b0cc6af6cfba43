"""Turns the parameters of one or more executions into the Arrow rows that the driver binds."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

from lakelet.conversion.python_to_arrow import from_columns
from lakelet.errors import InvalidInputError


def to_batches(executions: Sequence[Any]) -> list[pa.Table]:
    """Gives a row for each execution, in order. A new batch begins wherever a parameter changes its type.

    One Arrow column for all would change the values: 1 beside 2.5 would become 1.0, and a dict would gain the keys of
    the others.
    """
    named = [_by_name(parameters) for parameters in executions]
    runs: list[list[Mapping[Any, Any]]] = [[]]
    shapes: dict[Any, object] = {}
    for number, parameters in enumerate(named):
        if parameters.keys() != named[0].keys():
            message = f"row {number} of the parameters has {_listed(parameters)}, and row 0 has {_listed(named[0])}"
            raise InvalidInputError(message, "give every row the same parameters, with None for NULL")
        own = {name: _shape(value) for name, value in parameters.items() if value is not None}
        if any(shapes.setdefault(name, shape) != shape for name, shape in own.items()):
            runs.append([])
            shapes = own
        runs[-1].append(parameters)
    return list(map(_to_batch, runs))


def _to_batch(run: list[Mapping[Any, Any]]) -> pa.Table:
    if not run[0]:
        # These rows have no columns, and only say how often to run the statement.
        return pa.table([pa.nulls(len(run))], names=["unused"]).select([])
    return from_columns({name: [parameters[name] for parameters in run] for name in run[0]}, lambda: None)


def _shape(value: object) -> object:
    if isinstance(value, Mapping):
        return tuple((key, _shape(item)) for key, item in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return frozenset(_shape(item) for item in value if item is not None)
    if isinstance(value, Decimal):
        return Decimal, value.as_tuple().exponent
    return type(value), getattr(value, "tzinfo", None) is None


def _by_name(parameters: object) -> Mapping[Any, Any]:
    if isinstance(parameters, Mapping):
        return parameters
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence):
        hint = "give a list, a tuple or a dict, even of one value"
        raise InvalidInputError(f"the parameters are a {type(parameters).__name__}", hint)
    return dict(enumerate(parameters, 1))


def _listed(parameters: Mapping[Any, Any]) -> str:
    return ", ".join(f"${name}" for name in parameters) or "none"
