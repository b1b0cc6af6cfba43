"""Makes projects and packages choose the SQL that they have for DuckDB, which is a lake's dialect."""

from dbt.adapters.factory import FACTORY

_NAME = "lakelet"
_DIALECT = "duckdb"


class _AdapterType(str):
    """Prints as `lakelet` and also equals `duckdb`, so that `{% if target.type == 'duckdb' %}` takes its branch."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and str(other) in (_NAME, _DIALECT)

    def __ne__(self, other: object) -> bool:
        return not self == other

    # dbt finds adapters in dicts, where this must stay apart from dbt-duckdb.
    __hash__ = str.__hash__


ADAPTER_TYPE: str = _AdapterType(_NAME)


def dispatch_to_duckdb_macros() -> None:
    """Makes dbt try `duckdb__name` after `lakelet__name` and before `default__name`.

    dbt's own way is to depend on the other adapter. That would need dbt-duckdb to be installed, and would bring in
    its materializations and macros, which call methods that only its adapter has.
    """
    type_names = FACTORY.get_adapter_type_names

    def with_dialect(name: str | None) -> list[str]:
        return [*type_names(name), *([_DIALECT] if str(name) == _NAME else [])]

    FACTORY.get_adapter_type_names = with_dialect
