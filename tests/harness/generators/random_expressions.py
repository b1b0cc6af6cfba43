"""Random SQL values and expressions, from domains so small that keys collide and groups empty."""

from dataclasses import dataclass

# Doubles are multiples of 1/4, so DuckDB's sums of them are exact too.
LITERALS = {
    "INTEGER": ["0", "1", "1", "2", "2", "3", "4", "-1"],
    "DOUBLE": [f"'{text}'::DOUBLE" for text in ["0.0", "-0.0", "1", "1", "2", "0.25", "-1.5", "nan", "inf", "-inf"]],
    "VARCHAR": ["''", "'a'", "'a'", "'A'", "'b'", "'ab'", "'é'", f"'{'long ' * 14}1'", f"'{'long ' * 14}2'"],
    "DECIMAL(9,2)": ["0.00", "1.00", "1.25", "-0.01", "2.50", "999.99"],
    "BOOLEAN": ["true", "false"],
    "DATE": ["DATE '2024-02-28'", "DATE '2024-02-29'", "DATE '1969-12-31'"],
    "INTEGER[]": ["[]::INTEGER[]", "[1]", "[1, 2]", "[1, NULL]", "[NULL]::INTEGER[]"],
}
SUMMABLE = ("INTEGER", "DOUBLE", "DECIMAL(9,2)")
# The family of a rounded quotient. It is only passed on, since a sum of such values depends on their order.
QUOTIENT = "quotient"

# None of these can throw, or leaves its family. `{0}` and `{1}` are of that family, and `{when}` is a predicate.
_FOR_ANY = ["coalesce({0}, {1})", "CASE WHEN {when} THEN {0} ELSE {1} END", "CASE WHEN {when} THEN {0} END"]
_FORMS = {
    "INTEGER": ["({0} + {1})", "({0} - {1})", "({0} % 2)", "abs({0})", "nullif({0}, {1})", "greatest({0}, {1})"],
    "DOUBLE": ["({0} + {1})", "({0} * 2)", "(- {0})"],
    "VARCHAR": ["upper({0})", "({0} || {1})", "left({0}, 1)", "nullif({0}, {1})"],
    "DECIMAL(9,2)": ["(- {0})", "abs({0})"],
    "BOOLEAN": ["({when})", "(NOT {0})"],
    "DATE": ["({0} + 1)"],
    "INTEGER[]": ["list_reverse({0})"],
}


@dataclass(frozen=True)
class Expression:
    """`family` is a key of LITERALS, or QUOTIENT. The exact type may be wider, as that of a sum is."""

    text: str
    family: str


def literal(rng, family):
    return f"NULL::{family}" if rng.random() < 0.15 else rng.choice(LITERALS[family])


def comparable(columns):
    return [column for column in columns if column.family != QUOTIENT]


def expression(rng, columns, family):
    """Mostly a bare column."""
    candidates = [column.text for column in columns if column.family == family]
    if not candidates:
        return Expression(literal(rng, family), family)
    first = rng.choice(candidates)
    if family == QUOTIENT or rng.random() < 0.65:
        return Expression(first, family)
    second = rng.choice([*candidates, literal(rng, family)])
    form = rng.choice(_FORMS[family] + _FOR_ANY)
    return Expression(form.format(first, second, when=predicate(rng, columns)), family)


def predicate(rng, columns):
    if not comparable(columns):
        return "true"
    if rng.random() < 0.2:
        return f"({predicate(rng, columns)} {rng.choice(['AND', 'OR', 'OR'])} {predicate(rng, columns)})"
    column = rng.choice(comparable(columns))
    first, second = rng.choices(LITERALS[column.family], k=2)
    peer = rng.choice([other for other in columns if other.family == column.family]).text
    comparison = rng.choice(["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM"])
    tests = [
        f"{comparison} {first}",
        f"{comparison} {first}",
        f"{comparison} {first if peer == column.text else peer}",
        f"{rng.choice(['IN', 'NOT IN'])} ({first}, {second})",
        f"{rng.choice(['BETWEEN', 'NOT BETWEEN'])} {first} AND {second}",
        rng.choice(["IS NULL", "IS NOT NULL", "IS NOT NULL"]),
    ]
    if column.family == "INTEGER[]":
        # DuckDB's optimizer joins two bounds into a BETWEEN, which it then cannot run on lists.
        tests = [test for test in tests if not any(word in test for word in ("<", ">", "BETWEEN"))]
    return f"({column.text} {rng.choice(tests)})"


def sparing_zeros(column, value):
    """A new value for a DOUBLE. DuckDB skips an update between 0.0 and -0.0, even if the row was NULL in between."""
    return f"if(coalesce({column}, 0) = {value}, {column}, {value})"
