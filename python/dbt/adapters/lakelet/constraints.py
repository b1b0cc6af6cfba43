"""A contract's constraints, as the checks of a Lakelet view or as the constraints of a real table."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dbt.adapters.events.types import AdapterEventWarning
from dbt_common.events.functions import warn_or_error

from dbt.adapters.lakelet.sql_text import literal, name_parts, quoted

# A foreign key's `expression`, such as `main.customers (id)`.
_REFERENCE = re.compile(r"(.+?)\s*\(([^,]+)\)\s*", re.DOTALL)


@dataclass(frozen=True)
class _Constraint:
    """A constraint of a column or of the model. Its columns are written as SQL."""

    columns: list[str]
    settings: Mapping[str, Any]

    @property
    def type(self) -> str:
        return str(self.settings["type"])

    @property
    def expression(self) -> str:
        return self.settings.get("expression") or ""


def view_checks(model: Mapping[str, Any]) -> list[str]:
    checks = []
    for constraint in _constraints(model):
        if constraint.type in ("not_null", "primary_key"):
            checks += [f"not_null({column})" for column in constraint.columns]
        if constraint.type in ("unique", "primary_key"):
            checks.append(f"unique({', '.join(constraint.columns)})")
        elif constraint.type == "check" and constraint.expression:
            checks.append(f"expression({literal(constraint.expression)})")
        elif constraint.type == "foreign_key" and (referenced := _referenced_column(constraint)):
            checks.append(f"references({constraint.columns[0]}, {literal(referenced)})")
        elif constraint.type == "foreign_key":
            _warn(model, constraint, "it does not name one column of one table")
        elif constraint.type == "custom":
            _warn(model, constraint, "only a real table takes it; set `lakelet_view: false`")
    return list(dict.fromkeys(checks))


def table_columns(model: Mapping[str, Any]) -> str:
    """Gives what stands between the brackets of CREATE TABLE."""
    lines = []
    for column in model["columns"].values():
        words = [_column_name(column), column["data_type"]]
        words += filter(None, (_clause(model, each, "") for each in _of_column(column)))
        lines.append(" ".join(words))
    lines += filter(None, (_clause(model, each, f" ({', '.join(each.columns)})") for each in _of_model(model)))
    return ",\n".join(lines)


def _clause(model: Mapping[str, Any], constraint: _Constraint, columns: str) -> str | None:
    """`columns` is empty if the clause follows its column."""
    if constraint.type == "not_null":
        return (
            f"check ({' and '.join(f'{name} is not null' for name in constraint.columns)})" if columns else "not null"
        )
    if constraint.type == "primary_key":
        return f"primary key{columns}"
    if constraint.type == "unique":
        return f"unique{columns}"
    if constraint.type == "check":
        return f"check ({constraint.expression})" if constraint.expression else None
    if constraint.type == "custom":
        return constraint.expression
    _warn(model, constraint, "a real table cannot have it; use a data test")
    return None


def _constraints(model: Mapping[str, Any]) -> Iterator[_Constraint]:
    for column in model["columns"].values():
        yield from _of_column(column)
    yield from _of_model(model)


def _of_column(column: Mapping[str, Any]) -> list[_Constraint]:
    return [_Constraint([_column_name(column)], settings) for settings in column.get("constraints") or []]


def _of_model(model: Mapping[str, Any]) -> list[_Constraint]:
    return [_Constraint(settings.get("columns") or [], settings) for settings in model.get("constraints") or []]


def _column_name(column: Mapping[str, Any]) -> str:
    return quoted(column["name"]) if column.get("quote") else str(column["name"])


def _referenced_column(constraint: _Constraint) -> str | None:
    """Gives `schema.table.column`."""
    table, columns = constraint.settings.get("to"), constraint.settings.get("to_columns") or []
    if not table and (found := _REFERENCE.fullmatch(constraint.expression)):
        table, columns = found[1], [found[2]]
    if not table or len(columns) != 1 or len(constraint.columns) != 1:
        return None
    return ".".join([*name_parts(table)[-2:], " ".join(name_parts(columns[0]))])


def _warn(model: Mapping[str, Any], constraint: _Constraint, reason: str) -> None:
    if constraint.settings.get("warn_unsupported", True) and constraint.settings.get("warn_unenforced", True):
        subject = f"The {constraint.type} constraint on {model['name']} ({', '.join(constraint.columns)})"
        warn_or_error(AdapterEventWarning(name="Lakelet", base_msg=f"{subject} is not enforced: {reason}"))
