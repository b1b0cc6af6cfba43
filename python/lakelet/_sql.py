"""Passes a query's parameters and tables to a lake, a transaction or a run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from lakelet import _core
from lakelet._ibis import query_text
from lakelet.data import Data, Streams
from lakelet.errors import InvalidInputError
from lakelet.result import Result, StreamedResult

Parameters: TypeAlias = Sequence[Any] | Mapping[str, Any]


def run_sql(
    runner: _core._RunsSql,
    text: Any,
    params: Parameters | None,
    tables: Mapping[str, Data] | None,
    stream: bool = False,
) -> Result:
    """Gives the last statement's result."""
    text = query_text(text)
    params = () if params is None else params
    if isinstance(params, str | bytes) or not isinstance(params, Sequence | Mapping):
        raise InvalidInputError(f"params is a {type(params).__name__}", "give a list or a dict, even of one value")
    if not stream and not tables and isinstance(params, Sequence) and all(map(_is_plain, params)):
        return Result(runner.sql(text, list(params)))

    from lakelet.conversion.python_to_arrow import from_parameters

    with Streams() as streams:
        row = streams.of(from_parameters(params)) if params else None
        inputs = {name: streams.of(data) for name, data in (tables or {}).items()}
        rows = runner.sql_with_streams(text, row, inputs, stream)
    return StreamedResult(rows) if stream else Result(rows)


def _is_plain(value: object) -> bool:
    """Says whether a parameter can be passed without Arrow."""
    return value is None or type(value) in (bool, float, str) or (type(value) is int and -(2**63) <= value < 2**63)
