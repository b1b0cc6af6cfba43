"""Spark's filters as Lakelet's conditions."""

import re
from collections.abc import Mapping
from typing import Any

from pyspark.sql import datasource as spark

# A column, and a test as in a filter's dict.
Condition = tuple[str, tuple[str, Any]]

_COMPARISONS = {
    spark.EqualTo: "==",
    spark.GreaterThan: ">",
    spark.GreaterThanOrEqual: ">=",
    spark.LessThan: "<",
    spark.LessThanOrEqual: "<=",
    spark.In: "in",
}
_NEGATIONS = {"==": "!=", "in": "not_in"}
# Both compare these alike. An ENUM, or a type that Spark gets as text, would give other rows.
_ALIKE = re.compile(
    r"BOOLEAN|U?(TINYINT|SMALLINT|INTEGER|BIGINT)|HUGEINT|DECIMAL\(.*\)|DOUBLE|DATE|TIMESTAMP( WITH TIME ZONE)?"
)


def to_condition(given: spark.Filter, sql_types: Mapping[str, str]) -> Condition | None:
    """Gives None for a filter that only Spark can apply."""
    is_negated = isinstance(given, spark.Not)
    test = given.child if is_negated else given
    path: tuple[str, ...] = getattr(test, "attribute", ())
    if len(path) != 1 or path[0] not in sql_types:
        return None
    if isinstance(test, spark.IsNull | spark.IsNotNull):
        return path[0], ("is_null" if isinstance(test, spark.IsNull) != is_negated else "is_not_null", True)
    operator = _COMPARISONS.get(type(test), "")
    operator = _NEGATIONS.get(operator, "") if is_negated else operator
    # Text may have a collation, which orders it otherwise, but only ever makes more of it equal.
    is_text_equality = sql_types[path[0]] == "VARCHAR" and operator in ("==", "in")
    is_alike = bool(operator and _ALIKE.fullmatch(sql_types[path[0]]))
    return (path[0], (operator, test.value)) if is_alike or is_text_equality else None
