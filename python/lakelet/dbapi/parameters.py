"""Turns the parameters of one or more executions into the Arrow rows that the driver binds."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from lakelet.conversion.python_to_arrow import from_columns
from lakelet.errors import InvalidInputError


def to_rows(executions: Sequence[Any]) -> pa.Table | None:
    """Gives a row for each execution, or None if they have no parameters."""
    named = [_by_name(parameters) for parameters in executions]
    for number, parameters in enumerate(named):
        if parameters.keys() != named[0].keys():
            message = f"row {number} of the parameters has {_listed(parameters)}, and row 0 has {_listed(named[0])}"
            raise InvalidInputError(message, "give every row the same parameters, with None for NULL")
    if not named[0]:
        return None
    return from_columns({name: [parameters[name] for parameters in named] for name in named[0]}, lambda: None)


def _by_name(parameters: object) -> Mapping[Any, Any]:
    if isinstance(parameters, Mapping):
        return parameters
    if isinstance(parameters, str | bytes) or not isinstance(parameters, Sequence):
        hint = "give a list, a tuple or a dict, even of one value"
        raise InvalidInputError(f"the parameters are a {type(parameters).__name__}", hint)
    return dict(enumerate(parameters, 1))


def _listed(parameters: Mapping[Any, Any]) -> str:
    return ", ".join(f"${name}" for name in parameters) or "none"
